/* A program that uses MPI if it finds it; with STAND_IN, a serial library of MPI's names. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef STAND_IN
int MPI_Init(void)
{
	return 42;
}

int stand_in(void)
{
	return MPI_Init() + 1;
}
#else
__attribute__((weak)) int MPI_Init(void);

int main(void)
{
	printf("%d %d\n", MPI_Init != NULL, dlsym(RTLD_DEFAULT, "PMPI_Init") != NULL);
	return 0;
}
#endif
