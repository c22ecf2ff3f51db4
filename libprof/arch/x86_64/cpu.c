#include "libprof/arch/cpu.h"

#include <cpuid.h>
#include <string.h>

#define CPUID_BRAND_STRING 0x80000002U

void cpu_init(void)
{
}

void cpu_model(char name[CPU_MODEL_SIZE])
{
	unsigned words[3][4];

	for (unsigned i = 0; i < 3; i++)
		__cpuid(CPUID_BRAND_STRING + i, words[i][0], words[i][1], words[i][2], words[i][3]);
	memcpy(name, words, sizeof(words));
	name[sizeof(words)] = '\0';
}

void cpu_family_and_model(unsigned *family, unsigned *model)
{
	unsigned signature, unused[3];

	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	*family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	*model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
}

void context_relocate(ucontext_t *context, intptr_t offset)
{
	if (context->uc_mcontext.fpregs)
		context->uc_mcontext.fpregs =
			(void *)((char *)context->uc_mcontext.fpregs + offset);
}
