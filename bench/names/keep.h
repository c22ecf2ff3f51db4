/* What the idiom programs share. bench/names.py describes the answers in their comments. */
#ifndef KEEP_H
#define KEEP_H

/* Elements in a KiB: bytes, floats or ints, doubles or pointers, and cells. */
enum {
	KB = 1024,
	KF = 256,
	KD = 128,
	KC = 32
};

#ifdef __cplusplus
extern "C" {
#endif

/* Hides a block from the optimiser, and stores its address nowhere. */
void keep(void *block);

#ifdef __cplusplus
}
#endif

/* Loads from an array of zeros until it has samples. A macro, so that they fall on the line. */
#define CHASE(array)                                       \
	do {                                               \
		int at = 0;                                \
		keep(array);                               \
		for (int step = 0; step < 8000000; step++) \
			at = (array)[at];                  \
		keep((array) + at);                        \
	} while (0)

#endif
