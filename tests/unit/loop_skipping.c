/* Run-ahead's skipping of iterations, on synthetic loops whose state is known in closed form. */
#include <glib.h>

#include "libprof/sources/loops.h"

#define BASE_ADDRESS 0x7f0000000000UL
#define SPILL_ADDRESS 0x7ffc00000000UL
#define MAX_INTERPRETED_ITERATIONS 64

enum {
	COUNTER,
	POINTER,
	RANDOM_VALUE,
	MASKED_INDEX
};

struct synthetic_loop {
	uint64_t trip_count; /* NO_BOUND if no condition approaches its limit */
	uint32_t body_length;
	uint64_t target_distance;
	int64_t stride;
	uint8_t pointer_depth;
};

struct simulation {
	struct loops loops;
	struct machine machine;
	struct shadow shadow;
	uint64_t interpreted_count, skipped_count; /* of iterations */
};

static void execute_body(struct simulation *simulation, const struct synthetic_loop *loop)
{
	struct value *registers = simulation->machine.registers, spilled = value_known(0);

	registers[COUNTER].bits++;
	registers[POINTER].bits += (uint64_t)loop->stride;
	registers[RANDOM_VALUE].bits = registers[RANDOM_VALUE].bits * 6364136223846793005UL + 1;
	registers[MASKED_INDEX].bits = (registers[MASKED_INDEX].bits + 77) % 256;
	shadow_load(&simulation->shadow, SPILL_ADDRESS, 8, &spilled);
	spilled.bits += 3;
	shadow_store(&simulation->shadow, SPILL_ADDRESS, 8, spilled);
}

/* Runs `loop` until it exits, reaches its target distance, or has used up its iterations. */
static struct simulation *simulate_loop(const struct synthetic_loop *loop)
{
	static const struct instruction back_edge;
	struct simulation *simulation = g_new0(struct simulation, 1);
	struct value *registers = simulation->machine.registers;
	struct loop_pass pass = {
		.back_edge = &back_edge, .taken = true, .wanted_distance = loop->target_distance};

	registers[COUNTER] = registers[RANDOM_VALUE] = registers[MASKED_INDEX] = value_known(0);
	registers[MASKED_INDEX].wrap = 8;
	registers[POINTER] = value_known(BASE_ADDRESS);
	registers[POINTER].depth = loop->pointer_depth;
	while (pass.taken && pass.distance + loop->body_length <= loop->target_distance &&
	       simulation->interpreted_count < MAX_INTERPRETED_ITERATIONS) {
		uint32_t previous_step = pass.step;

		execute_body(simulation, loop);
		simulation->interpreted_count++;
		pass.step += loop->body_length;
		pass.distance += loop->body_length;
		pass.taken = registers[COUNTER].bits < loop->trip_count;
		if (loop->trip_count != NO_BOUND)
			loops_note_condition(&simulation->loops,
					     (int64_t)(registers[COUNTER].bits - loop->trip_count),
					     1, pass.step, previous_step);

		uint64_t skipped = loops_pass(&simulation->loops, &pass, &simulation->machine,
					      &simulation->shadow);
		g_assert_cmpuint(skipped % loop->body_length, ==, 0);
		simulation->skipped_count += skipped / loop->body_length;
		pass.distance += skipped;
	}
	return simulation;
}

static void test_known_loops(void)
{
	static const struct {
		struct synthetic_loop loop;
		uint64_t interpreted_count, skipped_count;
	} cases[] = {
		/* Four iterations are observed, and the last two are interpreted. */
		{{1000, 10, 1000000, 8, 0}, 6, 994},
		{{6, 10, 1000000, 8, 0}, 6, 0},
		{{7, 10, 1000000, 8, 0}, 6, 1},
		/* A long body is observed three times. */
		{{1000, 200, 1000000, 8, 0}, 5, 995},
		/* The skip ends at the first iteration past the target distance. */
		{{1000000, 10, 5000, -64, 0}, 4, 497},
		/* With no bound, only a list traversal is skipped. */
		{{NO_BOUND, 10, 5000, 32, 0}, MAX_INTERPRETED_ITERATIONS, 0},
		{{NO_BOUND, 10, 5000, 32, 1}, 4, 497},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree struct simulation *simulation = simulate_loop(&cases[i].loop);

		g_assert_cmpuint(simulation->interpreted_count, ==, cases[i].interpreted_count);
		g_assert_cmpuint(simulation->skipped_count, ==, cases[i].skipped_count);
	}
}

static void test_skipping_equals_execution(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int trial = 0; trial < 5000; trial++) {
		struct synthetic_loop loop = {
			.trip_count = (uint64_t)g_rand_int_range(random, 1, 3000),
			.body_length = (uint32_t)g_rand_int_range(random, 2, 300),
			.target_distance = (uint64_t)g_rand_int_range(random, 300, 200000),
			.stride = g_rand_int_range(random, -5000, 5000),
		};
		g_autofree struct simulation *simulation = simulate_loop(&loop);
		const struct value *registers = simulation->machine.registers;
		uint64_t iterations = simulation->interpreted_count + simulation->skipped_count;

		g_assert_cmpuint(iterations, <=, loop.trip_count);
		g_assert_cmpuint(iterations, >=,
				 MIN(loop.trip_count, loop.target_distance / loop.body_length));
		g_assert_cmpuint(registers[COUNTER].bits, ==, iterations);
		g_assert_cmpuint(registers[POINTER].bits, ==,
				 BASE_ADDRESS + iterations * (uint64_t)loop.stride);
		g_assert_cmpuint(registers[MASKED_INDEX].bits, ==, iterations * 77 % 256);
		g_assert_cmpuint(simulation->shadow.values[0].bits, ==, iterations * 3);
		g_assert_cmpint(registers[COUNTER].far, ==, simulation->skipped_count > 0);
		g_assert_false(registers[RANDOM_VALUE].far);
	}
}

static void test_bound_ignores_inner_and_diverging_conditions(void)
{
	struct loops loops = {};

	/* The iteration began at step 100. */
	loops_note_condition(&loops, -8, 4, 120, 110);
	loops_note_condition(&loops, 40, 4, 130, 90);
	g_assert_cmpuint(loops_iterations_left(&loops, 100), ==, NO_BOUND);
	loops_note_condition(&loops, 800, -8, 140, 95);
	loops_note_condition(&loops, -300, 2, 150, 100);
	g_assert_cmpuint(loops_iterations_left(&loops, 100), ==, 100);
}

int main(int count, char **arguments)
{
	g_test_init(&count, &arguments, nullptr);
	g_test_add_func("/loop-skipping/table", test_known_loops);
	g_test_add_func("/loop-skipping/equals-execution", test_skipping_equals_execution);
	g_test_add_func("/loop-skipping/bound", test_bound_ignores_inner_and_diverging_conditions);
	return g_test_run();
}
