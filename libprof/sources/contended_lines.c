#include "libprof/sources/contended_lines.h"

#include "libprof/sources/timebase.h"
#include "libprof/support/lock.h"
#include "libprof/unwind/paths.h"

#define SLOTS 256
/* Bytes change hands, and blocks are freed. */
#define HISTORY_NS NS_PER_SECOND
/* Each tag brings cells of its own, so lines beyond this many are only counted. */
#define MAX_TAGS 256
/* A line that is taken once, as at the border of two ranges, is worth no tag and no watchpoint. */
#define TAKEN_BEFORE_TAG 2

struct contended_line {
	uintptr_t line;
	uint64_t first_ticks, taken_ticks;
	uint32_t times_taken, loser; /* the thread that it was last taken from */
	unsigned tag;
	/* A bit for each byte. */
	uint64_t written, last_changed;
	uint64_t common; /* used by more than one thread */
	uint16_t users[LINE_BYTES][2]; /* the last two threads at each position, plus 1 */
};

static struct slot {
	struct lock lock;
	struct contended_line entry;
} slots[SLOTS];

static struct slot *_Atomic latest;

static struct slot *slot_of(uintptr_t line)
{
	return &slots[hash_step(0, line) % SLOTS];
}

static bool is_taken_lately(const struct contended_line *entry, uint64_t ticks)
{
	return ticks_are_within(entry->taken_ticks, ticks, CLOSE_IN_TIME_NS);
}

/* Unlocked, since a wrong answer only costs or spares a timing. */
bool contended_line_is_known(const struct line_visit *visit)
{
	const struct contended_line *entry = &slot_of(visit->line)->entry;

	return entry->line == visit->line && is_taken_lately(entry, visit->ticks);
}

/* From what does not depend on the address space, so that the cells of ranks add up. */
static unsigned new_tag(const struct line_visit *visit)
{
	static atomic_bool is_used[1 << SHARING_TAG_BITS];
	static atomic_uint used_count;
	const struct object *object = visit->location.object;
	uint64_t origin = object->offset;

	for (uint32_t path = object->path; path != PATH_ROOT;
	     path = path_node_parent(path_node(path)))
		origin = hash_step(origin, path_node_offset(path_node(path)));

	uint64_t hash = hash_step(origin, (uint64_t)visit->location.offset - visit->use.position);
	unsigned tag = 1 + hash % (ARRAY_SIZE(is_used) - 1);

	if (!is_used[tag] && used_count >= MAX_TAGS) {
		COUNT_LIMIT_HIT("contended cache lines whose users are told apart");
		return 0;
	}
	if (!atomic_exchange(&is_used[tag], true))
		used_count++;
	return tag;
}

/* A thread that merely takes over from another is not followed by that one again. */
static bool users_alternate(uint16_t users[2], unsigned thread)
{
	uint16_t user = (uint16_t)(thread + 1);
	bool has_returned = users[1] == user;

	if (users[0] != user) {
		users[1] = users[0];
		users[0] = user;
	}
	return has_returned;
}

static void note_loss(struct contended_line *entry, const struct line_visit *visit)
{
	if (entry->line != visit->line)
		*entry = (struct contended_line){.line = visit->line, .first_ticks = visit->ticks};
	else if (!ticks_are_within(entry->first_ticks, visit->ticks, HISTORY_NS))
		*entry = (struct contended_line){.line = visit->line,
						 .first_ticks = visit->ticks,
						 .times_taken =
							 is_taken_lately(entry, visit->ticks)};
	entry->taken_ticks = visit->ticks;
	entry->loser = visit->use.thread;
	entry->last_changed = visit->changed;
	entry->written |= visit->changed;
	if (++entry->times_taken == TAKEN_BEFORE_TAG)
		entry->tag = new_tag(visit);
}

static enum check_outcome judge(struct contended_line *entry, struct line_visit *visit,
				enum check_outcome otherwise)
{
	struct line_use *use = &visit->use;
	uint64_t own = ~0ULL >> (LINE_BYTES - use->bytes) << use->position;

	if (visit->is_taken)
		note_loss(entry, visit);
	if (entry->line != visit->line || !is_taken_lately(entry, visit->ticks))
		return otherwise;
	if (use->writes)
		entry->written |= own;
	if (users_alternate(entry->users[use->position], use->thread) || own & visit->changed)
		entry->common |= own;
	/* The only writer of a line never loses it, but its readers have just seen it at work. */
	if (!visit->is_taken && (entry->loser == use->thread || !(own & entry->last_changed) ||
				 entry->times_taken < TAKEN_BEFORE_TAG))
		return otherwise;
	use->tag = entry->tag;
	return own & entry->common & entry->written ? CHECK_CONTENDED_SAME_BYTES
						    : CHECK_CONTENDED_APART;
}

enum check_outcome contended_line_visit(struct line_visit *visit, enum check_outcome otherwise)
{
	struct slot *slot = slot_of(visit->line);

	if ((!visit->is_taken && !contended_line_is_known(visit)) ||
	    !lock_try(&slot->lock, PATIENCE_NONE))
		return otherwise;

	enum check_outcome outcome = judge(&slot->entry, visit, otherwise);
	lock_release(&slot->lock);
	if (visit->changed && visit->use.tag)
		latest = slot;
	return outcome;
}

bool contended_byte_to_watch(uint32_t thread, uintptr_t *address, unsigned *tag)
{
	struct slot *slot = latest;
	uint64_t now = cpu_ticks();

	if (!slot || !is_taken_lately(&slot->entry, now) || !lock_try(&slot->lock, PATIENCE_NONE))
		return false;

	const struct contended_line *entry = &slot->entry;
	/* The first byte of each run of changes; of those, one at random. */
	uint64_t starts = entry->last_changed & ~(entry->last_changed << 1);
	uint64_t later = starts & ~0ULL << hash_step(0, now) % LINE_BYTES;
	bool is_wanted = starts && entry->tag && entry->loser != thread;

	if (is_wanted) {
		*address = entry->line + (unsigned)__builtin_ctzll(later ? later : starts);
		*tag = entry->tag;
	}
	lock_release(&slot->lock);
	return is_wanted;
}
