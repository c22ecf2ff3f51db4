/* All of the time is in a function whose loop goes back to its first instruction. */
void count_down(long count);

__asm__(".text\n"
	".globl count_down\n"
	".type count_down, @function\n"
	"count_down:\n"
	".cfi_startproc\n"
	"1: nopl 0(%rax, %rax, 1)\n"
	"sub $1, %rdi\n"
	"jg 1b\n"
	"ret\n"
	".cfi_endproc\n"
	".size count_down, .-count_down\n");

int main(void)
{
	for (int i = 0; i < 4; i++)
		count_down(200000000);
	return 0;
}
