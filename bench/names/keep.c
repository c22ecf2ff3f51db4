#include "keep.h"

__attribute__((noinline)) void keep(void *block)
{
	__asm__ volatile("" : : "r"(block) : "memory");
}
