PROPERTY Huge(Variable v) { CONDITION: v.bytes > 100000000; CONFIDENCE: 1; SEVERITY: v.stall_seconds / cpu_seconds; }
