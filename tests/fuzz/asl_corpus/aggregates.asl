# Aggregates, quantifiers and text.
string noun(float n) = n == 1 ? "rank" : "ranks";
PROPERTY Uneven() {
	LET Rank worst = ARGMAX(r.stall_seconds WHERE r IN Rank AND r.rank >= 0);
	    sent = SUM(c.bytes_sent WHERE c IN mpi_calls); IN
	CONDITION: EXISTS t IN Thread SUCH THAT FORALL(f.share <= 1 WHERE f IN Function) OR MEASURED(sent);
	CONFIDENCE: MIN(1, SQRT(COUNT(variables)));
	SEVERITY: AVG(r.share WHERE r IN Rank);
	RANKS: worst.rank;
	EVIDENCE: "{ranks:count} {noun(ranks)} sent {sent:bytes} in {cpu_seconds:seconds}, "
		"\{{worst.share:percent}\} \"{MATCHES(worst.name, "r*")}\"";
}
PROPERTY Each(Rank r, Variable v) { CONDITION: r.top_variable == v; CONFIDENCE: 1; SEVERITY: r.share; }
