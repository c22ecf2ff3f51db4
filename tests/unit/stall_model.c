/* Stall fractions, cache levels and latencies from synthetic timings, with both kinds of timer. */
#include <math.h>

#include "analysis/stall/evidence.h"
#include "profile/sharing.h"

#define assert_close(actual, expected) g_assert_cmpfloat_with_epsilon(actual, expected, 1e-9)

static const struct process_info fine_timer = {.timer_step_ps = 500};
static const struct process_info coarse_timer = {.timer_step_ps = 10000};

static void add_cell(struct evidence *evidence, enum metric metric, uint64_t count, int latency_ns)
{
	evidence_add(evidence, &(struct db_cell){.metric = metric,
						 .count = count,
						 .sum = (int64_t)count * latency_ns * 1000});
}

static void add_timings(struct evidence *evidence, uint64_t count, int latency_ns)
{
	add_cell(evidence, METRIC_LATENCY + latency_bin(latency_ns * 1000L), count, latency_ns);
}

static void test_stall_fraction(void)
{
	/* The prior counts as two samples, so 98 timings give it a weight of 2%. */
	static const struct {
		uint64_t hit_count, slow_count;
		int slow_ns;
		double prior, expected;
	} cases[] = {
		{0, 0, 0, 0.3, 0.3},
		{98, 0, 0, 0, 0},
		{98, 0, 0, 1, 0.02},
		{0, 98, 100, 1, 1},
		{0, 98, 100, 0, 0.98},
		{0, 98, 20, 1, 1},
		/* 3.5 ns above a hit is 3/8 of the way from noise to stall. */
		{0, 98, 8, 0, 0.98 * 3 / 8},
		/* One outlier, as from an interrupt, has no effect. */
		{97, 1, 100000, 0, 0},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct evidence evidence = {};

		add_timings(&evidence, cases[i].hit_count, 2);
		add_timings(&evidence, cases[i].slow_count, cases[i].slow_ns);
		assert_close(evidence_stall_part(&evidence, NEAR_HIT_NS, cases[i].prior),
			     cases[i].expected);
	}
}

static void test_fine_timer_separates_all_levels(void)
{
	struct evidence evidence = {};
	double shares[LEVEL_COUNT];

	add_timings(&evidence, 10, 1);
	add_timings(&evidence, 20, 5);
	add_timings(&evidence, 30, 25);
	add_timings(&evidence, 40, 100);
	evidence_levels(&evidence, &fine_timer, shares);
	assert_close(shares[LEVEL_L1], 0.1);
	assert_close(shares[LEVEL_L2], 0.2);
	assert_close(shares[LEVEL_L3], 0.3);
	assert_close(shares[LEVEL_DRAM], 0.4);
	assert_close(evidence_latency_ns(&evidence, &fine_timer), 48.6);
}

static void test_coarse_timer_uses_the_mean(void)
{
	/* A timer with a step of 10 ns reads each of 100 loads as 0, 10, 20 or 100 ns. */
	static const struct {
		uint64_t counts[4];
		double near_share, l3_share, latency_ns;
	} cases[] = {
		/* A hit is reported as halfway between its mean timing and L1's 1.3 ns. */
		{{60, 40, 0, 0}, 1, 0, (4 + 1.3) / 2},
		{{0, 50, 50, 0}, 0, 1, 15},
		{{0, 100, 0, 0}, 0.5, 0.5, 10 - 0.5 * (6.5 - 1.3) / 2},
		{{30, 20, 0, 50}, 0.5, 0, 0.5 * (4 + 1.3) / 2 + 50},
		{{0, 0, 0, 100}, 0, 0, 100},
	};
	static const int timings_ns[] = {0, 10, 20, 100};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct evidence evidence = {};
		double shares[LEVEL_COUNT];

		for (size_t j = 0; j < G_N_ELEMENTS(timings_ns); j++)
			add_timings(&evidence, cases[i].counts[j], timings_ns[j]);
		evidence_levels(&evidence, &coarse_timer, shares);
		assert_close(shares[LEVEL_L1], cases[i].near_share);
		g_assert_true(isnan(shares[LEVEL_L2]));
		assert_close(shares[LEVEL_L3], cases[i].l3_share);
		assert_close(evidence_latency_ns(&evidence, &coarse_timer), cases[i].latency_ns);
	}
}

static void test_contention_from_reloads(void)
{
	static const struct {
		uint64_t hit_count, miss_count, uncontended_check_count;
		double expected;
	} cases[] = {
		{0, 7, 0, 0},
		{0, 8, 0, 1},
		{90, 10, 0, 0},
		{75, 25, 0, 0.5},
		{60, 40, 0, 1},
		/* Enough checks without another writer show that the misses were evictions. */
		{60, 40, 31, 1},
		{60, 40, 32, 0},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct evidence evidence = {};

		add_cell(&evidence, METRIC_LINE_KEPT, cases[i].hit_count, 2);
		add_cell(&evidence, METRIC_LINE_LOST, cases[i].miss_count, 80);
		evidence_add(&evidence,
			     &(struct db_cell){.metric = METRIC_SHARING_CHECK,
					       .detail = CHECK_NOT_SHARED,
					       .count = cases[i].uncontended_check_count});
		assert_close(evidence_contention(&evidence), cases[i].expected);
		assert_close(evidence_stall_part(&evidence, NEAR_HIT_NS, 0), cases[i].expected);
	}
}

static void assert_levels_sum_to_one(const struct evidence *evidence,
				     const struct process_info *info)
{
	double shares[LEVEL_COUNT], sum = 0;

	evidence_levels(evidence, info, shares);
	for (int level = 0; level < LEVEL_COUNT; level++) {
		g_assert_false(shares[level] < -1e-9);
		sum += isnan(shares[level]) ? 0 : shares[level];
	}
	assert_close(sum, 1);
}

static void test_stall_grows_with_misses(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int trial = 0; trial < 500; trial++) {
		int sample_count = g_rand_int_range(random, 1, 100);
		int hit_ns = g_rand_int_range(random, 0, 16);
		int miss_ns = g_rand_int_range(random, DRAM_FLOOR_NS, 1000);
		double prior = g_rand_double(random), previous_fraction = 0;

		for (int miss_count = 0; miss_count <= sample_count; miss_count++) {
			struct evidence evidence = {};

			add_timings(&evidence, (uint64_t)(sample_count - miss_count), hit_ns);
			add_timings(&evidence, (uint64_t)miss_count, miss_ns);

			double fraction = evidence_stall_part(&evidence, NEAR_HIT_NS, prior);
			g_assert_cmpfloat(fraction, >=, previous_fraction);
			g_assert_cmpfloat(fraction, <=, 1);
			previous_fraction = fraction;
			assert_levels_sum_to_one(&evidence, &fine_timer);
			assert_levels_sum_to_one(&evidence, &coarse_timer);
		}
	}
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	g_test_add_func("/stall/table", test_stall_fraction);
	g_test_add_func("/stall/fine-timer", test_fine_timer_separates_all_levels);
	g_test_add_func("/stall/coarse-timer", test_coarse_timer_uses_the_mean);
	g_test_add_func("/stall/contention", test_contention_from_reloads);
	g_test_add_func("/stall/monotonic", test_stall_grows_with_misses);
	return g_test_run();
}
