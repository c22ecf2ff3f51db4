/* Functions that call hooks, but not with their own address. Built with -finstrument-functions. */
long in_library(long value);

static long (*volatile pointer)(long);
static volatile long total;

static inline void inlined(void)
{
	total++;
}

__attribute__((noinline, no_instrument_function)) void without_hooks(void)
{
	inlined();
}

int main(void)
{
	/* Without PIE, the library then knows its function by this program's PLT. */
	pointer = in_library;
	for (int i = 0; i < 10; i++) {
		without_hooks();
		pointer(i);
	}
	return 0;
}
