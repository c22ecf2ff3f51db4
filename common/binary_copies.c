#include "common/binary_copies.h"

#include <string.h>

#define FIELD_DIGITS 16

static const char hex_digits[] = "0123456789abcdef";
static const char *const state_suffixes[COPY_STATE_COUNT] = {
	[COPY_COMPLETE] = "",
	[COPY_PARTIAL] = ".partial",
	[COPY_OVER_LIMIT] = ".over-limit",
	[COPY_OVER_FILE_SIZE_LIMIT] = ".over-file-size-limit",
	[COPY_LOW_DISK_SPACE] = ".low-disk-space",
	[COPY_FAILED] = ".failed",
};

uint64_t compute_copy_key(const char *build_id, const char *path, uint64_t size,
			  uint64_t modified_ns)
{
	uint64_t key = *build_id ? 0 : hash_step(size, modified_ns);

	for (const char *text = *build_id ? build_id : path; *text; text++)
		key = hash_step(key, (uint8_t)*text);
	return key;
}

void format_copy_name(const struct binary_copy *copy, char name[COPY_NAME_SIZE])
{
	const uint64_t fields[] = {copy->key, copy->size, copy->modified_ns};
	const char *suffix = state_suffixes[copy->state];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (i)
			*name++ = '-';
		for (int digit = FIELD_DIGITS; digit--;)
			*name++ = hex_digits[fields[i] >> 4 * digit & 15];
	}
	memcpy(name, suffix, strlen(suffix) + 1);
}

bool parse_copy_name(const char *name, struct binary_copy *copy)
{
	uint64_t *const fields[] = {&copy->key, &copy->size, &copy->modified_ns};

	*copy = (struct binary_copy){};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if ((i && *name++ != '-') || strspn(name, hex_digits) != FIELD_DIGITS)
			return false;
		for (const char *end = name + FIELD_DIGITS; name < end; name++)
			*fields[i] = *fields[i] << 4 |
				     (uint64_t)(strchr(hex_digits, *name) - hex_digits);
	}
	while (copy->state < COPY_STATE_COUNT && strcmp(name, state_suffixes[copy->state]) != 0)
		copy->state++;
	return copy->state < COPY_STATE_COUNT;
}
