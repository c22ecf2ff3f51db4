#include "libprof/process/stderr_message.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/support/sys.h"

static struct stat original_status;

void stderr_message_init(void)
{
	sys(fstat, STDERR_FILENO, &original_status);
}

void stderr_message_print(const char *text)
{
	const uint64_t write_signals = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ);
	struct stat status = {};

	if (SYSCALL_IS_FORBIDDEN(rt_sigtimedwait) || sys(fstat, STDERR_FILENO, &status) != 0 ||
	    status.st_dev != original_status.st_dev || status.st_ino != original_status.st_ino)
		return;
	/* A failed write must not end the program. */
	if (sys(write, STDERR_FILENO, text, strlen(text)) < 0)
		sys(rt_sigtimedwait, &write_signals, 0, &(struct timespec){},
		    sizeof(write_signals));
}
