#include "analysis/missing_time.h"

#include <math.h>

static const struct process_info *get_info(const GPtrArray *processes, guint index)
{
	return &((const struct db_process *)processes->pdata[index])->info;
}

/* The descendants, on one host, of a process that `memwhere run` started. */
static int compare_trees(const struct process_info *a, const struct process_info *b)
{
	THEN(COMPARE(a->run, b->run));
	THEN(strcmp(a->host, b->host));
	return COMPARE(a->root_pid, b->root_pid);
}

static int compare_images(const void *first, const void *second)
{
	const struct process_info *a = &(*(const struct db_process *const *)first)->info;
	const struct process_info *b = &(*(const struct db_process *const *)second)->info;

	THEN(compare_trees(a, b));
	THEN(COMPARE(a->pid, b->pid));
	return COMPARE(a->exec_number, b->exec_number);
}

static bool is_last_image(const GPtrArray *images, guint index)
{
	const struct process_info *info = get_info(images, index);

	return index + 1 == images->len || compare_trees(info, get_info(images, index + 1)) != 0 ||
	       get_info(images, index + 1)->pid != info->pid;
}

/*
 * For the images from `start` to `end`. What a process's children used, less all that could be
 * theirs, is missing. Clears `is_known` if the root went on unmeasured, which no parent can tell.
 */
static double compute_missing_ns(const GPtrArray *images, guint start, guint end, bool *is_known)
{
	double descendant_ns = 0, own_ns = 0, missing_ns = 0;

	for (guint i = start; i < end; i++) {
		const struct process_info *info = get_info(images, i);

		descendant_ns += info->pid == info->root_pid ? 0 : (double)info->image_cpu_ns;
	}
	for (guint i = start; i < end; i++) {
		const struct process_info *info = get_info(images, i);
		bool is_root = info->pid == info->root_pid;

		own_ns += is_root ? 0 : (double)info->image_cpu_ns;
		missing_ns = MAX(missing_ns, (double)info->child_cpu_ns - (descendant_ns - own_ns));
		if (!info->root_pid || (is_root && is_last_image(images, i) &&
					info->end != END_EXIT && info->end != END_SIGNAL))
			*is_known = false;
		if (is_last_image(images, i))
			own_ns = 0;
	}
	return missing_ns;
}

static GPtrArray *sort_images(const struct database *database)
{
	GPtrArray *images = g_ptr_array_new();

	g_ptr_array_extend(images, database->processes.list, nullptr, nullptr);
	g_ptr_array_sort(images, compare_images);
	return images;
}

const struct process_info *find_root_with_unprofiled_exec(const struct database *database)
{
	g_autoptr(GPtrArray) images = sort_images(database);

	for (guint i = 0; i < images->len; i++) {
		const struct process_info *info = get_info(images, i);

		if (info->root_pid && info->pid == info->root_pid && info->end == END_EXEC &&
		    is_last_image(images, i))
			return info;
	}
	return nullptr;
}

double compute_missing_cpu_seconds(const struct database *database)
{
	g_autoptr(GPtrArray) images = sort_images(database);
	double missing_ns = 0;
	bool is_known = true;

	for (guint start = 0, end = 1; start < images->len; end++) {
		if (end < images->len &&
		    compare_trees(get_info(images, start), get_info(images, end)) == 0)
			continue;
		missing_ns += compute_missing_ns(images, start, end, &is_known);
		start = end;
	}
	return is_known || missing_ns > 0 ? missing_ns / NS_PER_SECOND : NAN;
}
