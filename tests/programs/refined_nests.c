/* Two functions with the same calls and time. The code around one suggests far more calls. */
#define KEEP __attribute__((noinline))

static volatile int two = 2;
static volatile unsigned long state;

KEEP void in_one_loop(void)
{
	for (int i = 0; i < 2000000; i++)
		state = state * state + 1;
}

KEEP void in_five_loops(void)
{
	for (int i = 0; i < 2000000; i++)
		state = state * state + 3;
}

static void (*volatile pointer)(void) = in_five_loops;

int main(void)
{
	for (int i = 0; i < 16 * two; i++)
		in_one_loop();
	for (int i = 0; i < two; i++) {
		for (int j = 0; j < two; j++) {
			for (int k = 0; k < two; k++) {
				for (int l = 0; l < two; l++) {
					for (int m = 0; m < two; m++)
						pointer();
				}
			}
		}
	}
	return 0;
}
