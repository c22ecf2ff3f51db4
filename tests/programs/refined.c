/* Hot functions with few calls, with very many, and behind a pointer. The argument scales the many.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define STEPS 20

static inline __attribute__((always_inline)) unsigned long churn(unsigned long state, long rounds)
{
	for (long i = 0; i < rounds; i++) {
		state = state * state + 3;
		__asm__ volatile("" : "+r"(state));
	}
	return state;
}

KEEP unsigned long coarse(unsigned long state)
{
	return churn(state, 2500000);
}

KEEP unsigned long pointed_to(unsigned long state)
{
	return churn(state + 1, 2500);
}

KEEP unsigned long tiny(unsigned long state)
{
	return churn(state + 2, 8);
}

static unsigned long (*volatile pointer)(unsigned long) = pointed_to;

KEEP unsigned long step(unsigned long state, long tiny_calls, long pointed_calls)
{
	for (long i = 0; i < tiny_calls; i++)
		state = tiny(state);
	for (long i = 0; i < pointed_calls; i++)
		state = pointer(state);
	return coarse(state) + 1;
}

/* With a third argument, the run fails if that file exists, and otherwise makes it. */
int main(int count, char **arguments)
{
	long tiny_calls = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
	unsigned long sum = 0;

	if (count > 2 && (access(arguments[2], F_OK) == 0 || !fopen(arguments[2], "w")))
		return 3;
#pragma omp parallel reduction(+ : sum)
	for (int i = 0; i < STEPS; i++)
		sum += step(sum, tiny_calls, 500);
	printf("%d %lu\n", getchar(), sum);
	return 0;
}
