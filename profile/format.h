/*
 * The numbers of the file format, which docs/format.md specifies. Stored files must open for
 * ever, so an enumerator is never renumbered and a record only grows at its end.
 */
#pragma once

#include "base/util.h"

#define FORMAT_MAGIC "\x89MWHERE\n"
#define FORMAT_MAGIC_SIZE 8
#define FORMAT_VERSION 1

#define CHUNK_MAX_SIZE (64 * 1024UL)
/* Real files inflate about threefold. The limit stops a small file from filling the memory. */
#define MAX_INFLATION 64
#define RECORD_MAX_SIZE (32 * 1024UL)
#define STRING_MAX_SIZE 4096UL
#define PATH_MAX_DEPTH 1024
#define INLINE_MAX_DEPTH 128
#define BUILD_ID_MAX_SIZE 64
/* Of a module, frame or object in a process's file. */
#define MAX_ENTITY_NUMBER (4096 * 1024U)
#define TYPE_MAX_FIELDS 1024
#define OBJECT_MAX_NAMINGS 4
#define OFFSETS_KEPT 16
#define RECORD_MAX_CELLS 512
#define SPREAD_GROUPS 32
/* A spread's figures are in these parts of its mean. */
#define SPREAD_UNIT 1000000

enum file_kind {
	FILE_PROCESS = 1,
	FILE_DATABASE = 2,
	FILE_TRACE = 3, /* see profile/trace_format.h */
};

/* Headers are little-endian. */
struct file_header {
	char magic[FORMAT_MAGIC_SIZE];
	uint32_t version;
	uint32_t kind;
};

struct chunk_header {
	uint32_t checksum; /* CRC-32 of the rest of the header and the packed bytes */
	uint32_t sequence;
	uint32_t section;
	uint32_t size;
	uint32_t packed_size;
};

enum section {
	SECTION_MAIN = 1,
	/* Of a database. They are read on demand. */
	SECTION_THREADS = 2, /* each thread's totals for each object */
	SECTION_RANK_SUBTOTALS = 3,
	SECTION_THREAD_SUBTOTALS = 4,
};

enum record_kind {
	RECORD_END = 1,
	RECORD_PROCESS = 2,
	RECORD_MODULE = 3,
	/* In a process's file. */
	RECORD_RAW_FRAME = 4,
	RECORD_RAW_OBJECT = 5,
	RECORD_RAW_CELL = 6,
	/* In a database. */
	RECORD_STRING = 7,
	RECORD_ADDRESS = 8,
	RECORD_FRAME = 9,
	RECORD_OBJECT = 10,
	RECORD_CELL = 11,
	RECORD_THREAD_CELLS = 12,
	RECORD_PROBLEM = 13,
	RECORD_TYPE = 14,
	RECORD_OBJECT_NAMING = 15,
	RECORD_POINTER_NAMING = 16,
	RECORD_OFFSETS = 17,
	RECORD_SPREAD = 18,
	RECORD_THREAD_SPREAD = 19,
	RECORD_THREAD_TIME = 20,
	RECORD_SUBTOTAL = 21,
};

enum object_kind {
	OBJECT_UNKNOWN = 0, /* an access to an address that nothing claims */
	OBJECT_HEAP = 1,
	OBJECT_STATIC = 2,
	OBJECT_TLS = 3,
	OBJECT_STACK = 4,
	OBJECT_MAPPING = 5,
	OBJECT_COUNTER = 6, /* no memory: its name is that of a counter */
	/* Timers, which are no memory either. Their cells have a thread, and no frame. */
	OBJECT_PROBE = 7, /* its path is the function's entry alone */
	OBJECT_MPI_CALL = 8, /* its path ends at the call; its name is the routine's */
	OBJECT_OPENMP = 9, /* its path is the body or the call alone; its name is the construct */
	OBJECT_KIND_COUNT,
};

static inline bool object_is_timer(enum object_kind kind)
{
	return kind >= OBJECT_PROBE;
}

enum memory_level {
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_DRAM,
	LEVEL_REMOTE,
	LEVEL_COUNT,
	/* What hardware also says. */
	LEVEL_IN_FLIGHT = LEVEL_COUNT, /* an earlier access had missed on the same line */
	LEVEL_BEYOND_L1,
	LEVEL_UNKNOWN,
	LEVEL_ANSWER_COUNT,
};

#define LATENCY_BINS 12
/* An L2 hit takes less than L3_FLOOR_NS. From L2_L3_OVERLAP_NS on, a fast L3 may be the source. */
#define L2_L3_OVERLAP_NS 8
#define L3_FLOOR_NS 16
/* No cache takes longer, and no memory is quicker. */
#define DRAM_FLOOR_NS 64
/* A hit in L1 takes 4 or 5 cycles everywhere. */
#define L1_HIT_PS 1300

/* What a cell counts. Each metric has a count and a sum. */
enum metric {
	METRIC_TIME = 0, /* time samples; nanoseconds of CPU time */
	/* The line that the blamed instruction has just used, timed again; picoseconds. */
	METRIC_LINE_KEPT = 1,
	METRIC_LINE_LOST = 2,
	/* At the branch that closes a streaming loop, for each measurement of its pace. */
	METRIC_LOOP_BYTES = 3, /* from its head to that branch */
	METRIC_LOOP_ACTUAL = 4, /* nanoseconds that some iterations took */
	METRIC_LOOP_LEAST = 5, /* nanoseconds that they need if every load hits */
	METRIC_COUNTER = 6, /* readings; the counter's increase */
	METRIC_LATENCY = 16, /* + bin: accesses that run-ahead timed; picoseconds */
	/* Hardware samples; their weights, which follow the sampling period. */
	METRIC_HIT_MODIFIED = 28,
	METRIC_TLB_MISS = 29,
	METRIC_LOCKED = 30,
	METRIC_LATENCY_WEIGHT = 31, /* those with a latency */
	METRIC_LOAD_FROM = 32, /* + level */
	METRIC_STORE_FROM = 40, /* + level */
	METRIC_MEASURED_LATENCY = 48, /* + bin; the sum is of weights times picoseconds */
	METRIC_END_OF_HARDWARE = METRIC_MEASURED_LATENCY + LATENCY_BINS,
	/* Patterns seen, with stride_pack() as the detail; the bytes used of a fetched line. */
	METRIC_SEQUENTIAL = 64,
	METRIC_STRIDED = 65,
	METRIC_RANDOM = 66,
	METRIC_CHASE = 67,
	METRIC_IN_PLACE = 68,
	/* In a database, from the strips of time cells. They have no sums. */
	METRIC_WHEN = 69, /* the detail is shift * STRIP_SLOTS + slot */
	METRIC_WHERE = 70, /* with no frame; the detail is thread * STRIP_SLOTS + slot */
	/* Pages, nodes and footprint: see docs/pages.md. Only the first has a path. */
	METRIC_FAULTS = 80, /* samples; the faults that they stand for */
	METRIC_FAULTS_BY_THREAD = 81, /* the same; the detail is the thread */
	METRIC_FAULT_GAP = 82, /* samples that followed closely; nanoseconds for each fault */
	METRIC_TIME_BY_THREAD = 83, /* time samples; nanoseconds; the detail is the thread */
	METRIC_TIME_BY_NODE = 84, /* the same; the detail is 1 for another node */
	METRIC_DRAM_BY_NODE = 85, /* timings from DRAM; the same detail */
	METRIC_HUGE_PAGES = 86, /* addresses; thousandths; the detail is 1 under a NUMA policy */
	METRIC_PAGE_VISITS = 87, /* time samples; the detail is an enum page_visit */
	METRIC_MISSES = 88, /* accesses beyond L2; the detail is 1 for scattered ones */
	METRIC_BYTES_TOUCHED = 89, /* large blocks; bytes; the detail is 1 for the touched ones */
	METRIC_PEAK_BYTES = 90, /* processes; their peaks */
	METRIC_HELD = 91, /* processes; kilobytes times milliseconds */
	METRIC_END_OF_PAGES = 100,
	/* Their details are in profile/sharing.h. */
	METRIC_SHARING_CHECK = 100,
	/* Uses of a contended line, by what found them; their offsets in the object. */
	METRIC_SIDE_SAMPLED = 101,
	METRIC_SIDE_HIT_MODIFIED = 102,
	METRIC_SIDE_WATCHED = 103,
	/* Of timers. A thread's totals keep those up to METRIC_END_OF_THREAD_TIMES. */
	METRIC_CALLS = 112, /* calls; the nanoseconds from start to end of those that were timed */
	METRIC_SELF = 113, /* timed calls; the same, without the timed probes inside */
	METRIC_WAIT = 114, /* waits; the nanoseconds of them, which are part of the calls' */
	METRIC_SENT = 115, /* messages; bytes */
	METRIC_RECEIVED = 116,
	METRIC_OPENED = 117, /* regions that this thread opened; nanoseconds from fork to join */
	METRIC_PROBE_COST = 118, /* nanoseconds that the probe itself took */
	METRIC_END_OF_THREAD_TIMES = 124,
	METRIC_MESSAGE_SIZES = 124, /* messages; bytes; the detail is the bit length of a size */
	METRIC_PROBE_STATE = 125, /* processes; the function's bytes; the detail is a probe_state */
	METRIC_PROBE_MATCHES = 126, /* with no path, named by a glob: processes; functions */
	METRIC_TIME_IN_STATE = 127, /* processes; CPU nanoseconds; the detail is a probe_state */
	/* With no object. */
	METRIC_TIME_WITH_MPI = 128, /* processes; CPU nanoseconds in which these timers were on */
	METRIC_TIME_WITH_OPENMP = 129,
	METRIC_PROBE_UNIT_COST = 133, /* processes; picoseconds that a timed call adds */
	METRIC_PROBE_SETUP = 134, /* processes; nanoseconds of inserting probes */
	METRIC_TIME_IN_PROBES = 135, /* time samples; nanoseconds, which no call path gets */
	METRIC_END_OF_TIMERS = 136,
	/* Time samples that METRIC_TIME counts too; nanoseconds. With no object. */
	METRIC_TIME_UNANALYZED = 136, /* those whose instruction could not be decoded */
	METRIC_TIME_CLASSIFIED = 137, /* with no path: all that were checked for that */
};

static inline bool metric_is_of_timers(enum metric metric)
{
	return metric >= METRIC_CALLS && metric < METRIC_END_OF_TIMERS;
}

static inline bool metric_is_of_pages(enum metric metric)
{
	return metric >= METRIC_FAULTS && metric < METRIC_END_OF_PAGES;
}

/* A thread's number, as a detail, is taken modulo this. */
#define THREADS_TOLD_APART 64

enum page_visit {
	VISIT_FIRST,
	VISIT_SECOND,
	VISIT_LATER,
	VISIT_UNREMEMBERED,
	VISIT_COUNT,
};

#define HEAT_MAX_THREADS 1024

static inline bool metric_is_of_locality(enum metric metric)
{
	return metric >= METRIC_SEQUENTIAL && metric <= METRIC_WHERE;
}

/* Some metrics have a cell for each value of a detail, such as a stride. */
#define METRIC_BITS 8
#define DETAIL_BITS 36

#define CELL_MAX_RANGES 128

/* Where in its object a cell's samples fell. Both ends are offsets that were seen. */
struct offset_range {
	int64_t low, high;
	uint64_t count;
};

/* Stands in the place of the outermost frames of a path that could not be followed to its end. */
#define PARTIAL_PATH_OFFSET 1

enum access_source {
	SOURCE_AUTO,
	SOURCE_PEBS,
	SOURCE_IBS,
	SOURCE_RUNAHEAD,
	SOURCE_NONE,
	SOURCE_RECORDED, /* the sources from here on come only from imports */
	SOURCE_SPE = SOURCE_RECORDED,
	SOURCE_POWER,
	SOURCE_COUNT,
};

enum clock_kind {
	CLOCK_KIND_AUTO,
	CLOCK_KIND_PERF,
	CLOCK_KIND_POSIX,
	CLOCK_KIND_NONE,
	CLOCK_KIND_COUNT,
};

enum process_end {
	END_RUNNING,
	END_EXIT,
	END_EXEC,
	END_SIGNAL,
	END_SECCOMP, /* it goes on under a filter that forbids profiling */
	END_COUNT,
};

enum loss_reason {
	LOSS_NO_MEMORY,
	LOSS_NO_STACK,
	LOSS_NO_GUARD,
	LOSS_FAULT,
	LOSS_IN_KERNEL,
	LOSS_OF_SAMPLES_COUNT, /* those from here on count other things */
	LOSS_NO_CLOCK = LOSS_OF_SAMPLES_COUNT,
	LOSS_NO_EVENTS,
	LOSS_UNSCHEDULED,
	LOSS_NO_COUNTERS,
	LOSS_THROTTLED,
	LOSS_RANGE_NAMES,
	LOSS_TRACE_EVENTS,
	LOSS_PROBES,
	LOSS_COUNT,
};

extern const char *const access_source_names[SOURCE_COUNT];
extern const char *const access_source_titles[SOURCE_COUNT];
extern const char *const clock_kind_names[CLOCK_KIND_COUNT];
extern const char *const object_kind_names[OBJECT_KIND_COUNT];

/* The lowest latency of each bin, in nanoseconds. The first bin also takes what is below. */
extern const uint16_t latency_bin_floors[LATENCY_BINS];

unsigned latency_bin(int64_t picoseconds);
