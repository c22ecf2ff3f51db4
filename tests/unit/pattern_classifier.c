/* Access patterns of synthetic address sequences. */
#include <glib.h>

#include "libprof/sources/pattern_classifier.h"

#define BASE_ADDRESS 0x7f0000000000UL
#define ELEMENT_BYTES 8

static const struct instruction load = {.access_width = ELEMENT_BYTES};
static const struct instruction other_load = {.access_width = ELEMENT_BYTES};

static struct trace *create_trace(void)
{
	struct trace *trace = g_new0(struct trace, 1);

	trace_begin(trace, &load, false);
	return trace;
}

static void add_access(struct trace *trace, const struct instruction *instruction, int64_t offset,
		       size_t depth)
{
	static const struct loops unbounded_loops;

	trace_add(trace, &unbounded_loops, instruction, BASE_ADDRESS + (uintptr_t)offset,
		  (uint8_t)depth, (uint32_t)trace->touch_count + 1);
}

/* Each iteration makes `unroll_count` accesses that are `stride` bytes apart. */
static struct trace *create_strided_trace(int64_t stride, int unroll_count, int iteration_count)
{
	struct trace *trace = create_trace();

	for (int i = 0; i < iteration_count * unroll_count; i++)
		add_access(trace, i % unroll_count ? &other_load : &load, i * stride, 0);
	return trace;
}

static struct access_pattern classify_conclusive_trace(const struct trace *trace)
{
	_Atomic int64_t previous_step = 0;
	struct access_pattern pattern = {};

	g_assert_true(classify_access_pattern(trace, &previous_step, &pattern));
	return pattern;
}

static void test_constant_strides(void)
{
	static const struct {
		int64_t stride;
		int unroll_count;
		enum metric metric;
		unsigned used_line_bytes;
	} cases[] = {
		{0, 1, METRIC_IN_PLACE, 0},	{8, 1, METRIC_SEQUENTIAL, 64},
		{-8, 1, METRIC_SEQUENTIAL, 64}, {8, 4, METRIC_SEQUENTIAL, 64},
		{16, 1, METRIC_STRIDED, 32},	{64, 1, METRIC_STRIDED, 8},
		{4096, 1, METRIC_STRIDED, 8},	{-4096, 1, METRIC_STRIDED, 8},
		{128, 4, METRIC_STRIDED, 8},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree struct trace *trace =
			create_strided_trace(cases[i].stride, cases[i].unroll_count, TRACE_VISITS);
		struct access_pattern pattern = classify_conclusive_trace(trace);

		g_assert_cmpint(pattern.metric, ==, cases[i].metric);
		g_assert_cmpint(pattern.stride, ==, cases[i].stride);
		g_assert_cmpuint(pattern.coverage.line_bytes, ==, cases[i].used_line_bytes);
	}
}

static void test_stride_of_interleaved_streams(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int trial = 0; trial < 2000; trial++) {
		g_autofree struct trace *trace = create_trace();
		int stream_count = g_rand_int_range(random, 1, 3);
		int64_t stride =
			(g_rand_boolean(random) ? 8L : -8L) * g_rand_int_range(random, 9, 100000);

		for (int i = 0; i < TRACE_VISITS; i++)
			add_access(trace, &load,
				   (i % stream_count * (1L << 32)) + i / stream_count * stride, 0);

		struct access_pattern pattern = classify_conclusive_trace(trace);
		g_assert_cmpint(pattern.metric, ==, METRIC_STRIDED);
		g_assert_cmpint(pattern.stride, ==, stride);
	}
}

static void test_irregular_addresses(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (int trial = 0; trial < 2000; trial++) {
		g_autofree struct trace *trace = create_trace();
		bool is_dependent = g_rand_boolean(random);
		int record_length = is_dependent ? 1 : g_rand_int_range(random, 1, 5);
		int64_t record_offset = 0;

		for (int i = 0; i < TRACE_VISITS; i++) {
			if (i % record_length == 0)
				record_offset = 64L * g_rand_int_range(random, 0, 1 << 28);
			add_access(trace, &load, record_offset + i % record_length * ELEMENT_BYTES,
				   is_dependent ? (size_t)i : 1);
		}

		struct access_pattern pattern = classify_conclusive_trace(trace);
		g_assert_cmpint(pattern.metric, ==, is_dependent ? METRIC_CHASE : METRIC_RANDOM);
		g_assert_cmpint(pattern.stride, ==, 0);
	}
}

static void test_single_step_needs_confirmation(void)
{
	g_autofree struct trace *trace = create_strided_trace(4096, 1, 2);
	_Atomic int64_t previous_step = 0;
	struct access_pattern pattern = {};

	g_assert_false(classify_access_pattern(trace, &previous_step, &pattern));
	g_assert_true(classify_access_pattern(trace, &previous_step, &pattern));
	g_assert_cmpint(pattern.stride, ==, 4096);
}

static void test_short_loop_is_inconclusive(void)
{
	g_autofree struct trace *trace = create_strided_trace(ELEMENT_BYTES, 1, 8);
	_Atomic int64_t previous_step = 0;
	struct access_pattern pattern = {};

	trace->iterations_left = 4;
	g_assert_false(classify_access_pattern(trace, &previous_step, &pattern));
	trace->iterations_left = 1000;
	g_assert_cmpint(classify_conclusive_trace(trace).metric, ==, METRIC_SEQUENTIAL);
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	g_test_add_func("/pattern/table", test_constant_strides);
	g_test_add_func("/pattern/interleaved", test_stride_of_interleaved_streams);
	g_test_add_func("/pattern/irregular", test_irregular_addresses);
	g_test_add_func("/pattern/single-step", test_single_step_needs_confirmation);
	g_test_add_func("/pattern/short-loop", test_short_loop_is_inconclusive);
	return g_test_run();
}
