#include "attrib/known_functions.h"

#include <glib.h>

#include "common/patterns.h"

bool function_never_returns(const char *name)
{
	return MATCHES(name, "abort", "exit", "_exit", "_Exit", "err", "errx", "*longjmp*",
		       "__assert_fail", "__stack_chk_fail", "__cxa_*throw*", "_Unwind_Resume",
		       "std::__throw_*", "std::terminate", "__clang_call_terminate",
		       "_gfortran_runtime_error*", "_gfortran_os_error*", "_gfortran_*stop_*");
}

bool function_returns_its_target(const char *name)
{
	return MATCHES(name, "memset", "memcpy", "memmove", "strcpy", "strncpy", "__memset_chk",
		       "__memcpy_chk", "__memmove_chk");
}

bool function_frees(const char *name)
{
	return MATCHES(name, "free", "munmap", "operator delete*");
}

bool function_is_of_allocator(const char *name)
{
	/* Most names are ruled out quickly, since this is asked of every address. */
	return (strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign") ||
		g_str_has_prefix(name, "operator ")) &&
	       MATCHES(name, "*malloc", "*calloc", "*realloc", "*aligned_alloc", "*memalign",
		       "free", "cfree", "*__libc_free", "_int_free*", "operator new*",
		       "operator delete*", "*allocator<*>::*allocate");
}

int function_allocates_into(const char *name)
{
	if (MATCHES(name, "*posix_memalign", "getline", "getdelim", "*asprintf*"))
		return 0;
	return MATCHES(name, "*MPI_Alloc_mem") ? 2 : -1;
}

bool function_returns_block(const char *name)
{
	return function_allocates_into(name) < 0 &&
	       MATCHES(name, "*alloc", "*alloc_*", "*allocarray", "*memalign", "operator new*",
		       "*strdup", "*strndup", "mmap", "mmap64", "mremap", "shmat", "sbrk");
}
