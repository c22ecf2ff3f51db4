/* Functions, templates and refinement. */
float large = 1e8;
float stall(Variable v) = DEFAULT(v.stall_seconds, 0);
setof Access lines(Variable v) = v.accesses;
PROPERTY TEMPLATE Costly<float cost(Variable)>(Variable v) {
	CONDITION: v.bytes > large; CONFIDENCE: 1; SEVERITY: cost(v) / cpu_seconds;
}
PROPERTY Costly<stall> Stalls;
property Line(Variable v, Access a in lines(v)) refines Stalls {
	condition: Stalls(v) && !(a.share < .5) || false; confidence: 0.5; severity: -(1 - 2) % 3;
	at: v.site;
}
