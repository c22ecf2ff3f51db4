/* Waits for a list of records, from source lines that would be markup in a web page. */
#include <stdlib.h>
#include <time.h>

#define COUNT (1 << 20)

struct record {
	struct record *next;
	char flag;
	double unused[6];
};

static __attribute__((noinline)) struct record *walk(struct record *at)
{
	for (int i = 0; i < COUNT / 8; i++)
		at = at->next; /* </script><img src=x onerror="alert(1)"><!-- */
	return at;
}

int main(void)
{
	struct record *records = malloc(COUNT * sizeof(*records)); /* <b>"bold"</b> &amp; */
	struct record *at = records;

	for (size_t i = 0; i < COUNT; i++)
		records[i].next = &records[(i * 1664525 + 1013904223) % COUNT];
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		at = walk(at);

	int status = !at;
	free(records);
	return status;
}
