#include "viewer/json/timers.h"

#include "analysis/places/language.h"
#include "viewer/json/spread.h"
#include "viewer/json/values.h"

static json_object *variables_of(const struct timer *probe)
{
	json_object *array = json_object_new_array();

	for (guint i = 0; probe->variables && i < probe->variables->len; i++) {
		const struct timer_variable *waited =
			&g_array_index(probe->variables, struct timer_variable, i);
		json_object *object = json_object_new_object();

		put(object, "name", string(waited->variable->name));
		put(object, "stall_seconds", real(waited->stall_seconds));
		json_object_array_add(array, object);
	}
	return array;
}

static json_object *make_call_count(const struct timer *timer, uint64_t count)
{
	return timer_has_call_count(timer) ? json_object_new_uint64(count) : nullptr;
}

static void put_probe(json_object *object, const struct timer *probe)
{
	put(object, "self_seconds", real(probe->self_seconds));
	put(object, "timed_calls", make_call_count(probe, probe->timed_calls));
	put(object, "cost_seconds", real(probe->cost_seconds));
	put(object, "partial", json_object_new_boolean(timer_is_partial(probe)));
	put(object, "removed", json_object_new_boolean(probe->was_removed));
	put(object, "variables", variables_of(probe));
}

static void put_mpi_call(json_object *object, const struct timer *call)
{
	put(object, "wait_seconds", real(call->wait_seconds));
	put(object, "bytes_sent", json_object_new_uint64(call->bytes_sent));
	put(object, "bytes_received", json_object_new_uint64(call->bytes_received));
	put(object, "messages", json_object_new_uint64(call->messages));
	put(object, "small_messages", json_object_new_uint64(call->small_messages));
}

static void put_region(json_object *object, const struct timer *region)
{
	json_object *threads = json_object_new_array();

	for (guint i = 0; region->by_thread && i < region->by_thread->len; i++) {
		const struct db_thread_time *time =
			&g_array_index(region->by_thread, struct db_thread_time, i);
		json_object *thread = json_object_new_object();

		put(thread, "thread", json_object_new_uint64(time->thread));
		put(thread, "work_seconds", real(thread_work_seconds(time)));
		put(thread, "wait_seconds", real(timer_seconds((double)time->wait_ns)));
		json_object_array_add(threads, thread);
	}
	put(object, "work_seconds", real(region->work_seconds));
	put(object, "wait_seconds", real(region->wait_seconds));
	put(object, "by_thread", threads);
}

json_object *json_timer(const struct timer *timer)
{
	static void (*const put_rest[TIMER_KIND_COUNT])(json_object *, const struct timer *) = {
		put_probe, put_mpi_call, put_region};
	struct position position = timer->place ? timer->place->position : position_unknown();
	json_object *object = json_object_new_object();

	if (timer->kind != TIMER_PROBE)
		put(object, timer->kind == TIMER_REGION ? "construct" : "call",
		    string(timer->name));
	put(object, "function",
	    string(timer->kind == TIMER_PROBE ? timer->name : position.function));
	put(object, "file", string(base_name(position.file)));
	put(object, "line", positive(position.line));
	put(object, "language", string(place_language(timer->place)));
	put(object, "calls", make_call_count(timer, timer->calls));
	put(object, "seconds", real(timer->seconds));
	put_rest[timer->kind](object, timer);
	put(object, "run_share", real(MIN(timer->run_share, 1)));
	put(object, "ranks", json_spread(timer->ranks, "rank"));
	if (timer->kind != TIMER_MPI_CALL)
		put(object, "threads", json_spread(timer->threads, "thread"));
	return object;
}

/* Frees the object. As a tree, each of 50,000 probes would take ten times the memory. */
static json_object *as_text(json_object *object)
{
	json_object *text = json_object_new_boolean(true);

	json_object_set_serializer(text, json_object_userdata_to_json_string,
				   strdup(json_line(object)), json_object_free_userdata);
	json_object_put(object);
	return text;
}

static json_object *refusals_of(const GArray *refusals)
{
	json_object *array = json_object_new_array();

	for (guint i = 0; i < refusals->len; i++) {
		const struct refusal *refusal = &g_array_index(refusals, struct refusal, i);
		json_object *object = json_object_new_object();

		put(object, "function", string(refusal->function));
		put(object, "reason", string(probe_refusal_text(refusal->state)));
		json_object_array_add(array, object);
	}
	return array;
}

void json_timers_put(json_object *root, const struct timers *timers, guint top)
{
	static const char *const keys[TIMER_KIND_COUNT] = {"probes", "mpi_calls", "regions"};

	for (int kind = 0; kind < TIMER_KIND_COUNT; kind++) {
		const GPtrArray *list = timers->of_kind[kind];
		json_object *array = json_object_new_array();

		for (guint i = 0; i < MIN(list->len, top); i++)
			json_object_array_add(array, as_text(json_timer(list->pdata[i])));
		put(root, keys[kind], array);
	}
	put(root, "refused_probes", refusals_of(timers->refusals));
	put(root, "unmatched_globs", strings(timers->unmatched_globs));
}
