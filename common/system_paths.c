#include "common/system_paths.h"

#include <string.h>

#include "common/patterns.h"

/* On a cluster, compilers and MPI live anywhere, so their libraries go by name. */
bool is_openmp_library(const char *path)
{
	return MATCHES(path, "*/libgomp*.so*", "*/libomp.so*", "*/libomp-*.so*", "*/libiomp5.so*");
}

bool is_message_runtime(const char *path)
{
	return MATCHES(path, "*/libmpi*.so*", "*/libopen_mpi.so*", "*/libopen-pal.so*",
		       "*/libopen-rte.so*", "*/libpmix.so*", "*/libucm.so*", "*/libucp.so*",
		       "*/libucs.so*", "*/libuct.so*", "*/libfabric.so*", "*/mca_*.so");
}

bool is_system_runtime(const char *path)
{
	return is_openmp_library(path) || is_message_runtime(path) ||
	       MATCHES(path, "linux-vdso.so*", "[*]", "*/ld-linux*", "*/libc.so*", "*/libm.so*",
		       "*/libpthread.so*", "*/libstdc++.so*", "*/libc++*.so*", "*/libgcc_s.so*",
		       "*/libgfortran.so*", "*/libifcore*.so*", "*/libmemwhere-*.so",
		       "*/lib*malloc*.so*");
}

static bool is_python_interpreter(const char *path)
{
	const char *slash = strrchr(path, '/');

	return MATCHES(slash ? slash + 1 : path, "python", "python2", "python3", "python2.*",
		       "python3.*", "libpython2*.so*", "libpython3*.so*");
}

bool is_python_package(const char *path)
{
	return MATCHES(path, "*/site-packages/*.so*", "*/dist-packages/*.so*",
		       "*/lib-dynload/*.so");
}

bool is_system_library(const char *path)
{
	/* With its debug information, numpy would give all arrays the name of one C variable. */
	return MATCHES(path, "/usr/lib*.so*", "/lib*.so*", "*-packages/numpy/*.so",
		       "*/lib-dynload/*.so") ||
	       is_system_runtime(path) || is_python_interpreter(path);
}

bool is_system_binary(const char *path)
{
	return MATCHES(path, "/usr/bin/*", "/usr/sbin/*", "/usr/lib*", "/bin/*", "/sbin/*",
		       "*/libmemwhere.so", "*/mpirun", "*/mpirun.*", "*/mpiexec", "*/mpiexec.*",
		       "*/orted", "*/orterun", "*/prte", "*/prted", "*/prterun", "*/hydra_*proxy",
		       "*/srun", "*/memwhere", "*/memwhere-mpi", "*/libquadmath.so*",
		       "*/libatomic.so*", "*/libmvec.so*", "*/libhwloc.so*") ||
	       is_system_library(path);
}
