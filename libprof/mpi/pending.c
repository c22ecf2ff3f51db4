#include "libprof/mpi/pending.h"

#include "libprof/support/intern.h"

/* The low bit of a version. */
#define LIVE 1

/* MPI keeps few handles and uses them again, so the table need never shrink. */
struct pending {
	struct interned entry;
	_Atomic uint64_t version;
	uint32_t epoch;
	struct transfer transfer;
};

DEFINE_INTERN_TABLE(handles, struct pending, 64 * 1024, 4096 * 1024, "MPI requests");
static _Atomic uint32_t epoch;

void pending_put(enum handle_kind kind, uintptr_t handle, const struct transfer *transfer)
{
	struct pending *pending = intern(&handles, handle, kind);

	if (!pending)
		return;
	pending->transfer = *transfer;
	pending->epoch = epoch;
	atomic_store_explicit(&pending->version, (pending->version | LIVE) + 2,
			      memory_order_release);
}

void pending_get(enum handle_kind kind, uintptr_t handle, struct pending_copy *copy)
{
	struct pending *pending = intern_find(&handles, handle, kind);
	uint64_t version = pending ? pending->version : 0;

	if (version & LIVE && (pending->epoch == epoch || pending->transfer.is_persistent))
		*copy = (struct pending_copy){pending, handle, version, pending->transfer};
	else
		copy->pending = nullptr;
}

void pending_retire(struct pending_copy *copy)
{
	atomic_compare_exchange_strong(&copy->pending->version, &copy->version,
				       copy->version - LIVE);
	copy->pending = nullptr;
}

void pending_expire(void)
{
	epoch++;
}
