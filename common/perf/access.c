#include "common/perf/access.h"

#define BITS(word, low, count) ((word) >> (low) & ((1ULL << (count)) - 1))
#define BIT(word, number) ((bool)BITS(word, number, 1))

/* Values of mem_lvl_num and mem_hops, some of them later than some kernel headers. */
enum {
	NUMBER_L1 = 1,
	NUMBER_L2 = 2,
	NUMBER_L3 = 3,
	NUMBER_L4 = 4,
	NUMBER_L2_MISS_BUFFER = 5,
	NUMBER_MEMORY_SIDE_CACHE = 6,
	NUMBER_L0 = 7,
	NUMBER_UNCACHED = 8,
	NUMBER_CXL = 9,
	NUMBER_IO = 10,
	NUMBER_ANY_CACHE = 11,
	NUMBER_FILL_BUFFER = 12,
	NUMBER_RAM = 13,
	NUMBER_PERSISTENT_MEMORY = 14,
	HOPS_SAME_NODE = 1,
	SNOOPX_PEER = 2,
};

#define HOPS_SHIFT 43

/* The umask and event number of `mem-stores` on Intel's cores. */
enum {
	EVENT_STORE_SAMPLE = 0x02cd,
	EVENT_STORE_LATENCY = 0x06d0,
	EVENT_ALL_STORES = 0x82d0,
};

#define OLD_REMOTE                                                               \
	(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | \
	 PERF_MEM_LVL_REM_CCE2)
#define OLD_MEMORY (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC)

static enum memory_level level_by_number(uint64_t number)
{
	switch (number) {
	case NUMBER_L0:
	case NUMBER_L1:
		return LEVEL_L1;
	case NUMBER_L2:
		return LEVEL_L2;
	case NUMBER_L3:
	case NUMBER_L4:
	case NUMBER_MEMORY_SIDE_CACHE:
	case NUMBER_ANY_CACHE:
		return LEVEL_L3;
	case NUMBER_L2_MISS_BUFFER:
	case NUMBER_FILL_BUFFER:
		return LEVEL_IN_FLIGHT;
	case NUMBER_UNCACHED:
	case NUMBER_CXL:
	case NUMBER_IO:
	case NUMBER_RAM:
	case NUMBER_PERSISTENT_MEMORY:
		return LEVEL_DRAM;
	default:
		return LEVEL_UNKNOWN;
	}
}

/* On some processors the old bits and the new number disagree, so the order matters. */
static enum memory_level level_of(uint64_t source)
{
	uint64_t old = BITS(source, PERF_MEM_LVL_SHIFT, 14), number = BITS(source, 33, 4);

	if (old & PERF_MEM_LVL_MISS && !(old & PERF_MEM_LVL_HIT))
		return old & PERF_MEM_LVL_L3 || number == NUMBER_L3 ? LEVEL_DRAM : LEVEL_BEYOND_L1;
	if (old & OLD_MEMORY)
		return LEVEL_DRAM;
	/* AMD calls another core complex of the same node remote. */
	if (BITS(source, HOPS_SHIFT, 3) == HOPS_SAME_NODE)
		return LEVEL_L3;
	/* Before Zen 4, L3|REM_CCE1 is any cache of this node. Intel's sets the remote bit too. */
	if (old & PERF_MEM_LVL_L3 && old & PERF_MEM_LVL_REM_CCE1 && !BIT(source, 37))
		return LEVEL_L3;
	if (old & OLD_REMOTE || BIT(source, 37))
		return LEVEL_REMOTE;
	if (level_by_number(number) != LEVEL_UNKNOWN)
		return level_by_number(number);
	if (old & PERF_MEM_LVL_L3)
		return LEVEL_L3;
	if (old & PERF_MEM_LVL_L2)
		return LEVEL_L2;
	if (old & PERF_MEM_LVL_LFB)
		return LEVEL_IN_FLIGHT;
	return old & PERF_MEM_LVL_L1 ? LEVEL_L1 : LEVEL_UNKNOWN;
}

/* Kernels before September 2026 set PERF_MEM_OP_LOAD in the store samples of E-cores. */
static bool is_store_event(uint64_t config)
{
	uint64_t event = BITS(config, 0, 16);

	return event == EVENT_STORE_SAMPLE || event == EVENT_STORE_LATENCY ||
	       event == EVENT_ALL_STORES;
}

bool access_from_data_source(const struct perf_sample *sample, struct memory_access *access)
{
	uint64_t source = sample->data_source;
	uint64_t tlb = BITS(source, PERF_MEM_TLB_SHIFT, 7);

	*access = (struct memory_access){
		.ip = sample->ip,
		.address = sample->address,
		.cycles = sample->weight,
		.is_timed = sample->has_weight,
		.level = level_of(source),
		.is_store = is_store_event(sample->event_config) || !(source & PERF_MEM_OP_LOAD),
		.hit_modified = source >> PERF_MEM_SNOOP_SHIFT & PERF_MEM_SNOOP_HITM ||
				BITS(source, 38, 2) & SNOOPX_PEER,
		.missed_tlb = tlb & PERF_MEM_TLB_MISS && !(tlb & PERF_MEM_TLB_HIT),
		.is_locked = source >> PERF_MEM_LOCK_SHIFT & PERF_MEM_LOCK_LOCKED,
	};
	return source & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE);
}

/* IBS uses REM_CCE1 only for caches of the same node, but Linux 6.1 does not fill in mem_hops. */
bool access_from_ibs_data_source(const struct perf_sample *sample, struct memory_access *access)
{
	struct perf_sample corrected = *sample;

	if (sample->data_source >> PERF_MEM_LVL_SHIFT & PERF_MEM_LVL_REM_CCE1 &&
	    !BITS(sample->data_source, HOPS_SHIFT, 3))
		corrected.data_source |= (uint64_t)HOPS_SAME_NODE << HOPS_SHIFT;
	return access_from_data_source(&corrected, access);
}

/* The registers of an IBS op sample, in the order of the raw data. */
enum {
	IBS_CONTROL,
	IBS_RIP,
	IBS_DATA,
	IBS_DATA2,
	IBS_DATA3,
	IBS_ADDRESS,
	IBS_REGISTERS
};

/* Bits of the capabilities, of IBS_DATA, of IBS_DATA2 and of IBS_DATA3. */
enum {
	CAN_FLAG_RIP = 7,
	HAS_ZEN4_SOURCES = 11
};
enum {
	RIP_INVALID = 38
};
enum {
	REMOTE_NODE = 4,
	LINE_OWNED = 5
};
enum {
	IS_LOAD = 0,
	IS_STORE = 1,
	MISSED_L1_TLB = 2,
	MISSED_L2_TLB = 3,
	MISSED_L1 = 7,
	UNCACHED = 14,
	LOCKED = 15,
	JOINED_A_MISS = 16,
	ADDRESS_VALID = 17,
	MISSED_L2 = 20,
	SOFTWARE_PREFETCH = 21,
};

/* Values of the data source. */
enum {
	FROM_NOWHERE = 0,
	FROM_COMPLEX = 1,
	FROM_NEAR_CACHE = 2,
	FROM_DRAM = 3,
	FROM_OTHER_NODE = 4,
	FROM_FAR_CACHE = 5,
	FROM_PERSISTENT_MEMORY = 6,
	FROM_IO = 7,
	FROM_CXL = 8,
};

#define ZEN3_FAMILY 0x19

/* FROM_NOWHERE for a value that is reserved on this generation. */
static uint64_t decode_ibs_source(uint64_t data2, bool has_zen4_sources)
{
	const uint64_t common = 1 << FROM_NEAR_CACHE | 1 << FROM_DRAM | 1 << FROM_IO;
	const uint64_t since_zen4 = 1 << FROM_COMPLEX | 1 << FROM_FAR_CACHE |
				    1 << FROM_PERSISTENT_MEMORY | 1 << FROM_CXL;
	uint64_t defined = common | (has_zen4_sources ? since_zen4 : 1 << FROM_OTHER_NODE);
	uint64_t source = BITS(data2, 0, 3) | (has_zen4_sources ? BITS(data2, 6, 2) << 3 : 0);

	return BIT(defined, source) ? source : FROM_NOWHERE;
}

/* The TLB refill and the cache miss are timed separately. */
static uint32_t sum_ibs_load_cycles(uint64_t data3)
{
	return (uint32_t)((BIT(data3, MISSED_L1_TLB) ? BITS(data3, 48, 16) : 0) +
			  (BIT(data3, MISSED_L1) ? BITS(data3, 32, 16) : 0));
}

static enum memory_level ibs_level(uint64_t source, bool is_remote, uint64_t data3, bool knows_l2)
{
	if (BIT(data3, UNCACHED))
		return LEVEL_DRAM;
	if (!BIT(data3, MISSED_L1))
		return LEVEL_L1;
	if (knows_l2 && !BIT(data3, MISSED_L2))
		return LEVEL_L2;
	if (source == FROM_NOWHERE)
		return BIT(data3, JOINED_A_MISS) ? LEVEL_IN_FLIGHT : LEVEL_BEYOND_L1;
	if (source == FROM_COMPLEX || source == FROM_NEAR_CACHE)
		return LEVEL_L3;
	return is_remote || source == FROM_OTHER_NODE || source == FROM_FAR_CACHE ? LEVEL_REMOTE
										  : LEVEL_DRAM;
}

bool access_from_ibs(const struct perf_sample *sample, struct cpu_signature cpu,
		     struct memory_access *access)
{
	struct byte_cursor raw = sample->raw;
	uint64_t capabilities = cursor_take(&raw, sizeof(uint32_t)), registers[IBS_REGISTERS];

	for (int i = 0; i < IBS_REGISTERS; i++)
		registers[i] = cursor_take(&raw, sizeof(uint64_t));

	uint64_t data2 = registers[IBS_DATA2], data3 = registers[IBS_DATA3];
	bool is_load = BIT(data3, IS_LOAD);
	bool is_milan = cpu.family == ZEN3_FAMILY && cpu.model <= 0x0f;
	bool is_zen3 =
		is_milan || (cpu.family == ZEN3_FAMILY && cpu.model >= 0x20 && cpu.model <= 0x5f);
	/* Erratum 1293. */
	bool is_garbled = is_milan && BIT(data3, JOINED_A_MISS);
	uint64_t source = decode_ibs_source(data2, BIT(capabilities, HAS_ZEN4_SOURCES));
	bool has_rip = !BIT(capabilities, CAN_FLAG_RIP) || !BIT(registers[IBS_DATA], RIP_INVALID);

	if (!is_load || is_garbled)
		source = FROM_NOWHERE;
	*access = (struct memory_access){
		.ip = has_rip ? registers[IBS_RIP] : sample->ip,
		.address = BIT(data3, ADDRESS_VALID) ? registers[IBS_ADDRESS] : 0,
		.cycles = is_load ? sum_ibs_load_cycles(data3) : 0,
		.is_timed = true,
		.level = ibs_level(source, BIT(data2, REMOTE_NODE), data3, !is_garbled),
		.is_store = !is_load,
		.missed_tlb = BIT(data3, MISSED_L2_TLB),
		.is_locked = BIT(data3, LOCKED),
	};

	bool is_from_cache = source == FROM_COMPLEX || source == FROM_NEAR_CACHE ||
			     source == FROM_OTHER_NODE || source == FROM_FAR_CACHE;
	access->hit_modified =
		is_from_cache && access->level >= LEVEL_L3 && !is_zen3 && !BIT(data2, LINE_OWNED);
	/* Nothing waits for a prefetch. */
	return !raw.overrun && !BIT(data3, SOFTWARE_PREFETCH) && (is_load || BIT(data3, IS_STORE));
}

void access_count(const struct memory_access *access, uint64_t weight, double cycle_ps,
		  metric_receiver *receive, void *context)
{
	int64_t picoseconds = (int64_t)(access->cycles * cycle_ps);

	receive(context, (access->is_store ? METRIC_STORE_FROM : METRIC_LOAD_FROM) + access->level,
		(int64_t)weight);
	if (access->hit_modified)
		receive(context, METRIC_HIT_MODIFIED, (int64_t)weight);
	if (access->missed_tlb)
		receive(context, METRIC_TLB_MISS, (int64_t)weight);
	if (access->is_locked)
		receive(context, METRIC_LOCKED, (int64_t)weight);

	/* AMD times only misses. No document says what a store's latency means. */
	if (!picoseconds && access->is_timed && access->level == LEVEL_L1)
		picoseconds = L1_HIT_PS;
	if (access->is_store || !picoseconds)
		return;
	receive(context, METRIC_LATENCY_WEIGHT, (int64_t)weight);
	receive(context, METRIC_MEASURED_LATENCY + latency_bin(picoseconds),
		(int64_t)((uint64_t)picoseconds * weight));
}
