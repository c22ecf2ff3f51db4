/* The page's data, as viewer/html/data.c writes it. docs/json.md has the meaning of most keys. */

interface Place {
	file: string | null;
	line: number | null;
	function: string;
	path: string | null;
	source: string | null;
}

interface Amounts {
	share: number;
	stall_seconds: number | null;
	latency_ns: number | null;
	time_samples: number;
	access_samples: number;
}

interface Field {
	name: string;
	offset: number;
	bytes: number | null;
}

interface AllocationPath {
	allocation_path: Place[];
	allocations: number | null;
	bytes: number | null;
}

/** What the page has of every variable. */
interface Variable extends Amounts {
	name: string;
	kind: string;
	type: string | null;
	bytes: number | null;
	levels: Record<string, number | null>;
	level: string | null;
	defined: string;
	pattern: string | null;
	stride_bytes: number | null;
	sharing: string | null;
	page_faults: number | null;
}

interface Side extends Place {
	variable: string;
	element: number | null;
	field: string | null;
	byte_in_line: number;
	writes: boolean;
	threads: number[];
}

interface RankSpread {
	mean_seconds: number;
	deviation_seconds: number;
	min_seconds: number;
	max_seconds: number;
	min_rank: number;
	max_rank: number;
	groups: { first_rank: number; mean_seconds: number }[];
}

/** What it has of the first few hundred. */
interface DetailedVariable extends Variable, AllocationPath {
	elements: number | null;
	element_bytes: number | null;
	module: string | null;
	notes: { topic: string; lines: string[] }[];
	other_paths: AllocationPath[];
	accesses: (Place & Amounts & { field: string | null })[];
	omitted_accesses: number;
	fields: (Field & Amounts & { hot: boolean })[];
	layout: Field[];
	latency_histogram: { from_ns: number; samples: number }[] | null;
	heat_map: { thread: number; samples: number[] }[] | null;
	timeline: { slot_seconds: number; stall_seconds: number[] } | null;
	rank_spread: RankSpread | null;
	contention: { sides: Side[] } | null;
	hitm_share: number | null;
	tlb_miss_share: number | null;
}

interface ThreadSpread {
	mean_seconds: number;
	min_seconds: number;
	max_seconds: number;
	min_thread: number;
	max_thread: number;
}

interface Timer {
	function: string | null;
	file: string | null;
	line: number | null;
	calls: number | null;
	seconds: number | null;
	run_share: number;
	ranks: RankSpread | null;
}

interface Probe extends Timer {
	self_seconds: number | null;
	timed_calls: number | null;
	partial: boolean;
	removed: boolean;
	threads: ThreadSpread | null;
	variables: { name: string; stall_seconds: number }[];
}

interface MpiCall extends Timer {
	call: string;
	wait_seconds: number | null;
	bytes_sent: number;
	bytes_received: number;
	messages: number;
	small_messages: number;
}

interface Region extends Timer {
	construct: string;
	work_seconds: number;
	wait_seconds: number;
	threads: ThreadSpread | null;
}

interface Report {
	command: string | null;
	access_source: string;
	source_note: string | null;
	clock: string | null;
	complete: boolean;
	warnings: string[];
	ranks: number;
	processes: number;
	threads: number;
	time_samples: number;
	access_samples: number;
	lost_samples: number;
	cpu_seconds: number | null;
	handler_seconds: number | null;
	kernel_seconds: number | null;
	stall_seconds: number | null;
	wait_seconds: number | null;
	unknown_share: number;
	unanalyzed_share: number | null;
	partial_path_share: number | null;
	counters: Record<string, number>;
	variables: DetailedVariable[];
	probes: Probe[];
	mpi_calls: MpiCall[];
	regions: Region[];
	refused_probes: { function: string; reason: string }[];
	unmatched_globs: string[];
}

interface Stacks {
	names: string[];
	/** The index of the caller, or -1, and that of the function's name. */
	calls: [number, number][];
	/** The index of the innermost call, that of the variable's name, and the share. */
	leaves: [number, number, number][];
	omitted_share: number;
}

interface Finding extends Place {
	property: string;
	variable: string | null;
	field: string | null;
	construct: string | null;
	ranks: string | null;
	coarse_ranks: boolean;
	severity: number;
	confidence: number;
	evidence: string | null;
	advice: string | null;
}

interface Advice {
	findings: Finding[];
	threshold: number;
	untested: { property: string; needs: ("samples" | "mpi" | "openmp" | "probes")[] }[];
}

interface PageData {
	report: Report;
	/** Null in a report of a part of the run. */
	advice: Advice | null;
	brief_keys: string[];
	brief_variables: unknown[][];
	stacks: Stacks;
	heading: {
		version: string;
		variable: string | null;
		under: string | null;
		variable_count: number;
		/** By the word that --by takes. */
		timer_counts: Record<string, number>;
		has_enough: boolean;
		has_unanalyzed_time: boolean;
		margin: number | null;
		source: string;
		remarks: string | null;
		page_remarks: string | null;
	};
	limits: { samples_to_rank: number; cache_line_bytes: number };
}

/** D3 comes without declarations of its own. */
declare const d3: any;
