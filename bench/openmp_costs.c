/*
 * Nanoseconds for each OpenMP construct, with nothing to do inside. Compare the runs:
 *
 *   cc -O2 -fopenmp bench/openmp_costs.c -o openmp_costs
 *   ./openmp_costs; memwhere run -q ./openmp_costs; memwhere run -q --openmp ./openmp_costs
 */
#include <stdio.h>
#include <time.h>

#define ROUNDS 7
#define REPEATS 100000

static volatile int sink;

static void region(void)
{
	for (int i = 0; i < REPEATS; i++) {
#pragma omp parallel
		(void)sink;
	}
}

static void barrier(void)
{
#pragma omp parallel
	for (int i = 0; i < REPEATS; i++) {
#pragma omp barrier
	}
}

static void critical(void)
{
	for (int i = 0; i < REPEATS; i++) {
#pragma omp critical
		sink = i;
	}
}

static void task(void)
{
#pragma omp parallel num_threads(1)
	for (int i = 0; i < REPEATS; i++) {
#pragma omp task
		sink = i;
	}
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, void (*construct)(void))
{
	double least = 0;

	for (int round = 0; round < ROUNDS; round++) {
		double start = now_ns();

		construct();

		double ns = (now_ns() - start) / REPEATS;
		if (!round || ns < least)
			least = ns;
	}
	printf("%-10s%8.1f ns\n", name, least);
}

int main(void)
{
	measure("region", region);
	measure("barrier", barrier);
	measure("critical", critical);
	measure("task", task);
	return 0;
}
