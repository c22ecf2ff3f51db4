#include "attrib/import/import.h"

#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "attrib/files.h"
#include "attrib/import/perf_file.h"
#include "attrib/import/placement.h"
#include "attrib/import/spe.h"
#include "attrib/merge/resolve.h"
#include "attrib/thread_totals.h"

#define WORD sizeof(uint64_t)
#define ID_SIZE sizeof(uint32_t)
#define ASSUMED_GIGAHERTZ 2.5
#define TRACE_OF_SPE 4
#define MMAP2_IDENTITY_SIZE 24
#define MMAP2_HAS_BUILD_ID (1U << 14)
#define MAX_CHAIN 256
#define LOWEST_THRESHOLD 3

struct task {
	GTree *space;
	const char *command;
	struct db_process *process; /* nullptr until it has a sample */
	GHashTable *thread_numbers;
	GArray *thread_cells;
};

struct importer {
	const struct perf_file *file;
	const struct load_options *options;
	struct database *database;
	uint64_t written_ns;
	struct process_info like; /* what all processes have in common */
	struct cpu_signature cpu;
	double cycle_ps;
	bool has_spe;
	uint64_t losses[LOSS_COUNT];
	GHashTable *tasks, *pid_of_thread;
};

static void task_free(void *pointer)
{
	struct task *task = pointer;

	if (task->process)
		process_add_totals(task->process, task->thread_cells);
	g_array_unref(task->thread_cells);
	g_hash_table_unref(task->thread_numbers);
	g_tree_unref(task->space);
	g_free(task);
}

static struct task *task_of(struct importer *importer, uint32_t pid)
{
	struct task *task = g_hash_table_lookup(importer->tasks, GUINT_TO_POINTER(pid));

	if (!task) {
		task = g_new0(struct task, 1);
		task->space = address_space_new();
		task->command = intern_printf("[pid-%u]", pid);
		task->thread_numbers = g_hash_table_new(nullptr, nullptr);
		task->thread_cells = g_array_new(false, false, sizeof(struct db_cell));
		g_hash_table_insert(importer->tasks, GUINT_TO_POINTER(pid), task);
	}
	return task;
}

static uint64_t inode_in(struct byte_cursor identity)
{
	cursor_skip(&identity, 2, ID_SIZE); /* the device */
	return cursor_take(&identity, WORD);
}

/* For want of a build-id: it is the same file, and has not been written to since the recording. */
static void identify_by_inode(struct recorded_mapping *mapping, uint64_t inode, uint64_t written_ns)
{
	struct stat status;

	if (stat(mapping->path, &status) == 0 && status.st_ino == inode &&
	    modified_ns(&status) < written_ns) {
		mapping->file_size = (uint64_t)status.st_size;
		mapping->file_time = modified_ns(&status);
	}
}

static void read_mapping(struct importer *importer, const struct perf_record *record)
{
	struct byte_cursor body = record->body;
	struct task *task = task_of(importer, (uint32_t)cursor_take(&body, WORD));
	struct recorded_mapping mapping = {.start = cursor_take(&body, WORD),
					   .is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
	uint64_t inode = 0;

	mapping.end = mapping.start + cursor_take(&body, WORD);
	mapping.file_offset = cursor_take(&body, WORD);
	if (record->type == PERF_RECORD_MMAP2) {
		struct byte_cursor identity = body;
		uint8_t size = (uint8_t)cursor_take(&identity, ID_SIZE);

		if (record->misc & MMAP2_HAS_BUILD_ID)
			mapping.build_id = cursor_hex(identity, size);
		else
			inode = inode_in(body);
		cursor_skip(&body, MMAP2_IDENTITY_SIZE, 1);
		mapping.is_code = cursor_take(&body, WORD) & PROT_EXEC;
	}
	mapping.path = cursor_text(body);
	if (!mapping.build_id)
		mapping.build_id =
			intern_text(g_hash_table_lookup(importer->file->build_ids, mapping.path));
	if (mapping.is_code && !*mapping.build_id)
		identify_by_inode(&mapping, inode, importer->written_ns);
	if (!body.overrun)
		address_space_add(task->space, &mapping);
}

static void replace_space(struct task *task, GTree *space)
{
	g_tree_unref(task->space);
	task->space = space;
}

static void read_task_change(struct importer *importer, const struct perf_record *record)
{
	struct byte_cursor body = record->body;
	uint32_t pid = (uint32_t)cursor_take(&body, ID_SIZE);
	uint32_t parent =
		record->type == PERF_RECORD_FORK ? (uint32_t)cursor_take(&body, ID_SIZE) : pid;
	uint32_t tid = (uint32_t)cursor_take(&body, ID_SIZE);
	struct task *task = task_of(importer, pid);

	g_hash_table_insert(importer->pid_of_thread, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(pid));
	if (record->type == PERF_RECORD_FORK && parent != pid) {
		replace_space(task, address_space_copy(task_of(importer, parent)->space));
		task->command = task_of(importer, parent)->command;
	} else if (record->type == PERF_RECORD_COMM && tid == pid) {
		task->command = cursor_text(body);
		if (task->process)
			task->process->info.command = task->command;
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			replace_space(task, address_space_new());
	}
}

/* Of the user's frames above the sampled one. */
static struct db_frame *callers_of(const struct placement *placement, struct byte_cursor chain,
				   bool in_kernel)
{
	uint64_t addresses[MAX_CHAIN], context = 0;
	struct db_frame *frame = nullptr;
	size_t count = 0;

	while (chain.next < chain.end && count < MAX_CHAIN) {
		uint64_t entry = cursor_take(&chain, WORD);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX)
			context = entry;
		else if (context == (uint64_t)PERF_CONTEXT_USER)
			addresses[count++] = entry;
	}
	while (count > (in_kernel ? 0 : 1))
		frame = database_frame(placement->database, frame,
				       place_code(placement, addresses[--count] - 1, false));
	return frame;
}

struct destination {
	struct database *database;
	struct task *task;
	struct db_cell cell;
};

static void receive(void *context, enum metric metric, int64_t amount)
{
	struct destination *destination = context;

	destination->cell.metric = metric;
	destination->cell.sum = amount;
	database_add_thread_cell(destination->database, destination->task->thread_cells,
				 &destination->cell);
}

static uint32_t thread_number(struct task *task, uint32_t tid)
{
	if (!g_hash_table_contains(task->thread_numbers, GUINT_TO_POINTER(tid)))
		g_hash_table_insert(task->thread_numbers, GUINT_TO_POINTER(tid),
				    GUINT_TO_POINTER(task->process->info.threads++));
	return GPOINTER_TO_UINT(g_hash_table_lookup(task->thread_numbers, GUINT_TO_POINTER(tid)));
}

/* Every sample weighs the same, as in perf's own report. */
static void count(struct importer *importer, const struct perf_sample *sample,
		  const struct memory_access *access, bool in_kernel)
{
	struct task *task = task_of(importer, sample->pid);
	struct placement placement = {importer->database, importer->options, task->space};
	struct destination destination = {importer->database, task, {.count = 1}};

	importer->like.pid = sample->pid;
	importer->like.command = task->command;
	if (!task->process)
		task->process = database_add_process(importer->database, &importer->like);
	destination.cell.thread = thread_number(task, sample->tid);
	destination.cell.frame = database_frame(
		importer->database, callers_of(&placement, sample->call_chain, in_kernel),
		place_code(&placement, access->ip, in_kernel));
	place_data(&placement, access->address, in_kernel || (int64_t)access->address < 0,
		   &destination.cell);
	access_count(access, 1, importer->cycle_ps, receive, &destination);
}

static void read_sample(struct importer *importer, const struct timed_record *timed)
{
	const struct perf_file *file = importer->file;
	struct memory_access access;
	struct perf_sample sample;

	if (!perf_sample_parse(&timed->record, &timed->event->attributes, &sample))
		return;

	bool is_ibs_pmu = strcmp(timed->event->pmu, "ibs_op") == 0;
	bool is_ibs = is_ibs_pmu || g_str_has_prefix(file->cpu_id, "AuthenticAMD");
	bool is_access;

	if (is_ibs_pmu && sample.raw.next)
		is_access = access_from_ibs(&sample, importer->cpu, &access);
	else if (is_ibs)
		is_access = access_from_ibs_data_source(&sample, &access);
	else
		is_access = access_from_data_source(&sample, &access);
	if (!is_access)
		return;
	if (is_ibs)
		importer->like.source = SOURCE_IBS;
	else
		importer->like.source =
			g_str_has_prefix(file->architecture, "ppc") ? SOURCE_POWER : SOURCE_PEBS;
	count(importer, &sample, &access,
	      (timed->record.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER);
}

static void read_trace(struct importer *importer, const struct timed_record *timed)
{
	bool knows_sources =
		spe_knows_sources(g_ascii_strtoull(importer->file->cpu_id, nullptr, 16));
	struct byte_cursor body = timed->record.body, trace = timed->trace;
	struct spe_sample taken;

	/* After the size, offset, reference and buffer number. */
	cursor_skip(&body, 3 * WORD + ID_SIZE, 1);
	uint32_t traced_thread = (uint32_t)cursor_take(&body, ID_SIZE);

	while (spe_take_sample(&trace, knows_sources, &taken)) {
		struct perf_sample sample = {.tid = taken.has_thread ? taken.thread
								     : traced_thread};
		void *pid =
			g_hash_table_lookup(importer->pid_of_thread, GUINT_TO_POINTER(sample.tid));

		sample.pid = pid ? GPOINTER_TO_UINT(pid) : sample.tid;
		importer->like.source = SOURCE_SPE;
		count(importer, &sample, &taken.access, taken.in_kernel);
	}
}

static void read_records(struct importer *importer)
{
	const GArray *records = importer->file->records;
	uint64_t lost[2] = {};

	for (guint i = 0; i < records->len; i++) {
		const struct timed_record *timed = &g_array_index(records, struct timed_record, i);
		struct byte_cursor body = timed->record.body;
		uint32_t type = timed->record.type;

		if (type == PERF_RECORD_SAMPLE)
			read_sample(importer, timed);
		else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
			read_mapping(importer, &timed->record);
		else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK)
			read_task_change(importer, &timed->record);
		else if (type == PERF_RECORD_TRACE_INFO)
			importer->has_spe = cursor_take(&body, ID_SIZE) == TRACE_OF_SPE;
		importer->losses[LOSS_THROTTLED] += type == PERF_RECORD_THROTTLE;
		lost[type == PERF_RECORD_LOST] += perf_record_losses(&timed->record);
	}
	/* Later versions of perf end with totals of the second kind that repeat the first. */
	importer->losses[LOSS_IN_KERNEL] = MAX(lost[0], lost[1]);
	/* A trace has a clock of its own, so it is read against the mappings as they ended up. */
	for (guint i = 0; importer->has_spe && i < records->len; i++) {
		if (g_array_index(records, struct timed_record, i).record.type == PERF_RECORD_TRACE)
			read_trace(importer, &g_array_index(records, struct timed_record, i));
	}
}

/* Intel's load event takes a threshold, and then says nothing of the quicker loads. */
static const char *threshold_note(const struct perf_file *file)
{
	for (guint i = 0; g_str_has_prefix(file->cpu_id, "GenuineIntel") && i < file->events->len;
	     i++) {
		const struct perf_event_attr *attributes =
			&((struct perf_event *)file->events->pdata[i])->attributes;
		unsigned threshold = attributes->config1 & 0xffff;

		if (attributes->sample_type & PERF_SAMPLE_DATA_SRC && threshold > LOWEST_THRESHOLD)
			return intern_printf("; only loads of over %u cycles", threshold);
	}
	return "";
}

static void describe_machine(struct importer *importer, double gigahertz)
{
	const struct perf_file *file = importer->file;
	const char *in_name = strchr(file->cpu_model, '@');
	g_auto(GStrv) signature = g_strsplit_set(file->cpu_id, ",-", 4);
	const char *origin = "as given";

	if (g_strv_length(signature) >= 3)
		importer->cpu = (struct cpu_signature){
			(unsigned)g_ascii_strtoull(signature[1], nullptr, 10),
			(unsigned)g_ascii_strtoull(signature[2], nullptr, 10)};
	if (gigahertz == 0) {
		gigahertz = in_name ? g_ascii_strtod(in_name + 1, nullptr) : 0;
		origin = "by the processor's name";
	}
	if (!(gigahertz >= IMPORT_MIN_GIGAHERTZ && gigahertz <= IMPORT_MAX_GIGAHERTZ)) {
		gigahertz = ASSUMED_GIGAHERTZ;
		origin = "assumed; see --ghz";
	}
	importer->cycle_ps = 1000 / gigahertz;
	importer->like.host = file->host;
	importer->like.cpu_model = file->cpu_model;
	importer->like.source_note = intern_printf("cycles taken at %.2f GHz (%s)%s", gigahertz,
						   origin, threshold_note(file));
}

struct database *import_perf_data(const uint8_t *bytes, size_t size, uint64_t written_ns,
				  double gigahertz, const struct load_options *options,
				  GError **error)
{
	g_autoptr(PerfFile) file = perf_file_parse(bytes, size, error);

	if (!file)
		return nullptr;

	g_autoptr(Database) database = database_new();
	struct importer importer = {
		.file = file,
		.options = options,
		.database = database,
		.written_ns = written_ns,
		.like = {.run = XXH3_64bits(bytes, size),
			 .rank = -1,
			 .end = END_EXIT,
			 .clock = CLOCK_KIND_NONE},
		.tasks = g_hash_table_new_full(nullptr, nullptr, nullptr, task_free),
		.pid_of_thread = g_hash_table_new(nullptr, nullptr),
	};

	describe_machine(&importer, gigahertz);
	read_records(&importer);
	g_hash_table_unref(importer.tasks);
	g_hash_table_unref(importer.pid_of_thread);
	if (!database->processes.list->len) {
		(void)fail(error,
			   "it has no memory samples; record some with `perf mem record PROGRAM`");
		return nullptr;
	}

	struct db_process *first = database->processes.list->pdata[0];
	memcpy(first->info.losses, importer.losses, sizeof(importer.losses));
	if (file->is_cut_short)
		database_add_problem(database,
				     "the recording was cut short; its intact part is counted");
	database_resolve(database, options);
	database_sort(database);
	return g_steal_pointer(&database);
}
