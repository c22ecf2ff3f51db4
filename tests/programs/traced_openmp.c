/* Three times a region of two threads. */

static volatile int effect;

int main(void)
{
	for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(2)
		effect = 1;
	}
	return 0;
}
