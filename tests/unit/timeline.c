/* A thread's buffer, under signals at every instruction, and what of it reaches the file. */
#include <glib.h>
#include <setjmp.h>
#include <unistd.h>

#include "attrib/trace/chunks.h"
#include "libprof/broker/client.h"
#include "libprof/process/output.h"
#include "libprof/process/thread.h"
#include "libprof/sources/sample.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/timeline/buffer.h"
#include "libprof/timeline/timeline.h"

#define TRAP_FLAG 0x100
/* More than an entry takes, even without optimisation. */
#define STEPS 150

enum {
	OF_PROGRAM = 1,
	OF_HANDLER = (1 << OBJECT_ID_BITS) - 1
};

struct settings settings = {.traces = true, .trace_limit_bytes = UINT64_MAX};
thread_local struct thread *this_thread;
struct thread *_Atomic all_threads;

static struct thread thread;

struct object *object_by_id([[maybe_unused]] uint32_t id)
{
	static struct object saved = {.written_in = 1};

	return &saved;
}

bool lifecycle_owns_process(void)
{
	return true;
}

void with_private_descriptors(void (*function)(void *), void *argument)
{
	function(argument);
}

int broker_send_request(enum broker_operation, const char *, int)
{
	return -ECONNREFUSED;
}

void output_save_again(void)
{
	timeline_save("unit" PROFILE_SUFFIX, END_RUNNING);
}

void sample_count_losses([[maybe_unused]] enum loss_reason reason, uint64_t count)
{
	g_assert_cmpuint(count, ==, 0);
}

/* All that has been recorded since the last call. */
static GArray *take_records(void)
{
	GArray *records = g_array_new(false, false, sizeof(struct trace_record));
	struct trace_chunk chunk = {};
	struct trace_record record = {};

	output_save_again();

	int fd = trace_open("unit" TRACE_SUFFIX, nullptr);
	for (uint64_t offset = TRACE_FIRST_CHUNK; !trace_chunk_read(&chunk, fd, offset);
	     offset += sizeof(chunk.header) + chunk.header.size) {
		while (trace_chunk_next(&chunk, &record))
			g_array_append_val(records, record);
		g_assert_false(chunk.rest.malformed);
	}
	g_free(chunk.bytes);
	close(fd);
	unlink("unit" TRACE_SUFFIX);
	timeline_init();
	return records;
}

static struct trace_record random_record(GRand *random, uint64_t *ticks)
{
	/* Rarely beyond a slot's range, so that buffers also fill up. */
	int bits = g_rand_int_range(random, 0, 100000) ? g_rand_int_range(random, 0, 24) : 50;
	uint64_t step = hash_step(0, g_rand_int(random)) % (1UL << bits);

	*ticks += g_rand_int_range(random, 0, 8) ? step : -step;
	return (struct trace_record){
		.kind = g_rand_int_range(random, TRACE_ENTER, TRACE_THREAD_END),
		.object = g_rand_int_range(random, OF_PROGRAM, OF_HANDLER + 1),
		.ticks = *ticks,
		.peer = g_rand_int_range(random, 0, 1 << 24),
		.tag = (int32_t)g_rand_int(random),
		.bytes = step << 8,
	};
}

static void test_round_trip(void)
{
	const guint count = 5 * TIMELINE_SLOTS;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct trace_record *given = g_new(struct trace_record, count);
	uint64_t ticks = 1UL << 60;

	for (struct trace_record *it = given; it < given + count; it++) {
		*it = random_record(random, &ticks);
		if (it->kind <= TRACE_EXIT)
			(it->kind == TRACE_ENTER ? timeline_enter : timeline_exit)(
				&thread, (uint32_t)it->object, ticks);
		else
			(it->kind == TRACE_SEND ? timeline_send : timeline_receive)(
				&thread, (int)it->peer, it->tag, it->bytes, ticks);
	}

	g_autoptr(GArray) records = take_records();
	g_assert_cmpuint(records->len, ==, count);
	for (guint i = 0; i < count; i++) {
		const struct trace_record *got = &g_array_index(records, struct trace_record, i);

		g_assert_true(got->kind == given[i].kind && got->ticks == given[i].ticks);
		g_assert_true(got->kind <= TRACE_EXIT
				      ? got->object == given[i].object
				      : got->peer == given[i].peer && got->tag == given[i].tag &&
						got->bytes == given[i].bytes);
	}
}

static struct interruption {
	unsigned events;
	bool jumps;
	unsigned steps_left;
} interruption;
static sigjmp_buf escape;

static void on_step([[maybe_unused]] int number, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	if (info->si_code == SI_TKILL || interruption.steps_left--) {
		*flags |= TRAP_FLAG;
		return;
	}
	*flags &= ~TRAP_FLAG;
	for (unsigned i = 0; i < interruption.events; i++)
		timeline_enter(&thread, OF_HANDLER, 1000 + i);
	if (interruption.jumps)
		siglongjmp(escape, 1);
}

static void enter_interrupted(void)
{
	if (sigsetjmp(escape, true))
		return;
	sys(tgkill, getpid(), gettid(), SIGTRAP);
	timeline_enter(&thread, OF_PROGRAM, 7);
	while (*(volatile unsigned *)&interruption.steps_left < STEPS)
		continue;
}

static void check_interruption(struct interruption wanted)
{
	/* The flush blocks signals, so it must not be what is stepped through. */
	do
		timeline_exit(&thread, OF_PROGRAM, 1);
	while (thread.timeline->position % TIMELINE_SLOTS == 0);
	g_array_unref(take_records());

	interruption = wanted;
	enter_interrupted();
	timeline_exit(&thread, OF_PROGRAM, 9);

	g_autoptr(GArray) records = take_records();
	unsigned of_handler = 0, entries = 0;
	for (guint i = 0; i + 1 < records->len; i++) {
		const struct trace_record *got = &g_array_index(records, struct trace_record, i);

		entries += got->object == OF_PROGRAM;
		g_assert_cmpuint(got->ticks, ==,
				 got->object == OF_PROGRAM ? 7 : 1000 + of_handler++);
	}
	g_assert_cmpuint(g_array_index(records, struct trace_record, records->len - 1).ticks, ==,
			 9);
	g_assert_cmpuint(of_handler, ==, wanted.events);
	g_assert_true(entries == 1 || (wanted.jumps && !entries));
}

static void test_interruptions(void)
{
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
		  nullptr);
	for (unsigned step = 0; step < STEPS; step++) {
		check_interruption((struct interruption){3, false, step});
		check_interruption((struct interruption){3, true, step});
		/* These bring the position back to the same slot, and to the one before it. */
		check_interruption((struct interruption){TIMELINE_SLOTS - step % 2, false, step});
	}
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	all_threads = this_thread = &thread;
	timeline_init();
	timeline_thread_start(&thread);
	g_test_add_func("/timeline/round-trip", test_round_trip);
	g_test_add_func("/timeline/interruptions", test_interruptions);
	return g_test_run();
}
