#include "libprof/sources/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "libprof/support/sys.h"

bool ring_map(struct ring *ring, int fd, size_t data_pages)
{
	for (;; data_pages /= 2) {
		long start = sys(mmap, 0, (1 + data_pages) * PAGE_BYTES, PROT_READ | PROT_WRITE,
				 MAP_SHARED, fd, 0);

		if (!sys_failed(start)) {
			*ring = (struct ring){(void *)start, data_pages * PAGE_BYTES};
			return true;
		}
		if (start != -EPERM || data_pages <= 1)
			return false;
	}
}

void ring_unmap(struct ring *ring)
{
	/* Its thread may be ending while another stops the runtime. */
	void *control = __atomic_exchange_n(&ring->control, nullptr, __ATOMIC_RELAXED);

	if (control)
		sys(munmap, control, PAGE_BYTES + ring->data_size);
}

bool ring_signal(int fd, int signal, int thread_id)
{
	struct f_owner_ex owner = {F_OWNER_TID, thread_id};

	return sys(fcntl, fd, F_SETOWN_EX, &owner) == 0 && sys(fcntl, fd, F_SETSIG, signal) == 0 &&
	       sys(fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

static uint64_t bytes_waiting(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) -
	       ring->control->data_tail;
}

bool ring_is_empty(const struct ring *ring)
{
	return !ring->control || !bytes_waiting(ring);
}

bool ring_is_full(const struct ring *ring)
{
	return bytes_waiting(ring) + RING_RECORD_SIZE > ring->data_size;
}

static void copy_out(const struct ring *ring, void *to, size_t size)
{
	const uint8_t *data = (const uint8_t *)ring->control + PAGE_BYTES;
	size_t start = ring->control->data_tail & (ring->data_size - 1);
	size_t before_end = MIN(size, ring->data_size - start);

	memcpy(to, data + start, before_end);
	memcpy((uint8_t *)to + before_end, data, size - before_end);
}

bool ring_take(struct ring *ring, uint8_t copy[RING_RECORD_SIZE], struct perf_record *record)
{
	while (!ring_is_empty(ring)) {
		uint64_t waiting = bytes_waiting(ring);
		struct perf_event_header header;

		copy_out(ring, &header, sizeof(header));

		size_t size = header.size < sizeof(header) ? waiting : MIN(header.size, waiting);
		if (size <= RING_RECORD_SIZE)
			copy_out(ring, copy, size);
		__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + size,
				 __ATOMIC_RELEASE);
		if (size <= RING_RECORD_SIZE &&
		    perf_record_take(&(struct byte_cursor){copy, copy + size, false}, record))
			return true;
	}
	return false;
}
