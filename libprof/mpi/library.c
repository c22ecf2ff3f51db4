#include "libprof/mpi/library.h"

#include <string.h>

#include "libprof/support/intern.h"

struct known_library {
	struct interned entry;
	struct mpi_library library;
};

struct open_mpi_status {
	int source, tag, error, is_cancelled;
	size_t bytes;
};

struct mpich_status {
	uint32_t low_bytes, high_bytes_and_cancelled;
	int source, tag, error;
};

static_assert(sizeof(struct open_mpi_status) <= STATUS_MAX_SIZE, "a status must fit");
static_assert(sizeof(struct mpich_status) <= STATUS_MAX_SIZE, "a status must fit");

DEFINE_INTERN_TABLE(libraries, struct known_library, 16, 1024, "MPI libraries");

static struct envelope read_open_mpi_status(const void *memory)
{
	const struct open_mpi_status *status = memory;

	return (struct envelope){status->source, status->tag, status->bytes, status->is_cancelled};
}

static struct envelope read_mpich_status(const void *memory)
{
	const struct mpich_status *status = memory;
	uint64_t high = status->high_bytes_and_cancelled;

	return (struct envelope){status->source, status->tag, high >> 1 << 32 | status->low_bytes,
				 high & 1};
}

static const struct mpi_library open_mpi = {
	.handle_size = sizeof(void *),
	.status_size = sizeof(struct open_mpi_status),
	.in_place = 1,
	.status_ignore = 0,
	.proc_null = -2,
	.root = -4,
	.cartesian = 1,
	.graph = 2,
	.read_status = read_open_mpi_status,
};

static const struct mpi_library mpich = {
	.handle_size = sizeof(int),
	.status_size = sizeof(struct mpich_status),
	.world = 0x44000000,
	.no_op = 0x5800000e,
	.in_place = UINTPTR_MAX,
	.status_ignore = 1,
	.proc_null = -1,
	.root = -3,
	.cartesian = 2,
	.graph = 1,
	.read_status = read_mpich_status,
};

static bool is_any([[maybe_unused]] const struct image *image, [[maybe_unused]] void *unused)
{
	return true;
}

/* A program that names a library's variable has the copy that is in use. */
static uintptr_t variable_of(const struct image *image, const char *name)
{
	struct image program;
	void *copy =
		image_find(is_any, nullptr, &program) ? image_function(&program, name) : nullptr;

	return (uintptr_t)(copy ? copy : image_function(image, name));
}

static bool defines_open_mpi_handles(const struct image *image, [[maybe_unused]] void *unused)
{
	return image_function(image, "ompi_mpi_comm_world");
}

static bool is_open_mpi_init(const char *name)
{
	return strcmp(name, "ompi_mpi_init") == 0;
}

static bool is_any_import([[maybe_unused]] const struct image *image,
			  [[maybe_unused]] const struct import *import,
			  [[maybe_unused]] void *unused)
{
	return true;
}

/* From Open MPI 6 on, libmpi imports the implementation and its handles from libopen_mpi. */
static bool find_open_mpi_backend(const struct image *image, struct image *backend)
{
	*backend = *image;
	return defines_open_mpi_handles(image, nullptr) ||
	       (image_find_import(image, is_open_mpi_init, is_any_import, nullptr) &&
		image_find(defines_open_mpi_handles, nullptr, backend));
}

static bool find_family(const struct image *image, struct mpi_library *library)
{
	struct image backend;

	/* MPI 5's common ABI has other constants, in a library of either family. */
	if (strstr(image->path, "libmpi_abi"))
		return false;
	if (find_open_mpi_backend(image, &backend)) {
		*library = open_mpi;
		library->world = variable_of(&backend, "ompi_mpi_comm_world");
		library->no_op = variable_of(&backend, "ompi_mpi_op_no_op");
		return true;
	}
	*library = mpich;
	return image_function(image, "MPIR_Dup_fn");
}

static bool find_queries(const struct image *image, struct mpi_library *library)
{
#define FIND_QUERY(name) &&(library->name = (mpi_query *)image_function(image, "PMPI_" #name))
	return true MPI_QUERIES(FIND_QUERY);
}

const struct mpi_library *mpi_library_of(const struct image *image)
{
	struct known_library *known = intern_find(&libraries, image->start, image->end);
	struct mpi_library library;

	if (known)
		return &known->library;
	if (!find_family(image, &library) || !find_queries(image, &library))
		return nullptr;
	known = intern_reserve(&libraries, image->start, image->end);
	if (!known)
		return nullptr;
	library.start = image->start;
	library.end = image->end;
	known->library = library;
	known = intern_publish(&libraries, &known->entry);
	return &known->library;
}

static uintptr_t group_by(const struct mpi_library *library, mpi_query *query,
			  uintptr_t communicator)
{
	uintptr_t group = 0;

	query(communicator, &group);
	return handle_in_word(library, group);
}

uintptr_t peers_open(const struct mpi_library *library, uintptr_t communicator)
{
	if (handle_in_word(library, communicator) == library->world)
		return 0;
	return group_by(library,
			mpi_ask(library->Comm_test_inter, communicator) ? library->Comm_remote_group
									: library->Comm_group,
			communicator);
}

void peers_close(const struct mpi_library *library, uintptr_t peers)
{
	if (peers)
		library->Group_free((uintptr_t)&peers);
}

int peers_world_rank(const struct mpi_library *library, uintptr_t peers, int rank)
{
	int has_world = 0, world_rank = -1;

	if (!peers || rank < 0)
		return rank;
	/* A program that only opens sessions has none. */
	library->Initialized((uintptr_t)&has_world);
	if (has_world) {
		uintptr_t world = group_by(library, library->Comm_group, library->world);

		library->Group_translate_ranks(peers, 1, &rank, world, &world_rank);
		peers_close(library, world);
	}
	return world_rank;
}
