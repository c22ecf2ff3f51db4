// A small hierarchy whose roots need only samples.
PROPERTY Stalls(Variable v) {
	CONDITION: v.bytes > 1000000; CONFIDENCE: 1; SEVERITY: v.stall_seconds / cpu_seconds;
}

PROPERTY Waits() {
	CONDITION: wait_seconds > 0; CONFIDENCE: 1; SEVERITY: wait_seconds / cpu_seconds;
}
PROPERTY WaitsInCall(MpiCall c) REFINES Waits {
	CONDITION: c.call == "MPI_Recv"; CONFIDENCE: 1; SEVERITY: c.seconds / cpu_seconds;
	EVIDENCE: "{FLOOR(1000 * c.seconds)}";
}
PROPERTY WaitsInRegion(Region r) REFINES Waits {
	CONDITION: r.construct == "parallel"; CONFIDENCE: 1; SEVERITY: r.wait_seconds / cpu_seconds;
}

PROPERTY Never() { CONDITION: time_samples < 0; CONFIDENCE: 1; SEVERITY: 1; }
PROPERTY NeverCalled(Function f) REFINES Never {
	CONDITION: f.calls < 0; CONFIDENCE: 1; SEVERITY: 1;
}

// These replace the installed ones, which would have the timing switched on anyway.
PROPERTY MpiOverhead() { CONDITION: FALSE; CONFIDENCE: 1; SEVERITY: 0; }
PROPERTY OpenMpOverhead() { CONDITION: FALSE; CONFIDENCE: 1; SEVERITY: 0; }
