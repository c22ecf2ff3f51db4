#include "attrib/system_code.h"

#include "common/patterns.h"

bool is_thread_runtime(const char *module_path, const char *function)
{
	return is_openmp_library(module_path) ||
	       MATCHES(function, "GOMP_*", "gomp_*", "__kmp*", "*pthread_spin_*lock",
		       "*pthread_mutex_*lock*", "*pthread_rwlock_*lock*", "*pthread_barrier_wait",
		       "*pthread_cond_*wait*", "__*lll_lock_*", "*sched_yield");
}

bool is_system_source(const char *path)
{
	return MATCHES(path, "/usr/include/*", "*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*",
		       "/rustc/*", "/rust/deps/*", "/usr/src/rustc*", "*/memwhere.h",
		       "*/memwhere.f90");
}

bool is_users_code(const struct db_address *address, const struct position *position)
{
	return address->module && !address->module->is_system &&
	       (position->line || !address->module->is_python_package) &&
	       !is_system_source(position->file) && !is_standard_name(position->function) &&
	       strcmp(position->function, "_start") != 0;
}
