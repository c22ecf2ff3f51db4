// Variables that the processor waits for, by how their accesses move.

// A large program has too many variables to describe them all.
bool is_notable(Variable v) = v.cpu_seconds >= cpu_seconds / 1000;

bool is_contended(Variable v) = MEASURED(v.contention);
bool is_far_away(Variable v) = DEFAULT(v.remote_share >= 0.25, FALSE);

float hot_field_bytes(Variable v) = SUM(f.bytes WHERE f IN v.fields AND f.hot);
float packed_lines(Variable v) = CEIL(hot_field_bytes(v) / 64);

// Such a loop is already in the order of the array.
bool steps_by_element(Variable v) = DEFAULT(ABS(v.stride_bytes) == v.element_bytes, FALSE);

// A vectorised loop may take a few at a time.
bool walks_structs(Variable v) = DEFAULT(COUNT(v.fields) > 0 AND v.element_bytes >= 32
    AND ABS(v.stride_bytes) <= 4 * v.element_bytes, FALSE);

// Samples fall on the first field of a line that is read, so the line's use must be low too.
bool is_mostly_cold(Variable v) = DEFAULT(NOT is_contended(v) AND v.line_use <= 0.5
    AND hot_field_bytes(v) > 0 AND hot_field_bytes(v) <= v.element_bytes / 2, FALSE);

bool has_cold_fields(Variable v) = steps_by_element(v) AND is_mostly_cold(v);

// A lookup fetches at least a line, so it gains only where the hot fields could lie on fewer.
bool has_scattered_fields(Variable v) = DEFAULT((v.pattern == "random" OR v.pattern == "chase")
    AND v.element_bytes > 64 AND is_mostly_cold(v)
    AND v.hot_field_lines >= 1.5 * packed_lines(v), FALSE);

// With more steps than this, their lines would overflow the cache even if they did not collide.
bool has_conflicts(Variable v) = DEFAULT(
    NOT is_contended(v) AND v.stride_collides AND v.bytes / ABS(v.stride_bytes) <= 2048
    AND NOT has_cold_fields(v), FALSE);

bool is_streamed(Variable v) = DEFAULT(
    v.stall_seconds > 0 AND v.bound == "bandwidth"
    AND (v.pattern == "sequential" OR v.line_use > 0.5)
    AND NOT (is_contended(v) OR is_far_away(v) OR has_cold_fields(v) OR has_conflicts(v)), FALSE);

// Streams compete for one bandwidth, so the largest stands for them all.
Variable largest_stream = ARGMAX(s.stall_seconds WHERE s IN variables AND is_streamed(s));
float streamed_seconds = SUM(s.stall_seconds WHERE s IN variables AND is_streamed(s));

// Likewise for variables that are each too slight to tell of, if together they are not.
bool is_slight(Variable v) = v.stall_seconds > 0 AND v.stall_seconds < 0.05 * cpu_seconds
    AND NOT is_streamed(v) AND NOT has_conflicts(v);
float slight_seconds = SUM(s.stall_seconds WHERE s IN variables AND is_slight(s));
bool leads_the_slight(Variable v) = DEFAULT(slight_seconds >= 0.2 * cpu_seconds
    AND v == ARGMAX(s.stall_seconds WHERE s IN variables AND is_slight(s)), FALSE);

// Lines that collide in L1 and come from L2 count as no stall, but take time.
float memory_stake(Variable v) =
    (has_conflicts(v) ? v.cpu_seconds : is_streamed(v) ? streamed_seconds
        : leads_the_slight(v) ? slight_seconds : v.stall_seconds) / cpu_seconds;

string stall_text(Variable v) =
    "{v.stall_seconds:seconds} of stall"
    "{MEASURED(v.bytes) ? " on {v.bytes:bytes}" : ""}"
    "{MEASURED(v.latency_ns) ? ", at {v.latency_ns:count} ns a load" : ""}";

string line_use_text(Variable v) = "{64 * v.line_use:count} of each cache line's 64 bytes";

string record_word(Variable v) = by_language(v.language, "struct", "class", "derived type");

PROPERTY MemoryBound(Variable v) {
    CONDITION: v == largest_stream OR leads_the_slight(v)
        OR is_notable(v) AND NOT is_streamed(v) AND memory_stake(v) > 0;
    CONFIDENCE: 0.5;
    SEVERITY: memory_stake(v);
    EVIDENCE: "{stall_text(v)}. {leads_the_slight(v)
        ? "With {COUNT(s WHERE s IN variables AND is_slight(s)) - 1:count} more that stall less "
            "each, that makes {slight_seconds:seconds}."
        : "The samples do not show why."}";
    ADVICE: leads_the_slight(v)
        ? "No one variable is at fault. Store together what is used together; `memwhere report "
            "--by function` shows the code that stalls, and `advise --threshold 1` "
            "each one's cause."
        : DEFAULT(v.bytes <= 32768 * processes AND threads > processes, FALSE)
        ? "It fits in a cache, so threads may be taking its lines from each other. Run again "
            "with a free core for each thread, which shows whether they do."
        : "Make it smaller, or finish with one part of it before going on to the next. "
            "A longer run may show the pattern of its accesses.";
}

// Only the name tells, and that of a pointer or a struct may have "int" in it too.
bool has_wide_integers(Variable v) = v.element_bytes == 8 AND COUNT(v.fields) == 0
    AND (MATCHES(v.type, "*int[]") OR MATCHES(v.type, "*Int[]") OR MATCHES(v.type, "*long[]")
        OR MATCHES(v.type, "*int*_t[]") OR MATCHES(v.type, "*size_t[]")
        OR MATCHES(v.type, "integer*"));

PROPERTY BandwidthBound(Variable v) REFINES MemoryBound {
    LET
        others = COUNT(s WHERE s IN variables AND is_streamed(s)) - 1;
        Variable second =
            ARGMAX(s.stall_seconds WHERE s IN variables AND is_streamed(s) AND s != v);
        // It need not be among the largest: a matrix's indexes come after its values.
        Variable wide = ARGMAX(s.stall_seconds WHERE s IN variables
            AND s.stall_seconds >= streamed_seconds / 10 AND is_streamed(s) AND has_wide_integers(s));
    IN
    CONDITION: v == largest_stream;
    CONFIDENCE: 0.7;
    SEVERITY: memory_stake(v);
    EVIDENCE: "It is swept in order, and memory cannot keep up: {stall_text(v)}."
        "{others > 0 ? " So {others == 1 ? "is {second.name}"
                : "are {second.name} and {others - 1:count} more"}, "
            "which makes {streamed_seconds:seconds} in all." : ""}";
    ADVICE: "Move fewer bytes. "
        "{MEASURED(wide) ? "{wide.name} is {wide.type}, of 8 bytes each: use "
            "{by_language(wide.language, "int32_t", "std::int32_t", "integer(int32)")} "
            "if the values fit. " : ""}"
        "{DEFAULT(v.language == "python", FALSE) ? "Each operator of numpy sweeps whole arrays and "
            "makes a temporary one: work in place, as in a += b or numpy.add(a, b, out=c). " : ""}"
        "Fuse the {by_language(v.language, "loops", "loops", "loops and array assignments")} "
        "that sweep over it, or take one cache-sized block through all of them."
        "{DEFAULT(MATCHES(v.type, "double*") OR MATCHES(v.type, "real(kind=8)*"), FALSE)
            ? " Store it as {by_language(v.language, "float", "float", "real(real32)")} "
                "if that is precise enough." : ""}";
}

PROPERTY StridedAccess(Variable v) REFINES MemoryBound {
    CONDITION: is_notable(v) AND v.pattern == "strided"
        AND NOT (is_streamed(v) OR is_contended(v) OR has_cold_fields(v));
    CONFIDENCE: MEASURED(v.stride_bytes) ? 0.9 : 0.6;
    SEVERITY: v.stall_seconds / cpu_seconds;
    EVIDENCE: "Its accesses move in steps of "
        "{MEASURED(v.stride_bytes) ? "{ABS(v.stride_bytes):count} bytes" : "several sizes"}"
        " and use {line_use_text(v)}: {stall_text(v)}.";
    ADVICE: DEFAULT(v.language == "python", FALSE)
        ? "Work along the last axis, as in a[i, :], or copy the array once into the order in which "
            "it is used, as in numpy.ascontiguousarray(a.T)."
        : steps_by_element(v) OR walks_structs(v)
        ? "This loop needs only a part of each element. Keep that part in a separate array, "
            "with the same index."
        : "Swap the loops so that the innermost runs over the "
        "{by_language(v.language, "last index, j in a[i][j] or a[i * n + j]",
            "last index, j in a[i][j] or a[i * n + j]", "first index, i in a(i, j)")}. "
        "If their order is fixed, tile them, or store what this loop reads side by side."
        "{DEFAULT(v.stride_collides, FALSE)
            ? " Tiles will need padding too, since this step collides in the cache." : ""}";
}

PROPERTY ColdFields(Variable v) REFINES MemoryBound {
    LET
        Field hottest = ARGMAX(f.share WHERE f IN v.fields AND f.hot);
        more = COUNT(f WHERE f IN v.fields AND f.hot) - 1;
        string hot = "{hottest.name}{more > 0 ? " and {more} more" : ""}";
        is_swept = has_cold_fields(v);
    IN
    CONDITION: is_notable(v) AND (is_swept OR has_scattered_fields(v));
    // The samples do not show that one lookup reads all of the hot fields.
    CONFIDENCE: is_swept ? 0.9 : 0.6;
    SEVERITY: (is_swept ? 1 : 1 - packed_lines(v) / v.hot_field_lines) * v.stall_seconds
        / cpu_seconds;
    EVIDENCE: "Of each element's {v.element_bytes:count} bytes, the loops wait only for the "
        "{hot_field_bytes(v):count} of {hot}, {is_swept ? "and use {line_use_text(v)}"
            : "which lie on {v.hot_field_lines} cache lines and would fit {packed_lines(v)}"}: "
        "{stall_text(v)}.";
    ADVICE: is_swept
        ? "Split the {record_word(v)}: move {hot} to "
            "{by_language(v.language, "a separate array", "a separate std::vector",
                "a separate allocatable array")} with the same index, together with any other "
            "field that this loop reads."
        : "Put {hot} at the start of the {record_word(v)}, together with any other field that a "
            "lookup reads, and align and pad it to a multiple of 64 bytes.";
}

PROPERTY CacheConflict(Variable v) REFINES StridedAccess {
    LET
        padding = CEIL(64 / v.element_bytes);
        string amount = MEASURED(padding) ? "{padding} elements" : "64 bytes";
    IN
    CONDITION: is_notable(v) AND has_conflicts(v);
    CONFIDENCE: v.stall_seconds >= v.cpu_seconds / 2 ? 0.9 : 0.6;
    SEVERITY: memory_stake(v);
    EVIDENCE: "Its accesses take {v.cpu_seconds:seconds}, in steps of "
        "{ABS(v.stride_bytes):count} bytes. {v.colliding_level == "l1" ? "L1" : "L2"} holds "
        "only {v.colliding_lines:count} lines that far apart, and it has "
        "{v.bytes / ABS(v.stride_bytes):count}.";
    ADVICE: steps_by_element(v) ? "Pad the {record_word(v)} by 64 bytes."
        : "Pad {by_language(v.language, "each row", "each row", "the first dimension")} by "
            "{amount}{MEASURED(padding) ? ", as in {by_language(v.language, "a[n][m + {padding}]",
                "a[n][m + {padding}]", "a(m + {padding}, n)")}" : ""}, "
            "or swap the loops so that they follow its layout.";
}

PROPERTY RandomAccess(Variable v) REFINES MemoryBound {
    CONDITION: is_notable(v) AND v.pattern == "random" AND NOT is_contended(v);
    CONFIDENCE: 0.9 * v.pattern_shares.random;
    SEVERITY: v.stall_seconds / cpu_seconds;
    EVIDENCE: "Its accesses jump about, so nothing is fetched ahead: {stall_text(v)}.";
    ADVICE: DEFAULT(v.language == "python", FALSE)
        ? "Bring lookups of nearby elements together: if the indexes are used again, sort them "
            "once (numpy.argsort). Otherwise give it a smaller dtype."
        : "Bring lookups of nearby elements together: sort a batch of them by index or key"
        "{by_language(v.language, " (qsort)", " (std::sort)", "")}, or renumber the elements "
        "in the order of their use. "
        "{by_language(v.language,
            "Otherwise call __builtin_prefetch for the element of some 16 lookups later.",
            "Otherwise call __builtin_prefetch for the element of some 16 lookups later.",
            "Otherwise gather them once into a contiguous array, as in b = a(index).")}";
}

PROPERTY PointerChasing(Variable v) REFINES MemoryBound {
    LET
        is_of_nodes = DEFAULT(v.allocations >= 1000 * processes, FALSE);
    IN
    CONDITION: is_notable(v) AND v.pattern == "chase" AND NOT is_contended(v);
    CONFIDENCE: 0.9 * v.pattern_shares.chase;
    SEVERITY: v.stall_seconds / cpu_seconds;
    EVIDENCE: "Each address comes from the load before it, so the misses cannot overlap: "
        "{stall_text(v)}.{is_of_nodes ? " It has {v.allocations:count} allocations." : ""}";
    ADVICE: "{is_of_nodes ? by_language(v.language,
            "Replace the linked nodes by an array, in the order in which they are visited.",
            "Replace the linked nodes by a std::vector, in the order in which they are "
            "visited; a map by a sorted vector or a flat hash table.",
            "Replace the pointer components by an allocatable array, in the order in which "
            "the nodes are visited.")
        : "Store the elements in the order in which they are visited."} "
        "If that order is not known, follow several chains in one loop.";
}

PROPERTY UnevenStall(Variable v) REFINES MemoryBound {
    LET
        most = v.rank_spread.max_seconds;
        members = v.stall_seconds / v.rank_spread.mean_seconds;
        usual = MAX(v.stall_seconds - most, 0) / (members - 1);
        sampling_error = SQRT(most * cpu_seconds / time_samples);
    IN
    CONDITION: most >= 1.5 * usual AND most - usual >= 4 * sampling_error;
    CONFIDENCE: 0.7;
    // Ranks that keep in step all lose what the slowest one does.
    SEVERITY: (most - usual) * members / cpu_seconds;
    RANKS: v.rank_spread.max_rank;
    EVIDENCE: "Rank {v.rank_spread.max_rank} stalls on it for {most:seconds}, and the others for "
        "{usual:seconds} on average. Those that depend on it wait as long.";
    ADVICE: "See what differs on rank {v.rank_spread.max_rank}: the size of its part, the order "
        "of its accesses, or its binding to cores and memory. If its part is harder by nature, "
        "weight the partition by measured time.";
}

// The line with the most stall stands for all accesses that no variable claims.
Access worst_unknown_access = ARGMAX(a.stall_seconds WHERE a IN unknown_variable.accesses);

PROPERTY UnknownAddresses(Access a IN unknown_variable.accesses) {
    LET Variable v = unknown_variable; IN
    CONDITION: is_notable(v) AND a.stall_seconds > 0 AND a == worst_unknown_access;
    // Without a latency, the stall is an estimate.
    CONFIDENCE: MEASURED(v.latency_ns) ? 0.9 : 0.5;
    SEVERITY: v.stall_seconds / cpu_seconds;
    EVIDENCE: "No variable claims these addresses: {stall_text(v)}, {a.share:percent} of it here. "
        "The memory was mapped without the C library, or the addresses could not be computed."
        "{MEASURED(a.pattern) ? " The access pattern is {a.pattern}." : ""}";
    ADVICE: "See which data this line accesses. If a raw system call maps it, call mmap() instead, "
        "or register it with memwhere_name() from memwhere.h; the next profile then has its "
        "variable and the cause. `memwhere report --variable '[unknown]'` lists all such lines.";
}
