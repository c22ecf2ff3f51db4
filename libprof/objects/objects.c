#include "libprof/objects/objects.h"

#include "libprof/support/sys.h"
#include "libprof/support/text.h"
#include "libprof/unwind/paths.h"

/* A program that makes up names without end must leave room for its other objects. */
#define MAX_NAMED_OBJECTS (1U << OBJECT_ID_BITS >> 2)

DEFINE_INTERN_TABLE(objects, struct object, 16 * 1024, 1U << OBJECT_ID_BITS, "allocation paths");
static _Atomic uint64_t named_count;

static struct object *intern_object(const struct object *wanted)
{
	uint64_t module = wanted->module ? wanted->module->entry.id : 0;
	uint64_t first = module << 40 | (uint64_t)wanted->kind << 32 | wanted->path;
	uint64_t second = wanted->name ? text_hash(wanted->name, 0) : wanted->offset;
	struct object *object = intern_find(&objects, first, second);

	if (object)
		return object;
	if (wanted->kind == OBJECT_HEAP && wanted->name && named_count++ >= MAX_NAMED_OBJECTS)
		return nullptr;
	object = intern_reserve(&objects, first, second);
	if (!object)
		return nullptr;
	object->kind = wanted->kind;
	object->path = wanted->path;
	object->module = wanted->module;
	object->offset = wanted->offset;
	object->name = wanted->name ? permanent_string(wanted->name) : nullptr;
	return intern_publish(&objects, &object->entry);
}

struct object *object_at_path(enum object_kind kind, uint32_t path, const char *name)
{
	if (path == PATH_LOST)
		return nullptr;
	return intern_object(&(struct object){.kind = kind, .path = path, .name = name});
}

struct object *object_in_module(enum object_kind kind, struct module *module, uint64_t offset)
{
	return intern_object(&(struct object){.kind = kind, .module = module, .offset = offset});
}

struct object *object_by_id(uint32_t id)
{
	return intern_get(&objects, id);
}

struct object *object_after(const struct object *previous)
{
	return intern_next(&objects, previous);
}
