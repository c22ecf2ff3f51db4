#include "profile/format.h"

const char *const access_source_names[SOURCE_COUNT] = {"auto", "pebs", "ibs",  "runahead",
						       "none", "spe",  "power"};
const char *const access_source_titles[SOURCE_COUNT] = {
	"auto", "PEBS", "IBS", "run-ahead", "none", "Arm SPE", "POWER marked loads",
};
const char *const clock_kind_names[CLOCK_KIND_COUNT] = {"auto", "perf", "posix", "none"};
const char *const object_kind_names[OBJECT_KIND_COUNT] = {
	"unknown", "heap", "static", "tls", "stack", "mapping", "counter", "probe", "mpi", "openmp",
};

const uint16_t latency_bin_floors[LATENCY_BINS] = {0, 4, 8, 16, 26, 40, 64, 96, 144, 216, 324, 486};

unsigned latency_bin(int64_t picoseconds)
{
	unsigned bin = LATENCY_BINS - 1;

	while (bin > 0 && picoseconds < latency_bin_floors[bin] * 1000L)
		bin--;
	return bin;
}
