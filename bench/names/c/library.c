/* Wrappers and containers in a unit of their own, where only LTO can inline them. */
#include "library.h"

#include "../keep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct header {
	size_t size, magic;
};

static size_t bytes_in_use;

void *xmalloc(size_t size)
{
	void *p = malloc(size);

	if (!p) {
		perror("malloc");
		exit(1);
	}
	return p;
}

void *xcalloc(size_t count, size_t size)
{
	void *memory = xmalloc(count * size);

	memset(memory, 0, count * size);
	return memory;
}

void *tail_alloc(size_t size)
{
	return malloc(size ? size : 1);
}

double *alloc_doubles(size_t count)
{
	double *array = xcalloc(count, sizeof(double));

	array[0] = 1;
	return array;
}

int alloc_into(double **result, size_t count)
{
	*result = malloc(count * sizeof(double));
	return *result ? 0 : -1;
}

void *aligned_block(size_t size)
{
	void *block;

	if (posix_memalign(&block, 64, size))
		abort();
	return block;
}

void *counted_alloc(size_t size)
{
	struct header *header = xmalloc(sizeof(*header) + size);

	header->size = size;
	bytes_in_use += size;
	return header + 1;
}

void counted_free(void *block)
{
	struct header *header = (struct header *)block - 1;

	bytes_in_use -= header->size;
	free(header);
}

void vec_init(struct vec *v, size_t capacity)
{
	v->size = 0;
	v->capacity = capacity;
	v->data = malloc(capacity * sizeof(*v->data));
}

void vec_push(struct vec *v, double value)
{
	if (v->size == v->capacity) {
		v->capacity = v->capacity ? 2 * v->capacity : 16;
		v->data = realloc(v->data, v->capacity * sizeof(*v->data));
	}
	v->data[v->size++] = value;
}

struct vec vec_make(size_t capacity)
{
	struct vec made = {0, capacity, NULL};

	made.data = xmalloc(capacity * sizeof(double));
	return made;
}

struct matrix *matrix_new(size_t count)
{
	struct matrix *m = xmalloc(sizeof(*m));

	m->rows = 1;
	m->values = xmalloc(count * sizeof(double));
	return m;
}

struct tree *tree_insert(struct tree *tree, long key)
{
	if (!tree) {
		struct tree *leaf = xcalloc(1, sizeof(*leaf));

		leaf->key = key;
		return leaf;
	}
	if (key < tree->key)
		tree->left = tree_insert(tree->left, key);
	else
		tree->right = tree_insert(tree->right, key);
	return tree;
}

size_t checksum(void *block)
{
	keep(block);
	free(block);
	return bytes_in_use;
}
