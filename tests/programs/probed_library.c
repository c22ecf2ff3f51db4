static volatile long offset;

__attribute__((noinline)) long in_library(long value)
{
	return value + offset;
}

__attribute__((constructor)) static void on_load(void)
{
	offset = in_library(1) + 1;
}

#ifdef VERSION
long version(void)
{
	return VERSION;
}
#endif
