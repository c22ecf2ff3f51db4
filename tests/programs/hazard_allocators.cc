/* Every way to get memory, for use with each allocator. */
#include <cerrno>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "work.h"

namespace
{
constexpr size_t SIZE = 1 << 20;
constexpr int READ_WRITE = PROT_READ | PROT_WRITE;
constexpr int ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS;

/* Long enough for several samples even from a timer that ticks at 100 Hz. */
KEEP void *use(void *block, size_t alignment = 16)
{
	MUST(block && block != MAP_FAILED && (uintptr_t)block % alignment == 0);
	wait_on(block, SIZE, 0.04);
	return block;
}

KEEP void c_functions()
{
	void *block = nullptr;

	free(use(malloc(SIZE))); /* @malloc */
	free(use(calloc(SIZE, 1))); /* @calloc */
	sink = malloc(8);
	free(use(realloc(sink, SIZE))); /* @realloc */
	free(use(reallocarray(nullptr, SIZE, 1))); /* @reallocarray */
	free(use(aligned_alloc(256, SIZE), 256)); /* @aligned_alloc */
	free(use(memalign(256, SIZE), 256)); /* @memalign */
	MUST(posix_memalign(&block, 256, SIZE) == 0); /* @posix_memalign */
	free(use(block, 256));
	free(use(valloc(SIZE), 4096)); /* @valloc */
	/* Not freed, since jemalloc leaves this one to the C library. */
	use(pvalloc(SIZE), 4096); /* @pvalloc */
}

KEEP void operators()
{
	using std::nothrow;

	operator delete(use(operator new(SIZE))); /* @new */
	operator delete[](use(operator new[](SIZE))); /* @array */
	operator delete(use(operator new(SIZE, nothrow)), nothrow); /* @nothrow */
	operator delete[](use(operator new[](SIZE, nothrow)), nothrow); /* @array_nothrow */
#ifdef __cpp_aligned_new
	constexpr std::align_val_t WIDE{256};

	operator delete(use(operator new(SIZE, WIDE), 256), WIDE); /* @aligned */
	operator delete[](use(operator new[](SIZE, WIDE), 256), WIDE); /* @array_aligned */
	sink = operator new(SIZE, WIDE, nothrow); /* @aligned_nothrow */
	operator delete(use(sink, 256), WIDE, nothrow);
	sink = operator new[](SIZE, WIDE, nothrow); /* @array_aligned_nothrow */
	operator delete[](use(sink, 256), WIDE, nothrow);
#endif
}

/* The peak is one block only if the profiler sees the release. */
KEEP void deletes()
{
	for (volatile int i = 0; i < 4; i = i + 1) {
		struct Block {
			char bytes[SIZE];
		} *block = new Block; /* @deleted */

		use(block);
		delete block;
	}
}

int handler_calls;

KEEP void failures()
{
	volatile size_t huge = SIZE_MAX / 2;
	void *block = nullptr;

	sink = malloc(huge);
	printf("%d %d\n", !sink, errno);
	sink = calloc(huge, huge);
	printf("%d\n", !sink);
	sink = reallocarray(nullptr, huge, huge);
	printf("%d %d\n", !sink, errno);
	printf("%d\n", posix_memalign(&block, 3, 8));
	sink = operator new(huge, std::nothrow);
	printf("%d\n", !sink);
	std::set_new_handler([] {
		if (++handler_calls == 3)
			throw std::bad_alloc();
	});
	try {
		sink = operator new(huge);
	} catch (const std::bad_alloc &) {
		printf("thrown after %d calls\n", handler_calls);
	}
	/* A wrapper that the exception has passed through must still work. */
	wait_on(malloc(BIG), BIG, 0.1); /* @after_failures */
}

KEEP void threads()
{
	std::vector<std::thread> all(3);
	std::vector<std::vector<std::string>> kept(all.size());

	for (size_t i = 0; i < all.size(); i++) {
		all[i] = std::thread([&strings = kept[i]] {
			uint64_t state = 1;

			strings.resize(1000);
			for (int round = 0; round < 100000; round++)
				strings[next_random(&state) % 1000] =
					std::string(next_random(&state) % 3000, 'x');
		});
	}
	for (auto &thread : all)
		thread.join();
	/* Each allocator has its own size classes, so this shows which one is in use. */
	sink = malloc(1100);
	printf("%zu\n", malloc_usable_size(sink));
	wait_on(malloc(BIG), BIG, 0.1); /* @after_threads */
}

KEEP void mappings()
{
	void *small = mmap(nullptr, 4096, READ_WRITE, ANONYMOUS, -1, 0); /* @mremap */
	munmap(use(mremap(small, 4096, SIZE, MREMAP_MAYMOVE)), SIZE);

	void *whole = mmap(nullptr, 3 * SIZE, READ_WRITE, ANONYMOUS, -1, 0); /* @partial */
	MUST(munmap((char *)whole + SIZE, SIZE) == 0);
	use((char *)whole + 2 * SIZE);

	int segment = shmget(IPC_PRIVATE, SIZE, 0600);
	void *attached = shmat(segment, nullptr, 0); /* @shmat */
	shmctl(segment, IPC_RMID, nullptr);
	MUST(shmdt(use(attached)) == 0);

	std::string name = "/hazard-" + std::to_string(getpid());
	int fd = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
	MUST(fd >= 0 && shm_unlink(name.c_str()) == 0 && ftruncate(fd, SIZE) == 0);
	use(mmap(nullptr, SIZE, READ_WRITE, MAP_SHARED, fd, 0));

	use(sbrk(SIZE), 8); /* @sbrk */
}

KEEP void unseen_free()
{
	auto release = (void (*)(void *))dlsym(RTLD_DEFAULT, "__libc_free");

	mallopt(M_MMAP_THRESHOLD, SIZE);
	sink = malloc(BIG);

	void *first = sink;
	release(first);
	sink = malloc(BIG); /* @after_free */
	MUST(sink == first);
	wait_on(sink, BIG, 0.15);
}

KEEP void unseen_unmapping()
{
	void *first = mmap(nullptr, BIG, READ_WRITE, ANONYMOUS, -1, 0);

	MUST(syscall(SYS_munmap, first, BIG) == 0);
	sink = mmap(first, BIG, READ_WRITE, ANONYMOUS, -1, 0); /* @after_unmapping */
	MUST(sink == first);
	wait_on(sink, BIG, 0.15);
}

/* A block that the profiler still believes in lies over a new mapping. */
KEEP void mapping_after_unseen_free()
{
	auto release = (void (*)(void *))dlsym(RTLD_DEFAULT, "__libc_free");

	mallopt(M_MMAP_THRESHOLD, SIZE);
	sink = malloc(BIG);

	void *place = (void *)((uintptr_t)sink & ~4095UL);
	release(sink);
	sink = mmap(place, BIG, READ_WRITE, ANONYMOUS, -1, 0); /* @over_block */
	MUST(sink == place);
	wait_on(sink, BIG, 0.15);
}
} // namespace

SCENARIO_MAIN(SCENARIO(c_functions), SCENARIO(operators), SCENARIO(deletes), SCENARIO(failures),
	      SCENARIO(threads), SCENARIO(mappings), SCENARIO(unseen_free),
	      SCENARIO(unseen_unmapping), SCENARIO(mapping_after_unseen_free))
