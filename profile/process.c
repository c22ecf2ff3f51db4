#include "profile/process.h"

#include "profile/record.h"
#include "profile/writer.h"

void process_info_write(const struct process_info *info, struct writer *writer)
{
	writer_put(writer, info->run);
	writer_put_string(writer, info->host);
	writer_put(writer, info->pid);
	writer_put(writer, info->exec_number);
	writer_put(writer, info->rank < 0 ? 0 : (uint64_t)info->rank + 1);
	writer_put(writer, info->ranks_expected);
	writer_put_string(writer, info->command);
	writer_put(writer, info->end);
	writer_put(writer, info->cpu_ns);
	writer_put(writer, info->user_ns);
	writer_put(writer, info->handler_ns);
	writer_put(writer, info->threads);
	writer_put(writer, info->clock);
	writer_put(writer, info->rate);
	writer_put(writer, info->source);
	writer_put_string(writer, info->source_note);
	writer_put(writer, info->source_failed);
	writer_put_string(writer, info->cpu_model);
	for (int level = 0; level < CACHE_LEVELS; level++)
		writer_put(writer, info->cache_bytes[level]);
	writer_put(writer, info->timer_step_ps);
	writer_put(writer, info->timer_baseline_ps);
	writer_put(writer, LOSS_COUNT);
	for (int reason = 0; reason < LOSS_COUNT; reason++)
		writer_put(writer, info->losses[reason]);
	writer_put(writer, info->page_faults);
	writer_put(writer, info->peak_resident_bytes);
	writer_put(writer, info->samples_faults);
	writer_put(writer, info->paused_ns);
	writer_put(writer, info->wall_ns);
	writer_put(writer, info->openmp_workers);
	writer_put(writer, info->page_bytes);
	writer_put(writer, info->line_bytes);
	writer_put(writer, info->awaits_openmp);
	/* So a database of profiles without these fields keeps its bytes. */
	if (info->root_pid) {
		writer_put(writer, info->root_pid);
		writer_put(writer, info->image_cpu_ns);
		writer_put(writer, info->child_cpu_ns);
		writer_put(writer, info->terminator_pid);
		writer_put_string(writer, info->forbidden_syscalls);
		writer_put_string(writer, info->reached_limits);
	}
	writer_commit(writer, RECORD_PROCESS);
}

void process_info_read(struct process_info *info, struct record *record)
{
	*info = (struct process_info){.run = record_take(record)};
	info->host = record_take_string(record);
	info->pid = record_take_below(record, UINT32_MAX);
	info->exec_number = record_take_below(record, UINT32_MAX);
	info->rank = (int32_t)record_take_below(record, INT32_MAX) - 1;
	info->ranks_expected = record_take_below(record, UINT32_MAX);
	info->command = record_take_string(record);
	info->end = record_take_below(record, END_COUNT);
	info->cpu_ns = record_take(record);
	info->user_ns = record_take(record);
	info->handler_ns = record_take(record);
	info->threads = record_take_below(record, UINT32_MAX);
	info->clock = record_take_below(record, CLOCK_KIND_COUNT);
	info->rate = record_take_below(record, UINT32_MAX);
	info->source = record_take_below(record, SOURCE_COUNT);
	info->source_note = record_take_string(record);
	info->source_failed = record_take_below(record, 2);
	info->cpu_model = record_take_string(record);
	for (int level = 0; level < CACHE_LEVELS; level++)
		info->cache_bytes[level] = record_take(record);
	info->timer_step_ps = record_take_below(record, UINT32_MAX);
	info->timer_baseline_ps = record_take_below(record, UINT32_MAX);

	/* A later version may have more. */
	uint32_t reasons = record_take_below(record, RECORD_MAX_SIZE);
	for (uint32_t reason = 0; reason < reasons && !record->malformed; reason++) {
		uint64_t count = record_take(record);

		if (reason < LOSS_COUNT)
			info->losses[reason] = count;
	}
	if (record->next == record->end)
		return;
	info->page_faults = record_take(record);
	info->peak_resident_bytes = record_take(record);
	info->samples_faults = record_take_below(record, 2);
	if (record->next < record->end)
		info->paused_ns = record_take(record);
	if (record->next == record->end)
		return;
	info->wall_ns = record_take(record);
	info->openmp_workers = record_take_below(record, UINT32_MAX);
	if (record->next == record->end)
		return;
	info->page_bytes = record_take_below(record, UINT32_MAX);
	info->line_bytes = record_take_below(record, UINT32_MAX);
	if (record->next < record->end)
		info->awaits_openmp = record_take_below(record, 2);
	if (record->next == record->end)
		return;
	info->root_pid = record_take_below(record, UINT32_MAX);
	info->image_cpu_ns = record_take(record);
	info->child_cpu_ns = record_take(record);
	info->terminator_pid = record_take_below(record, UINT32_MAX);
	info->forbidden_syscalls = record_take_string(record);
	info->reached_limits = record_take_string(record);
}
