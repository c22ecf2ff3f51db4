/* How a test program tells the stand-in kernel which accesses its hardware would see. */
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define MAX_ACCESSES 8
#define DRAM_CYCLES 400

enum access_kind {
	LOAD_FROM_L1,
	LOAD_FROM_DRAM,
	LOAD_MODIFIED,
	STORE_MISS,
	NO_MEMORY,
	SLOW_LOAD_FROM_L2, /* with the latency of DRAM */
	LOAD_WITH_TLB_MISS, /* that hits L1 */
};

struct access {
	enum access_kind kind;
	uint64_t ip, start;
	double per_second; /* of which one in a period is sampled */
	unsigned burst; /* samples to send at once */
	uint64_t size; /* 0 while the entry is unused */
};

struct script {
	struct access accesses[MAX_ACCESSES];
};

static inline struct script *open_script(void)
{
	int fd = open("accesses", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	MUST(ftruncate(fd, sizeof(struct script)) == 0);

	struct script *script =
		mmap(NULL, sizeof(*script), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(script != MAP_FAILED && close(fd) == 0);
	return script;
}
