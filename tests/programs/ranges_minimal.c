/* Uses memwhere.h and nothing else, as C or C++, as a program or a library. */
#include "../../include/memwhere.h"

#ifdef __cplusplus
extern "C" char *name_table(void);
#endif

static char table[6 << 20];

char *name_table(void)
{
	memwhere_forget(table, sizeof(table));
	memwhere_name(table, sizeof(table), "gone");
	return table;
}

int main(void)
{
	return *name_table();
}
