#include "../keep.h"
#include "domain.h"

namespace physics
{
int lookup[4096];
}

struct Registry {
	static int slots[4096];
};

int Registry::slots[4096];
thread_local int tally[1024];

void memoize()
{
	static int cache[4096];

	CHASE(cache); // static: memoize::cache as int[]
}

void on_stack()
{
	int window[4096] = {};

	CHASE(window); // stack: window as int[]
}

void static_idioms()
{
	CHASE(physics::lookup); // static: physics::lookup as int[]
	CHASE(Registry::slots); // static: Registry::slots as int[]
	CHASE(tally); // tls: tally as int[]
	memoize();
	on_stack();
}
