#include "../keep.h"
#include "library.h"

int lookup[4096];
static int histogram[4096];
static _Thread_local int tally[1024];

void memoize(void)
{
	static int cache[4096];

	CHASE(cache); // static: memoize::cache as int[]
}

void on_stack(void)
{
	int window[4096] = {0};
	int kernel[2048] = {0};

	CHASE(window); // stack: window as int[]
	CHASE(kernel); // stack: kernel as int[]
}

void static_idioms(void)
{
	CHASE(lookup); // static: lookup as int[]
	CHASE(histogram); // static: histogram as int[]
	CHASE(tally); // tls: tally as int[]
	memoize();
	on_stack();
}
