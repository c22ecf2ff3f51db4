#include "attrib/thread_totals.h"

#include "attrib/database/deferred.h"
#include "profile/record.h"

#define FIELDS 5
#define KEY_BYTES 9
/* An import adds a cell for each sample, so from this many on they are added up as they double. */
#define FIRST_COMPACTION (1U << 16)

/* Of latencies, a thread keeps only whether they are of a cache. False to leave the cell out. */
static bool fold_metric(enum metric *metric)
{
	if (metric_is_of_timers(*metric))
		return *metric < METRIC_END_OF_THREAD_TIMES;
	if (*metric >= METRIC_END_OF_HARDWARE ||
	    (*metric >= METRIC_LOOP_BYTES && *metric <= METRIC_LOOP_LEAST))
		return false;
	if (*metric >= METRIC_MEASURED_LATENCY)
		*metric = MIN(*metric, METRIC_MEASURED_LATENCY + latency_bin(L3_FLOOR_NS * 1000L));
	else if (*metric >= METRIC_LATENCY && *metric < METRIC_LATENCY + LATENCY_BINS)
		*metric = METRIC_LATENCY +
			  (latency_bin_floors[*metric - METRIC_LATENCY] < DRAM_FLOOR_NS
				   ? 0
				   : latency_bin(DRAM_FLOOR_NS * 1000L));
	return true;
}

static bool is_same_total(const struct db_cell *a, const struct db_cell *b)
{
	return a->object == b->object && a->thread == b->thread && a->metric == b->metric;
}

static void add_up(GArray *totals)
{
	struct db_cell *cells = (void *)totals->data;
	size_t mask = (2UL << g_bit_storage(totals->len)) - 1;
	g_autofree uint32_t *slots = g_new0(uint32_t, mask + 1);
	uint32_t kept = 0;

	for (guint i = 0; i < totals->len; i++) {
		size_t at = hash_step((uintptr_t)cells[i].object,
				      (uint64_t)cells[i].thread << METRIC_BITS | cells[i].metric);

		while (slots[at &= mask] && !is_same_total(&cells[slots[at] - 1], &cells[i]))
			at++;
		if (slots[at]) {
			cell_add_amounts(&cells[slots[at] - 1], &cells[i]);
		} else {
			cells[kept] = cells[i];
			slots[at] = ++kept;
		}
	}
	g_array_set_size(totals, kept);
}

void database_add_thread_cell(struct database *database, GArray *totals, const struct db_cell *cell)
{
	enum metric metric = cell->metric;

	database_add_cell(database, cell);
	if (!fold_metric(&metric))
		return;
	g_array_append_vals(totals,
			    &(struct db_cell){nullptr, cell->object, cell->thread, metric, 0,
					      cell->count, cell->sum},
			    1);
	if (totals->len >= FIRST_COMPACTION && !(totals->len & (totals->len - 1)))
		add_up(totals);
}

static size_t pack(uint8_t *bytes, const struct db_cell *cell)
{
	uint64_t fields[FIELDS] = {cell->object ? cell->object->arrival : 0, cell->thread,
				   cell->metric, cell->count, zigzag(cell->sum)};
	size_t size = 0;

	for (size_t i = 0; i < FIELDS; i++)
		size += varint_encode(bytes + size, fields[i]);
	return size;
}

void process_append_totals(struct db_process *process, const GArray *totals)
{
	const struct db_cell *cells = (const void *)totals->data;
	size_t count = totals->len;
	uint8_t bytes[4096];

	for (size_t size = 0, i = 0; i < count;) {
		size += pack(bytes + size, &cells[i++]);
		if (i < count && size <= sizeof(bytes) - FIELDS * VARINT_MAX_SIZE)
			continue;
		g_byte_array_append(process->totals, bytes, (guint)size);
		size = 0;
	}
}

void process_add_totals(struct db_process *process, GArray *totals)
{
	add_up(totals);
	process_append_totals(process, totals);
}

void process_totals(const struct database *database, const struct db_process *process,
		    GArray *cells)
{
	g_array_set_size(cells, process->totals->len / FIELDS);
	if (!process->totals->len) {
		if (database->deferred)
			deferred_totals(database->deferred, process, cells);
		return;
	}

	struct record packed = {.next = process->totals->data,
				.end = process->totals->data + process->totals->len};
	guint count = 0;
	while (packed.next < packed.end) {
		struct db_cell *cell = &g_array_index(cells, struct db_cell, count++);

		*cell = (struct db_cell){.object = database->arrivals->pdata[record_take(&packed)]};
		cell->thread = (uint32_t)record_take(&packed);
		cell->metric = (enum metric)record_take(&packed);
		cell->count = record_take(&packed);
		cell->sum = record_take_signed(&packed);
	}
	g_array_set_size(cells, count);
}

/* The byte of a cell's key that a pass of the sort goes by, from the least significant. */
static uint8_t digit_of(const struct db_cell *cell, unsigned pass)
{
	if (!pass--)
		return (uint8_t)cell->metric;
	return (uint8_t)(pass < 4 ? NUMBER_OF(cell->object) >> 8 * pass
				  : cell->thread >> 8 * (pass - 4));
}

/* By digits, since comparing would take longer than all the rest of a merge's writing. */
static void sort_cells(GArray **cells, GArray **spare)
{
	struct db_cell largest = {.object = &(struct db_object){}, .metric = 1};
	guint count = (*cells)->len;

	for (const struct db_cell *cell = (void *)(*cells)->data;
	     cell < (struct db_cell *)(*cells)->data + count; cell++) {
		largest.object->number |= NUMBER_OF(cell->object);
		largest.thread |= cell->thread;
	}
	for (unsigned pass = 0; pass < KEY_BYTES; pass++) {
		if (!digit_of(&largest, pass))
			continue;

		const struct db_cell *from = (void *)(*cells)->data;
		struct db_cell *to = (void *)g_array_set_size(*spare, count)->data;
		guint starts[UINT8_MAX + 2] = {};
		GArray *sorted = *spare;

		for (guint i = 0; i < count; i++)
			starts[digit_of(&from[i], pass) + 1]++;
		for (unsigned digit = 0; digit < UINT8_MAX; digit++)
			starts[digit + 1] += starts[digit];
		for (guint i = 0; i < count; i++)
			to[starts[digit_of(&from[i], pass)]++] = from[i];
		*spare = *cells;
		*cells = sorted;
	}
}

void database_sort_totals(struct database *database)
{
	g_autoptr(GArray) cells = g_array_new(false, false, sizeof(struct db_cell));
	g_autoptr(GArray) spare = g_array_new(false, false, sizeof(struct db_cell));

	for (guint i = 0; i < database->processes.list->len; i++) {
		struct db_process *process = database->processes.list->pdata[i];

		if (!process->totals->len)
			continue;
		process_totals(database, process, cells);
		sort_cells(&cells, &spare);
		g_byte_array_set_size(process->totals, 0);
		process_append_totals(process, cells);
	}
}
