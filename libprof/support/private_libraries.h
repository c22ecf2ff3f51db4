/*
 * libunwind, Zydis and zlib live in a link namespace of their own. There they displace none of
 * the program's libraries, and libunwind's _Unwind_* symbols cannot catch the program's throws.
 * This module defines the functions that the runtime calls, each passing on to the private copy.
 */
#pragma once

#include <dlfcn.h>
#include <stdint.h>

/* Context: start-up. Until it has succeeded, none of those functions may be called. */
bool private_libraries_load(void);

/* Whether `address` lies in one of them. Context: async-signal-safe. */
bool private_libraries_hold(uintptr_t address);

/* Those that only this processor needs. In libprof/arch/. */
bool processor_libraries_load(Lmid_t namespace);
