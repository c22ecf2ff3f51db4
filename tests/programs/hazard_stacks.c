/* Unusual stacks and code, and the state that a sample must leave alone. */
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096UL

static struct node *ring;

KEEP void prepare(void)
{
	ring = make_ring(malloc(BIG), BIG); /* @work */
	/* Lazy binding takes kilobytes of stack. */
	(void)cpu_seconds();
}

KEEP void work(void)
{
	follow(ring, 0.15);
	NO_TAIL_CALL;
}

/* An overflow faults instead of going unnoticed. */
static char *guarded_stack(size_t size)
{
	char *pages =
		mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(pages != MAP_FAILED && mprotect(pages, PAGE, PROT_NONE) == 0);
	return pages + PAGE;
}

static void *work_near_end_of_stack(void *unused)
{
	pthread_attr_t attributes;
	size_t size;
	void *bottom;

	MUST(pthread_getattr_np(pthread_self(), &attributes) == 0);
	MUST(pthread_attr_getstack(&attributes, &bottom, &size) == 0);

	volatile char used[(char *)&size - (char *)bottom - 2048];
	used[0] = 0;
	sink = malloc(100 + used[0]);
	free(sink);
	work();
	return unused;
}

KEEP void smallest_thread_stack(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	sink = malloc(1);
	free(sink);
	prepare();
	pthread_attr_init(&attributes);
	MUST(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	MUST(pthread_create(&thread, &attributes, work_near_end_of_stack, NULL) == 0);
	pthread_join(thread, NULL);
}

static void use_signal_stack(size_t size)
{
	stack_t stack = {.ss_sp = guarded_stack(size), .ss_size = size};

	if (sigaltstack(&stack, NULL) != 0) {
		printf("the kernel refuses a signal stack of %zu bytes\n", size);
		exit(77);
	}
}

/* The traditional MINSIGSTKSZ, which today's register state does not fit in. */
KEEP void tiny_signal_stack(void)
{
	prepare();
	use_signal_stack(2048);
	work();
}

static void work_in_handler(int number)
{
	(void)number;
	work();
}

/* Room for the program's one signal, but not for another on top. */
KEEP void busy_on_small_signal_stack(void)
{
	struct sigaction action = {.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK};

	prepare();
	use_signal_stack((size_t)sysconf(_SC_MINSIGSTKSZ) + 1024);
	MUST(sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
	work();
}

static void use_much_stack(int number)
{
	volatile char buffer[1 << 20];

	for (size_t i = sizeof(buffer); i > 0; i -= 512)
		buffer[i - 1] = (char)number;
}

/* With no signal stack set, SA_ONSTACK means the ordinary, large stack. */
KEEP void large_handler_without_signal_stack(void)
{
	struct sigaction action = {.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK};

	prepare();
	MUST(sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
	work();
}

static ucontext_t scheduler, routines[4];

static void coroutine(int index)
{
	for (;;) {
		sink = malloc(100);
		free(sink);
		follow(ring, 0.001);
		swapcontext(&routines[index], &scheduler);
	}
}

KEEP void coroutines(void)
{
	prepare();
	for (volatile int i = 0; i < 4; i++) {
		getcontext(&routines[i]);
		routines[i].uc_stack.ss_size = 2 * PAGE;
		routines[i].uc_stack.ss_sp = i % 2 ? malloc(2 * PAGE) : guarded_stack(2 * PAGE);
		makecontext(&routines[i], (void (*)(void))coroutine, 1, i);
	}
	for (volatile int turn = 0; turn < 4 || cpu_seconds() < 0.2; turn++)
		swapcontext(&scheduler, &routines[turn % 4]);
}

static void switch_to_scheduler(int number)
{
	(void)number;
	swapcontext(&routines[0], &scheduler);
}

static void raise_repeatedly(void)
{
	for (;;)
		raise(SIGUSR1);
}

/* The handler stays suspended on the coroutine's stack, while samples are taken. */
KEEP void preempted_coroutine(void)
{
	struct sigaction action = {.sa_handler = switch_to_scheduler, .sa_flags = SA_ONSTACK};

	prepare();
	MUST(sigaction(SIGUSR1, &action, NULL) == 0 && getcontext(&routines[0]) == 0);
	routines[0].uc_stack = (stack_t){.ss_sp = guarded_stack(16 * PAGE), .ss_size = 16 * PAGE};
	makecontext(&routines[0], raise_repeatedly, 0);
	for (volatile int turn = 0; turn < 5; turn++) {
		swapcontext(&scheduler, &routines[0]);
		follow(ring, 0.03);
	}
}

static jmp_buf recovery_point;

static void jump_out(int number)
{
	longjmp(recovery_point, number);
}

KEEP void jumps_off_signal_stack(void)
{
	struct sigaction action = {.sa_handler = jump_out, .sa_flags = SA_ONSTACK | SA_NODEFER};

	prepare();
	use_signal_stack(16 * PAGE);
	MUST(sigaction(SIGUSR1, &action, NULL) == 0);
	if (setjmp(recovery_point) == 0)
		raise(SIGUSR1);
	work();
}

KEEP void descend(int depth)
{
	if (depth) {
		descend(depth - 1);
	} else {
		sink = malloc(100);
		work();
	}
	NO_TAIL_CALL;
}

KEEP void deep_recursion(void)
{
	prepare();
	descend(100000);
}

/* Follows a ring for a while, with rubbish for a frame pointer. */
#define CHASE(name, before, after)                                                            \
	struct node *name(struct node *node);                                                 \
	__asm__(".pushsection .text\n.type " #name ", @function\n" #name ":\n" before         \
		"push %rbp; mov $0x1238, %ebp; mov %rdi, %rax; mov $50000, %ecx\n"            \
		"1: mov (%rax), %rax; dec %ecx; jnz 1b; pop %rbp; ret\n" after ".size " #name \
		", . - " #name "\n.popsection\n")

CHASE(without_records, "", "");
CHASE(wild_frame, ".cfi_startproc; .cfi_def_cfa %rbp, 16\n", ".cfi_endproc\n");
CHASE(distant_frame, ".cfi_startproc; .cfi_def_cfa_offset 0x40000000\n", ".cfi_endproc\n");
CHASE(endless_frame, ".cfi_startproc; .cfi_def_cfa_offset 0; .cfi_same_value %rip\n",
      ".cfi_endproc\n");
/* The frame's address is an expression that jumps to itself. */
CHASE(looping_rule, ".cfi_startproc; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n", ".cfi_endproc\n");

KEEP void chase_with(struct node *(*chase)(struct node *))
{
	prepare();
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
		ring = chase(ring);
}

KEEP void no_unwind_records(void)
{
	chase_with(without_records);
}

KEEP void wrong_unwind_records(void)
{
	struct node *(*const all[])(struct node *) = {wild_frame, distant_frame, endless_frame};

	prepare();
	for (size_t i = 0; i < 3 || cpu_seconds() < 0.2; i++)
		ring = all[i % 3](ring);
}

KEEP void looping_unwind_record(void)
{
	chase_with(looping_rule);
}

KEEP void generated_code(void)
{
	/* mov %rdi, %rax; mov $65536, %ecx; 1: mov (%rax), %rax; dec %ecx; jnz 1b; ret */
	static const char code[] = "\x48\x89\xf8\xb9\0\0\1\0\x48\x8b\0\xff\xc9\x75\xf9\xc3";

	prepare();
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;) {
		char *page = guarded_stack(PAGE), *start = page + PAGE - sizeof(code);

		memcpy(start, code, sizeof(code));
		MUST(mprotect(page, PAGE, PROT_EXEC) == 0);
		ring = ((struct node * (*)(struct node *)) start)(ring);
		munmap(page - PAGE, 2 * PAGE);
	}
}

KEEP void keeps_errno(void)
{
	prepare();
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;) {
		*(volatile int *)&errno = EDOM;
		ring = without_records(ring);
		sink = malloc(100);
		free(sink);
		follow(ring, 0.001);
		MUST(*(volatile int *)&errno == EDOM);
	}
}

KEEP void keeps_floating_point_state(void)
{
	prepare();
	fesetround(FE_UPWARD);
	feenableexcept(FE_ALL_EXCEPT);
	for (int i = 0; i < 30 || clock() < CLOCKS_PER_SEC / 6; i++) {
		/* A new size takes the slow path of the profiler's wrapper. */
		sink = malloc(100 + (size_t)i);
		free(sink);
		for (int step = 0; step < 20000; step++)
			ring = ring->next;
		MUST(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == 0);
		MUST(fegetexcept() == FE_ALL_EXCEPT);
	}
	fedisableexcept(FE_ALL_EXCEPT);
}

#define VECTOR_CLOBBERS                                                                         \
	"memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
		"xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define EACH_VECTOR(move) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" move "\n.endr\n"

#define EACH_WIDE_VECTOR(move) \
	EACH_VECTOR(move)      \
	".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" move "\n.endr\n"
#define EACH_MASK(move) ".irp n,0,1,2,3,4,5,6,7\n" move "\n.endr\n"

/*
 * Loads `bytes` of registers from %2, follows the ring, and stores them at %3. This file is
 * compiled without AVX-512, so the registers that only it has need no clobbers.
 */
#define KEEPS_REGISTERS(name, feature, bytes, load, store)                              \
	KEEP void name(void)                                                            \
	{                                                                               \
		unsigned char before[bytes], after[bytes];                              \
                                                                                        \
		if (!__builtin_cpu_supports(feature)) {                                 \
			puts("this processor has no " feature);                         \
			exit(77);                                                       \
		}                                                                       \
		for (size_t i = 0; i < sizeof(before); i++)                             \
			before[i] = (unsigned char)(i % 251);                           \
		prepare();                                                              \
		for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;) {         \
			int steps = 50000;                                              \
                                                                                        \
			__asm__ volatile(load "1: mov (%0), %0; dec %1; jnz 1b\n" store \
					      "vzeroupper"                              \
					 : "+&r"(ring), "+&r"(steps)                    \
					 : "r"(before), "r"(after)                      \
					 : VECTOR_CLOBBERS);                            \
			MUST(memcmp(before, after, sizeof(before)) == 0);               \
		}                                                                       \
	}

KEEPS_REGISTERS(keeps_vector_registers, "avx", 16 * 32, EACH_VECTOR("vmovdqu 32*\\n(%2), %%ymm\\n"),
		EACH_VECTOR("vmovdqu %%ymm\\n, 32*\\n(%3)"))
KEEPS_REGISTERS(keeps_avx512_registers, "avx512f", 32 * 64 + 8 * 2,
		EACH_WIDE_VECTOR("vmovdqu64 64*\\n(%2), %%zmm\\n")
			EACH_MASK("kmovw 2048+2*\\n(%2), %%k\\n"),
		EACH_WIDE_VECTOR("vmovdqu64 %%zmm\\n, 64*\\n(%3)")
			EACH_MASK("kmovw %%k\\n, 2048+2*\\n(%3)"))

SCENARIO_MAIN(SCENARIO(smallest_thread_stack), SCENARIO(tiny_signal_stack),
	      SCENARIO(busy_on_small_signal_stack), SCENARIO(large_handler_without_signal_stack),
	      SCENARIO(coroutines), SCENARIO(preempted_coroutine), SCENARIO(jumps_off_signal_stack),
	      SCENARIO(deep_recursion), SCENARIO(no_unwind_records), SCENARIO(wrong_unwind_records),
	      SCENARIO(looping_unwind_record), SCENARIO(generated_code), SCENARIO(keeps_errno),
	      SCENARIO(keeps_floating_point_state), SCENARIO(keeps_vector_registers),
	      SCENARIO(keeps_avx512_registers))
