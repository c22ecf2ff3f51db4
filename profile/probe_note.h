/*
 * The detail of METRIC_PROBE_MATCHES. Each value says what the object's name is, and what the
 * sum counts. The numbers are stored.
 */
#pragma once

enum probe_note {
	PROBE_NOTE_MATCHES = 0, /* a glob; the functions that it matched */
	PROBE_NOTE_SELECTED = 1, /* the probe file; the functions or rules that select */
	/* The rest have a positive sum, since a reader may take any 0 for an unmatched glob. */
	PROBE_NOTE_UNREADABLE = 2, /* the probe file; 1 */
	PROBE_NOTE_UNRESOLVED = 3, /* a module for which the resolver gave no result; 1 */
	PROBE_NOTE_SANDBOXED = 4, /* a module that was loaded under a seccomp filter; 1 */
	PROBE_NOTE_NO_DEBUG_INFO = 5, /* a module; functions whose file or types a rule needed */
	PROBE_NOTE_OTHER_SPELLING = 6, /* a glob; functions that it matched by another name */
	PROBE_NOTE_TEMPLATE_TYPES = 7, /* a glob; instances whose match is uncertain */
	PROBE_NOTE_COUNT,
};
