#include "attrib/import/spe.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct byte_cursor trace = {bytes, bytes + size, false};
	struct spe_sample sample;

	while (spe_take_sample(&trace, size % 2, &sample))
		g_assert(sample.access.level < LEVEL_ANSWER_COUNT);
	return 0;
}
