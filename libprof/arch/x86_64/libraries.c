#include "config.h"

#include <Zydis/Zydis.h>

#include "libprof/arch/x86_64/remote_unwinding.h"
#include "libprof/support/forwarding.h"
#include "libprof/support/private_libraries.h"

/* clang-format off */
#define UNWIND_FUNCTIONS(X) \
	X(unw_addr_space_t, unw_create_addr_space, (unw_accessors_t *a, int b), (a, b)) \
	X(int, unw_init_remote, (unw_cursor_t *a, unw_addr_space_t b, void *c), (a, b, c)) \
	X(int, unw_step, (unw_cursor_t *a), (a)) \
	X(int, unw_get_reg, (unw_cursor_t *a, int b, unw_word_t *c), (a, b, c)) \
	X(int, dwarf_search_unwind_table, \
	  (unw_addr_space_t a, unw_word_t b, unw_dyn_info_t *c, unw_proc_info_t *d, int e, void *f), \
	  (a, b, c, d, e, f))

#define ZYDIS_FUNCTIONS(X) \
	X(ZyanStatus, ZydisDecoderInit, (ZydisDecoder *a, ZydisMachineMode b, ZydisStackWidth c), \
	  (a, b, c)) \
	X(ZyanStatus, ZydisDecoderDecodeInstruction, \
	  (const ZydisDecoder *a, ZydisDecoderContext *b, const void *c, ZyanUSize d, \
	   ZydisDecodedInstruction *e), (a, b, c, d, e)) \
	X(ZyanStatus, ZydisDecoderDecodeFull, \
	  (const ZydisDecoder *a, const void *b, ZyanUSize c, ZydisDecodedInstruction *d, \
	   ZydisDecodedOperand e[ZYDIS_MAX_OPERAND_COUNT]), (a, b, c, d, e))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
UNWIND_FUNCTIONS(FORWARD)
ZYDIS_FUNCTIONS(FORWARD)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* clang-format on */

bool processor_libraries_load(Lmid_t namespace)
{
	void *library = dlmopen(namespace, LIBUNWIND_SONAME, RTLD_NOW);
	bool resolved = true;

	if (!library)
		return false;
	UNWIND_FUNCTIONS(RESOLVE)

	library = dlmopen(namespace, ZYDIS_SONAME, RTLD_NOW);
	if (!library)
		return false;
	ZYDIS_FUNCTIONS(RESOLVE)
	return resolved;
}
