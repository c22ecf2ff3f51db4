/* Variables whose names, types and hot fields are known. */
#include <omp.h>
#include <pthread.h>
#include <stddef.h>

#include "work.h"

struct motion {
	double speed;
	uint32_t heavy;
};

struct body {
	char tag;
	uint32_t light;
	double unused[12];
	struct motion motion;
};

#define BODIES (4 * BIG / sizeof(struct body))

/* A chain of indexes through one field. */
#define DEFINE_WALK(name, field)                                                 \
	KEEP void name(struct body *bodies, double seconds)                      \
	{                                                                        \
		uint64_t state = 1;                                              \
		uint32_t at = 0;                                                 \
		for (uint32_t i = 0; i < BODIES; i++)                            \
			bodies[i].field = i;                                     \
		for (uint32_t i = BODIES; i-- > 1;) {                            \
			uint32_t other = next_random(&state) % i;                \
			uint32_t kept = bodies[i].field;                         \
			bodies[i].field = bodies[other].field;                   \
			bodies[other].field = kept;                              \
		}                                                                \
		for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) \
			for (int i = 0; i < 50000; i++)                          \
				at = bodies[at].field;                           \
		sink = &bodies[at];                                              \
	}

DEFINE_WALK(walk_light, light)
DEFINE_WALK(walk_heavy, motion.heavy)

KEEP void walk_both(struct body *bodies)
{
	walk_light(bodies, BRIEF);
	walk_heavy(bodies, 3 * BRIEF);
	NO_TAIL_CALL;
}

KEEP void on_heap(void)
{
	struct body *swarm = malloc(BODIES * sizeof(*swarm));

	walk_both(swarm);
	free(swarm);
}

KEEP void *with_header(size_t bytes)
{
	char *block = malloc(bytes + 48);

	sink = block;
	return block + 48;
}

KEEP void behind_header(void)
{
	struct body *swarm = with_header(BODIES * sizeof(*swarm));

	walk_both(swarm);
	NO_TAIL_CALL;
}

KEEP void in_static(void)
{
	static struct body swarm[BODIES];

	walk_both(swarm);
	NO_TAIL_CALL;
}

/* Neither the code nor the text shows that it hands its block out. */
static struct {
	uintptr_t scrambled;
	void *newest;
} pool;

KEEP void *unscramble(void)
{
	return (void *)~pool.scrambled;
}

KEEP void *pool_take(size_t bytes)
{
	pool.newest = malloc(bytes);
	pool.scrambled = ~(uintptr_t)pool.newest;
	NO_TAIL_CALL;
	return unscramble();
}

KEEP void hidden_wrapper(void)
{
	double *left = pool_take(BIG);
	double *right = pool_take(2 * BIG);

	sink = left;
	sink = right;
}

static struct node *table;

KEEP void remember(void *memory)
{
	table = make_ring(memory, BIG);
}

KEEP void chase_table(void)
{
	uintptr_t at = 0;

	for (double end = cpu_seconds() + BRIEF; cpu_seconds() < end;) {
		for (int i = 0; i < 50000; i++)
			at = (uintptr_t)(table[at].next - table);
	}
	sink = (void *)at;
}

KEEP void only_a_pointer(void)
{
	remember(malloc(BIG));
	chase_table();
	NO_TAIL_CALL;
}

KEEP void in_frame(void)
{
	struct node first[BIG / 2 / sizeof(struct node)], second[BIG / 2 / sizeof(struct node)];

	wait_on(first, sizeof(first), BRIEF);
	wait_on(second, sizeof(second), 3 * BRIEF);
	NO_TAIL_CALL;
}

KEEP void of_variable_length(void)
{
	struct node scratch[BIG / sizeof(struct node) - strlen(program_arguments[1])];

	wait_on(scratch, sizeof(scratch), BRIEF);
	NO_TAIL_CALL;
}

static volatile uint64_t total;

KEEP void one_works(void)
{
#pragma omp parallel num_threads(2)
	for (double end = cpu_seconds() + BRIEF; !omp_get_thread_num() && cpu_seconds() < end;)
		for (int i = 0; i < 100000; i++)
			total++;
}

static pthread_spinlock_t lock;

static void *spin(void *unused)
{
	pthread_spin_lock(&lock);
	return unused;
}

KEEP void spin_lock(void)
{
	struct timespec used = {0};
	pthread_t thread;
	clockid_t clock;

	MUST(pthread_spin_init(&lock, 0) == 0 && pthread_spin_lock(&lock) == 0);
	MUST(pthread_create(&thread, NULL, spin, NULL) == 0);
	MUST(pthread_getcpuclockid(thread, &clock) == 0);
	while (clock_gettime(clock, &used) == 0 && !used.tv_sec && used.tv_nsec < BRIEF * 1e9)
		nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	pthread_spin_unlock(&lock);
	pthread_join(thread, NULL);
}

/* As rustc names its statics, in its older and its newer scheme. */
struct node older[BIG / sizeof(struct node)] __asm__("_ZN4demo5OLDER17h0123456789abcdefE");
struct node newer[BIG / sizeof(struct node)] __asm__("_RNvCs1234_4demo5NEWER");

KEEP void mangled(void)
{
	wait_on(older, BIG, BRIEF / 2);
	wait_on(newer, BIG, BRIEF / 2);
}

SCENARIO_MAIN(SCENARIO(on_heap), SCENARIO(behind_header), SCENARIO(in_static),
	      SCENARIO(hidden_wrapper), SCENARIO(only_a_pointer), SCENARIO(in_frame),
	      SCENARIO(of_variable_length), SCENARIO(one_works), SCENARIO(spin_lock),
	      SCENARIO(mangled))
