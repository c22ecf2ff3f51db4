/* False and true sharing in synthetic samples of one cache line, on a simulated clock. */
#include <glib.h>

#include "libprof/sources/contended_lines.h"
#include "libprof/sources/timebase.h"
#include "libprof/support/sys.h"
#include "libprof/unwind/paths.h"

struct access {
	unsigned position, bytes;
	bool writes;
};

static uint64_t now_ns = NS_PER_SECOND;
static uintptr_t line_address;

/* Replaces the time base: a tick is one nanosecond. */
uint64_t ticks_to_ps(uint64_t ticks)
{
	return ticks * 1000;
}

/* The sampled object has no call path. */
struct path_node *path_node(uint32_t path)
{
	g_error("unexpected lookup of path %u", path);
}

/* Samples `own` in `thread`. `concurrent` is what another thread does meanwhile, or nullptr. */
static enum check_outcome sample_access(unsigned thread, struct access own,
					const struct access *concurrent)
{
	static struct object object;
	bool is_invalidated = concurrent && concurrent->writes;
	struct line_visit visit = {
		.line = line_address,
		.ticks = now_ns += NS_PER_MS,
		.location = {.object = &object, .offset = own.position},
		.use = {.thread = thread,
			.position = own.position,
			.bytes = own.bytes,
			.writes = own.writes},
		.changed = is_invalidated
				   ? ((1ULL << concurrent->bytes) - 1) << concurrent->position
				   : 0,
		.is_taken = is_invalidated,
	};

	return contended_line_visit(&visit, CHECK_NOT_SHARED);
}

/* Samples two threads in turn on a new line, and checks the last sample of each. */
static void assert_steady_outcome(struct access first, struct access second,
				  enum check_outcome expected)
{
	line_address += LINE_BYTES;
	for (int i = 0; i < 3; i++) {
		sample_access(0, first, &second);
		sample_access(1, second, &first);
	}
	g_assert_cmpint(sample_access(0, first, &second), ==, expected);
	g_assert_cmpint(sample_access(1, second, &first), ==, expected);
}

static void test_known_pairs(void)
{
	static const struct {
		struct access first, second;
		enum check_outcome expected;
	} cases[] = {
		{{0, 8, true}, {8, 8, true}, CHECK_CONTENDED_APART},
		{{0, 8, true}, {56, 8, false}, CHECK_CONTENDED_APART},
		{{0, 8, true}, {0, 8, true}, CHECK_CONTENDED_SAME_BYTES},
		{{0, 8, true}, {0, 8, false}, CHECK_CONTENDED_SAME_BYTES},
		{{0, 8, false}, {0, 8, false}, CHECK_NOT_SHARED},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_steady_outcome(cases[i].first, cases[i].second, cases[i].expected);
}

static struct access create_random_access(GRand *random)
{
	unsigned bytes = 1U << g_rand_int_range(random, 0, 6);

	return (struct access){bytes * (g_rand_int(random) % (LINE_BYTES / bytes)), bytes,
			       g_rand_boolean(random)};
}

static void test_overlap_decides_between_false_and_true_sharing(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int trial = 0; trial < 5000; trial++) {
		struct access first = create_random_access(random);
		struct access second = create_random_access(random);
		bool overlaps = first.position < second.position + second.bytes &&
				second.position < first.position + first.bytes;
		enum check_outcome expected =
			overlaps ? CHECK_CONTENDED_SAME_BYTES : CHECK_CONTENDED_APART;

		assert_steady_outcome(first, second,
				      first.writes || second.writes ? expected : CHECK_NOT_SHARED);
	}
}

static void test_contention_expires(void)
{
	struct access writer = {0, 8, true}, reader = {8, 8, false};

	assert_steady_outcome(writer, reader, CHECK_CONTENDED_APART);
	now_ns += CLOSE_IN_TIME_NS;
	g_assert_cmpint(sample_access(0, writer, nullptr), ==, CHECK_NOT_SHARED);
}

static void test_single_invalidation_does_not_blame_the_writer(void)
{
	struct access writer = {0, 8, true}, reader = {8, 8, false};

	line_address += LINE_BYTES;
	g_assert_cmpint(sample_access(1, reader, &writer), ==, CHECK_CONTENDED_APART);
	g_assert_cmpint(sample_access(0, writer, nullptr), ==, CHECK_NOT_SHARED);
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	g_test_add_func("/contention/table", test_known_pairs);
	g_test_add_func("/contention/overlap", test_overlap_decides_between_false_and_true_sharing);
	g_test_add_func("/contention/expiry", test_contention_expires);
	g_test_add_func("/contention/single-invalidation",
			test_single_invalidation_does_not_blame_the_writer);
	return g_test_run();
}
