#include "analysis/time/timers.h"

#include <math.h>

#include "analysis/places/wrappers.h"
#include "analysis/stall/amounts.h"
#include "profile/probe_note.h"

static void timer_free(void *pointer)
{
	struct timer *timer = pointer;

	g_free(timer->ranks);
	g_free(timer->threads);
	g_clear_pointer(&timer->by_thread, g_array_unref);
	g_clear_pointer(&timer->variables, g_array_unref);
	g_free(timer);
}

/* A function is the same wherever in its file a clone of it starts. */
static const void *whereabouts(const struct timer *timer)
{
	if (timer->kind == TIMER_PROBE)
		return timer->place->position.file;
	return timer->place;
}

static guint timer_hash(const void *pointer)
{
	const struct timer *timer = pointer;

	return (guint)hash_step((uintptr_t)timer->name, (uintptr_t)whereabouts(timer));
}

static gboolean timer_equal(const void *first, const void *second)
{
	const struct timer *a = first, *b = second;

	return a->kind == b->kind && a->name == b->name && whereabouts(a) == whereabouts(b);
}

static const struct place *call_site(const struct db_frame *path, struct places *places,
				     char *const *wrappers)
{
	uint32_t depth = depth_outside_wrappers(places, path, wrappers);
	g_autoptr(GPtrArray) outside = depth ? places_on_path(places, path, depth) : nullptr;

	return outside ? outside->pdata[outside->len - 1] : line_of(places, path);
}

static struct timer timer_like(const struct db_object *object, struct places *places,
			       char *const *wrappers)
{
	struct timer like = {
		.kind = (enum timer_kind)(object->kind - OBJECT_PROBE),
		.name = object->name,
		.object = object,
		.wait_seconds = object->kind == OBJECT_OPENMP ? 0 : NAN,
		.is_parallel =
			object->kind == OBJECT_OPENMP && strcmp(object->name, "parallel") == 0,
	};

	if (like.kind == TIMER_PROBE || (like.is_parallel && object->path)) {
		/* A function's first instruction may belong to another that was inlined there. */
		const GPtrArray *chain = places_at(places, object->path->address);

		like.place = chain->pdata[chain->len - 1];
	} else if (object->path) {
		like.place = call_site(object->path, places,
				       like.kind == TIMER_MPI_CALL ? wrappers : nullptr);
	}
	return like;
}

static bool is_glob(const struct db_object *object)
{
	return object->kind == OBJECT_PROBE && !object->path;
}

static uint32_t line_or_last(const struct place *place)
{
	return place && place->position.line ? place->position.line : UINT32_MAX;
}

static void group_objects(struct timers *timers, const GPtrArray *objects, struct places *places,
			  char *const *wrappers)
{
	g_autoptr(GHashTable) known = g_hash_table_new(timer_hash, timer_equal);

	for (guint i = 0; i < objects->len; i++) {
		const struct db_object *object = objects->pdata[i];

		if (!object_is_timer(object->kind) || is_glob(object))
			continue;

		struct timer like = timer_like(object, places, wrappers);
		struct timer *timer = g_hash_table_lookup(known, &like);

		if (!timer) {
			timer = g_memdup2(&like, sizeof(like));
			g_hash_table_add(known, timer);
			g_ptr_array_add(timers->of_kind[timer->kind], timer);
		} else if (line_or_last(like.place) < line_or_last(timer->place)) {
			timer->place = like.place;
		}
		timers->by_object[object->number] = timer;
	}
}

/* Times are in nanoseconds until finish(). */
static void add_cell(struct timer *timer, const struct db_cell *cell)
{
	double ns = (double)cell->sum;

	if (cell->metric == timer_metric(timer)) {
		timer->calls += cell->count;
		timer->seconds += ns;
	}
	switch (cell->metric) {
	case METRIC_CALLS:
		timer->work_seconds += ns;
		break;
	case METRIC_SELF:
		timer->timed_calls += cell->count;
		timer->self_seconds += ns;
		break;
	case METRIC_WAIT:
		timer->wait_seconds = isnan(timer->wait_seconds) ? ns : timer->wait_seconds + ns;
		timer->work_seconds -= ns;
		break;
	case METRIC_SENT:
		timer->bytes_sent += (uint64_t)cell->sum;
		break;
	case METRIC_RECEIVED:
		timer->bytes_received += (uint64_t)cell->sum;
		break;
	case METRIC_PROBE_COST:
		timer->cost_seconds += ns;
		break;
	case METRIC_TIME_IN_STATE:
		timer->ns_in_state[cell->detail <= PROBE_TIMED ? cell->detail : PROBE_OFF] +=
			fmax(ns, 0);
		break;
	case METRIC_MESSAGE_SIZES:
		timer->messages += cell->count;
		timer->small_messages += cell->detail <= SMALL_MESSAGE_BITS ? cell->count : 0;
		break;
	default:
		break;
	}
}

/* A profile that does not tell is taken to have been timed throughout. */
static void set_shares(struct timer *timer, double of_kind)
{
	const double *ns = timer->ns_in_state;
	double on = ns[PROBE_COUNTED] + ns[PROBE_TIMED], whole = on + ns[PROBE_OFF];

	timer->run_share = timer->timed_share = of_kind > 0 ? of_kind : 1;
	if (whole > 0) {
		timer->run_share = on / whole;
		timer->timed_share = ns[PROBE_TIMED] / whole;
	}
}

static void finish(struct timer *timer)
{
	timer->seconds = timer_seconds(timer->seconds);
	timer->self_seconds = fmin(timer_seconds(timer->self_seconds), timer->seconds);
	timer->cost_seconds = timer_seconds(timer->cost_seconds);
	timer->work_seconds = timer_seconds(timer->work_seconds);
	if (!isnan(timer->wait_seconds))
		timer->wait_seconds = timer_seconds(timer->wait_seconds);
	if (timer->kind == TIMER_PROBE && !timer->timed_calls)
		timer->seconds = timer->self_seconds = NAN;
}

/* Returns whether the probe has been in place. */
static bool add_state(struct timers *timers, struct timer *probe, uint64_t detail)
{
	enum probe_state state = (enum probe_state)MIN(detail, PROBE_STATE_COUNT);

	probe->was_removed |= state == PROBE_OFF || state == PROBE_OVER_BUDGET;
	probe->was_timed |= state == PROBE_TIMED;
	probe->was_over_budget |= state == PROBE_OVER_BUDGET;
	if (probe_is_refused(state))
		g_array_append_vals(timers->refusals, &(struct refusal){probe->name, state}, 1);
	return !probe_is_refused(state);
}

static void add_cells(struct timers *timers, const GPtrArray *cells, GHashTable *inserted,
		      double cpu_seconds)
{
	for (guint i = 0; i < cells->len; i++) {
		const struct db_cell *cell = cells->pdata[i];
		struct timer *timer = timers->by_object[NUMBER_OF(cell->object)];

		if (cell->metric == METRIC_TIME_WITH_MPI || cell->metric == METRIC_TIME_WITH_OPENMP)
			timers->run_shares[cell->metric == METRIC_TIME_WITH_MPI ? TIMER_MPI_CALL
										: TIMER_REGION] +=
				share_of(timer_seconds((double)cell->sum), cpu_seconds);
		else if (cell->metric == METRIC_PROBE_MATCHES && cell->object &&
			 cell->detail == PROBE_NOTE_MATCHES && !cell->sum)
			g_ptr_array_add(timers->unmatched_globs, (void *)cell->object->name);
		else if (timer && cell->metric != METRIC_PROBE_STATE)
			add_cell(timer, cell);
		else if (timer && add_state(timers, timer, cell->detail))
			g_hash_table_add(inserted, (void *)cell->object);
	}
}

/* `inserted` has the objects whose probe has been in place; a function has one for each clone. */
static void mark_probes(struct timers *timers, const GPtrArray *cells, GHashTable *inserted)
{
	for (guint i = 0; i < cells->len; i++) {
		const struct db_cell *cell = cells->pdata[i];
		struct timer *probe = timers->by_object[NUMBER_OF(cell->object)];

		if (!probe || cell->metric != METRIC_PROBE_STATE)
			continue;
		if (g_hash_table_contains(inserted, cell->object))
			probe->was_inserted = true;
		else
			probe->has_refused_clone = true;
	}
}

static int timer_order(const void *first, const void *second)
{
	const struct timer *a = *(void *const *)first, *b = *(void *const *)second;

	THEN(COMPARE(fmax(b->seconds, -1), fmax(a->seconds, -1)));
	THEN(COMPARE(b->calls, a->calls));
	return strcmp(a->name, b->name);
}

/* Leaves out what has neither been called nor stood ready for a call. */
static void finish_kind(struct timers *timers, GPtrArray *list)
{
	for (guint i = list->len; i--;) {
		struct timer *timer = list->pdata[i];

		finish(timer);
		set_shares(timer, timers->run_shares[timer->kind]);
		if (!timer->calls && !timer->work_seconds && !timer->was_inserted)
			g_ptr_array_add(timers->unused, g_ptr_array_steal_index_fast(list, i));
	}
	g_ptr_array_sort(list, timer_order);
}

static int refusal_order(const void *first, const void *second)
{
	const struct refusal *a = first, *b = second;

	THEN(COMPARE(a->state, b->state));
	return strcmp(a->function, b->function);
}

/* Clones that were refused for one reason are named once. */
static void sort_refusals(GArray *array)
{
	struct refusal *refusals = (void *)array->data;
	guint kept = 0;

	g_array_sort(array, refusal_order);
	for (guint i = 0; i < array->len; i++) {
		if (!kept || refusal_order(&refusals[kept - 1], &refusals[i]))
			refusals[kept++] = refusals[i];
	}
	g_array_set_size(array, kept);
}

void timers_find(struct timers *timers, const struct database *database, struct places *places,
		 char *const *wrappers, double cpu_seconds)
{
	g_autoptr(GHashTable) inserted = g_hash_table_new(nullptr, nullptr);

	*timers = (struct timers){
		.refusals = g_array_new(false, false, sizeof(struct refusal)),
		.unmatched_globs = g_ptr_array_new(),
		.unused = g_ptr_array_new_with_free_func(timer_free),
		.by_object = g_new0(struct timer *, database->objects.list->len + 1),
	};
	for (int kind = 0; kind < TIMER_KIND_COUNT; kind++)
		timers->of_kind[kind] = g_ptr_array_new_with_free_func(timer_free);
	group_objects(timers, database->objects.list, places, wrappers);
	add_cells(timers, database->cells.list, inserted, cpu_seconds);
	mark_probes(timers, database->cells.list, inserted);
	for (int kind = 0; kind < TIMER_KIND_COUNT; kind++)
		finish_kind(timers, timers->of_kind[kind]);
	sort_refusals(timers->refusals);
}

void timers_destroy(struct timers *timers)
{
	for (int kind = 0; kind < TIMER_KIND_COUNT; kind++)
		g_ptr_array_unref(timers->of_kind[kind]);
	g_ptr_array_unref(timers->unused);
	g_ptr_array_unref(timers->unmatched_globs);
	g_array_unref(timers->refusals);
	g_free(timers->by_object);
}
