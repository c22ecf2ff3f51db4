/*
 * A merged profile in memory: integer sums, and the facts about each address. Whatever is added
 * twice is one entity, so the content does not depend on the order of the inputs.
 */
#pragma once

#include "attrib/data_type.h"
#include "attrib/database/table.h"
#include "attrib/position.h"
#include "profile/process.h"

/* From best to worst: a merge keeps the better. */
enum module_status {
	MODULE_WITH_LINES,
	MODULE_WITH_SYMBOLS,
	MODULE_REBUILT,
	MODULE_MISSING,
	MODULE_UNREAD,
	MODULE_STATUS_COUNT,
};

/* Each entity starts with its place in the canonical order, which database_sort() sets. */
struct db_module {
	uint32_t number;
	const char *path, *build_id;
	uint64_t file_size, file_time;
	enum module_status status;
	bool is_system; /* as against the user's own */
	bool is_python_package;
	struct binary *binary;
	struct program *program;
	const char *last_searched; /* the path at which the binary was last looked for */
	const char *copy_directory; /* the measurement in which a copy was last looked for */
	const char *copy_failure; /* why the run made no copy; may be nullptr */
};

struct db_address {
	uint32_t number;
	struct db_module
		*module; /* nullptr for generated code, and for the mark of a partial path */
	uint64_t offset;
	bool is_resolved;
	size_t position_count;
	struct position *positions; /* innermost first; all but the last are inlined */
};

/* What a block's size may say against its type. */
enum block_shape {
	SHAPE_PLAIN,
	SHAPE_COUNTED, /* new[] may have put a count before the elements */
	SHAPE_DERIVED, /* unless it is just that large, the type is only that of a base */
	SHAPE_COUNT,
};

/* What a block is called. Depths count the positions of its path, from the innermost as 0. */
struct naming {
	const char *name; /* empty if the evidence is weak */
	const char *member_name; /* as Class::member, if a method allocates it */
	const char *owner; /* the function or module of the variable that the name starts with */
	const char *declaration; /* tells that from others of its name */
	bool is_settled; /* it is no parameter or result, whatever the callers are */
	uint32_t start; /* the depth inside which all is taken to be a wrapper */
	uint32_t site; /* the depth to show */
	uint32_t end; /* unless settled, that of the caller which might have told more */
	const struct data_type *type; /* of an element; may be nullptr */
	int64_t origin; /* of the first element in the block; -1 if unknown */
	enum block_shape shape;
};

struct db_frame {
	uint32_t number;
	uint32_t depth;
	struct db_frame *parent;
	struct db_address *address;
	struct naming *pointer; /* through which the instruction reaches memory; may be nullptr */
};

/* Of a time over the ranks, or over threads. It is derived from the threads' totals, and no sum. */
struct db_spread {
	double seconds; /* of all members; that of a variable is not stored */
	uint64_t members, deviation, least, most;
	uint32_t least_at, most_at;
	size_t group_count;
	struct {
		uint32_t first;
		uint64_t mean;
	} groups[SPREAD_GROUPS]; /* of consecutive members */
};

/* In a timer, of the threads that have this number in their processes. It is derived alike. */
struct db_thread_time {
	uint32_t thread;
	int64_t ns, wait_ns;
};

struct db_object {
	uint32_t number;
	uint32_t arrival; /* from 1; unlike the number, it never changes */
	enum object_kind kind;
	struct db_frame *path; /* of the allocation; for a stack frame, its function alone */
	struct db_module *module; /* of a static or thread-local */
	uint64_t offset;
	const char *name;
	uint64_t allocations, total_bytes;
	uint64_t peak_bytes; /* in the process where it was largest */
	uint32_t place_in_kind; /* from 0, set by database_sort() */
	/* Of the variable or timer that it speaks for. Each may be nullptr. */
	struct db_spread *spread, *thread_spread;
	GArray *thread_times;
	size_t naming_count;
	struct naming *namings; /* by their start; of a static or stack variable, only its type */
};

/* Some offsets at which an instruction touched an object: the same, in any order of merging. */
struct db_offsets {
	struct db_address *instruction;
	struct db_object *object;
	size_t count;
	struct weighted_offset {
		uint64_t offset, weight;
	} kept[OFFSETS_KEPT];
};

struct db_cell {
	struct db_frame *frame; /* nullptr in a thread's totals */
	struct db_object *object; /* nullptr if the instruction touches no data */
	uint32_t thread; /* 0 except in a thread's totals */
	enum metric metric;
	uint64_t detail;
	uint64_t count;
	int64_t sum;
};

struct db_process {
	uint32_t number;
	struct process_info info;
	GByteArray *totals; /* of its threads, packed; empty if they are left in the file */
};

enum subtotal_kind {
	SUBTOTAL_OF_RANK,
	SUBTOTAL_OF_THREAD,
	SUBTOTAL_KIND_COUNT,
};

/* Of a rank or a thread, over all variables. Like a spread, it is derived and no sum. */
struct db_subtotal {
	const struct db_process *process; /* the first that has a part in it */
	uint32_t thread;
	const struct db_object *top; /* of the variable with the most stall; may be nullptr */
	uint64_t stall_ns;
	size_t cell_count;
	const struct db_cell
		*cells; /* one for each metric or counter; only a counter's has an object */
};

struct subtotal_sink {
	void (*take)(void *context, const struct db_subtotal *subtotal); /* which does not last */
	void *context;
};

typedef struct database {
	struct db_table modules, addresses, frames, objects, cells, offsets, processes;
	struct db_table problems; /* interned strings: what is damaged or missing */
	struct known_part *known_parts; /* a cache of cell_split.c */
	GPtrArray *arrivals; /* the objects, after a nullptr */
	bool lacks_thread_totals; /* in memory: so go by what was derived from them and stored */
	struct deferred *deferred; /* then, the file that has them */
	double naming_seconds; /* of CPU time, that database_resolve() has taken */
	GPtrArray *subtotals[SUBTOTAL_KIND_COUNT]; /* to be written */
} Database;

struct database *database_new(void);
void database_free(struct database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* Each finds or adds the entity that the arguments identify. */
struct db_module *database_module(struct database *database, const struct db_module *like);
struct db_address *database_address(struct database *database, struct db_module *module,
				    uint64_t offset);
/* nullptr if the path would be deeper than PATH_MAX_DEPTH. */
struct db_frame *database_frame(struct database *database, struct db_frame *parent,
				struct db_address *address);

struct db_frame *database_frame_at(struct database *database, struct db_frame *parent,
				   struct db_module *module, uint64_t offset);

/* These also add their amounts. */
struct db_object *database_add_object(struct database *database, const struct db_object *object);
/* Whatever its thread. */
void database_add_cell(struct database *database, const struct db_cell *cell);
/* For the cell's instruction and object. */
void database_add_offset(struct database *database, const struct db_cell *cell, uint64_t offset,
			 uint64_t weight);
void database_add_problem(struct database *database, const char *problem);

/* nullptr if there are none. */
const struct db_offsets *database_offsets(const struct database *database,
					  const struct db_cell *cell);

void object_forget_spreads(struct db_object *object);

struct naming naming_none(void);
void database_name_object(struct db_object *object, const struct naming *namings, size_t count);
void database_name_pointer(struct db_frame *frame, const struct naming *naming);

bool database_has_process(const struct database *database, const struct process_info *info);
/* Interns the strings. The process must be new. */
struct db_process *database_add_process(struct database *database, const struct process_info *info);

/* Puts every list in canonical order and numbers its entities from 1. */
void database_sort(struct database *database);

static inline void cell_add_amounts(struct db_cell *total, const struct db_cell *cell)
{
	total->count += cell->count;
	total->sum = (int64_t)((uint64_t)total->sum + (uint64_t)cell->sum);
}

static inline bool address_marks_partial_path(const struct db_address *address)
{
	return !address->module && address->offset == PARTIAL_PATH_OFFSET;
}

/* 0 for none. */
#define NUMBER_OF(entity) ((entity) ? (entity)->number : 0)
