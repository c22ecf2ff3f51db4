#include "libprof/arch/cpu.h"

#include <dlfcn.h>
#include <linux/prctl.h>
#include <stdio.h>

#include "libprof/support/private_libraries.h"
#include "libprof/support/sys.h"

#define WANTED_TICKS_PER_SECOND 3000000000ULL

struct cpu_facts cpu_facts;

void cpu_init(void)
{
	void (*describe_tls)(size_t *size, size_t *alignment) =
		dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
	long vector_length = getauxval(AT_HWCAP) & HWCAP_SVE ? sys(prctl, PR_SVE_GET_VL) : 0;
	uint64_t frequency;
	size_t alignment;

	__asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
	cpu_facts.ticks_per_count = frequency ? MAX(WANTED_TICKS_PER_SECOND / frequency, 1) : 1;
	cpu_facts.vector_bytes = (uint64_t)MAX(vector_length, 0) & PR_SVE_VL_LEN_MASK;
	if (describe_tls)
		describe_tls(&cpu_facts.static_tls_bytes, &alignment);
}

bool processor_libraries_load([[maybe_unused]] Lmid_t namespace)
{
	return true;
}

/* Its implementer and part. */
void cpu_family_and_model(unsigned *family, unsigned *model)
{
	uint64_t identity = 0;

	if (getauxval(AT_HWCAP) & HWCAP_CPUID)
		__asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
	*family = identity >> 24 & 0xff;
	*model = identity >> 4 & 0xfff;
}

void cpu_model(char name[CPU_MODEL_SIZE])
{
	unsigned implementer, part;

	cpu_family_and_model(&implementer, &part);
	snprintf(name, CPU_MODEL_SIZE, "aarch64, implementer %#x, part %#x", implementer, part);
}

/* Large vector registers lie outside the context, where one of its records points. */
void context_relocate(ucontext_t *context, intptr_t offset)
{
	for (struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved; record->magic;
	     record = (void *)((char *)record + record->size)) {
		if (record->magic == EXTRA_MAGIC)
			((struct extra_context *)record)->datap += (uint64_t)offset;
	}
}
