#include "libprof/broker/client.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/settings.h"
#include "libprof/process/workspace.h"
#include "libprof/support/companions.h"
#include "libprof/support/environment.h"
#include "libprof/support/private_descriptors.h"
#include "libprof/support/text.h"

#define REPLY_TIMEOUT_SECONDS 5
#define MAX_CONNECTION_ATTEMPTS 500
#define ENTRY_PREFIX ENV_BROKER "="

static const char *profile_directory;
static char broker_path[PATH_MAX];
static char environment_entry[sizeof(ENTRY_PREFIX) + BROKER_KEY_LENGTH] = ENTRY_PREFIX;
static char *const key = environment_entry + sizeof(ENTRY_PREFIX) - 1;
static uid_t first_user;
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static atomic_bool is_registered;

static bool inherit_key(void)
{
	const char *text = environment_get(ENV_BROKER);

	first_user = text ? (uid_t)text_take_number(&text, 10) : 0;
	if (!text || *text++ != ':' || strlen(text) != BROKER_KEY_LENGTH)
		return false;
	memcpy(key, text, BROKER_KEY_LENGTH);
	return true;
}

static bool create_key(void)
{
	uint8_t bytes[BROKER_KEY_LENGTH / 2];
	char value[16 + BROKER_KEY_LENGTH] = "";

	if (sys(getrandom, bytes, sizeof(bytes), 0) != sizeof(bytes))
		return false;
	first_user = (uid_t)sys(geteuid);
	text_from_bytes_in_hex(key, bytes, sizeof(bytes));
	text_append_number(value, sizeof(value), first_user);
	text_append(value, sizeof(value), ":");
	text_append(value, sizeof(value), key);
	environment_export(ENV_BROKER, value);
	return true;
}

/* Anyone can bind the name once the broker has gone. */
static bool is_trusted(int connection)
{
	struct ucred peer = {};

	return sys(getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer,
		   &(socklen_t){sizeof(peer)}) == 0 &&
	       (peer.uid == first_user || peer.uid == 0 || peer.uid == (uid_t)sys(geteuid));
}

static int receive_reply(int connection)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
	int result = 0;
	struct msghdr reply = {.msg_iov = &(struct iovec){&result, sizeof(result)},
			       .msg_iovlen = 1,
			       .msg_control = control,
			       .msg_controllen = sizeof(control)};

	if (sys(recvmsg, connection, &reply, MSG_CMSG_CLOEXEC) != sizeof(result))
		return -ECONNREFUSED;
	if (reply.msg_flags & MSG_CTRUNC)
		return -EMFILE;
	if (CMSG_FIRSTHDR(&reply))
		memcpy(&result, CMSG_DATA(CMSG_FIRSTHDR(&reply)), sizeof(result));
	return result;
}

int broker_send_request(enum broker_operation operation, const char *name, int open_flags)
{
	struct broker_request request = {.operation = operation, .open_flags = open_flags};
	int connection = profile_directory
				 ? (int)sys(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)
				 : -1;
	const struct timeval timeout = {.tv_sec = REPLY_TIMEOUT_SECONDS};
	int result = -ECONNREFUSED;

	if (connection < 0)
		return result;
	memcpy(request.key, key, sizeof(request.key));
	text_append(request.name, sizeof(request.name), name);
	if (sys(setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0 &&
	    sys(setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
	    sys(connect, connection, &address, sizeof(address)) == 0 && is_trusted(connection) &&
	    sys(sendto, connection, &request, sizeof(request), MSG_NOSIGNAL, 0, 0) ==
		    sizeof(request))
		result = receive_reply(connection);
	sys(close, connection);
	return result;
}

static void register_process([[maybe_unused]] void *unused)
{
	is_registered = broker_send_request(BROKER_REGISTER, "", 0) == 0;
}

/* It keeps all signals blocked, and outlives the program's process group. */
static int execute_broker([[maybe_unused]] void *unused)
{
	if (descriptors_leave_table() &&
	    sys(socket, AF_UNIX, SOCK_SEQPACKET, 0) == BROKER_SOCKET_FD &&
	    sys(openat, AT_FDCWD, profile_directory, O_RDONLY | O_DIRECTORY) ==
		    BROKER_DIRECTORY_FD &&
	    sys(bind, BROKER_SOCKET_FD, &address, sizeof(address)) == 0 &&
	    sys(listen, BROKER_SOCKET_FD, SOMAXCONN) == 0 && sys(setsid) >= 0)
		sys(execve, broker_path, ((char *[]){BROKER_NAME, nullptr}),
		    ((char *[]){environment_entry, nullptr}));
	return EXIT_FAILURE;
}

/* It exits at once, so that the broker is no child of the program. */
static int run_intermediate_process([[maybe_unused]] void *unused)
{
	clone_and_suspend(execute_broker, nullptr, 0);
	return EXIT_SUCCESS;
}

/* A copy of the program that only waits, with no exit signal, so that wait() does not see it. */
[[noreturn]] static void run_permanent_parent(void)
{
	if (descriptors_leave_table() && sys(setsid) >= 0)
		run_child_process(execute_broker, nullptr, 0);
	cpu_syscall(SYS_exit_group, 0, 0, 0, 0, 0, 0);
	unreachable();
}

static bool adopts_orphans(void)
{
	int is_subreaper = 0;

	sys(prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
	return is_subreaper || sys(getpid) == 1;
}

static void start_and_register([[maybe_unused]] void *unused)
{
	int attempt_count = 1;

	with_private_descriptors(register_process, nullptr);
	if (is_registered || !can_create_process() ||
	    sys(faccessat, AT_FDCWD, profile_directory, W_OK) != 0)
		return;
	if (!adopts_orphans())
		run_child_process(run_intermediate_process, nullptr, 0);
	else if (sys(clone, 0) == 0)
		run_permanent_parent();
	else
		attempt_count = MAX_CONNECTION_ATTEMPTS;
	for (;;) {
		with_private_descriptors(register_process, nullptr);
		if (is_registered || --attempt_count == 0)
			return;
		sys_sleep(NS_PER_MS);
	}
}

/* Always asks, since this may be a child of vfork(), or in a new network namespace. */
void broker_start(void)
{
	if (profile_directory)
		workspace_call_anyhow(start_and_register, nullptr);
}

void broker_start_if_privileged(void)
{
	if (profile_directory && sys(geteuid) == 0)
		broker_start();
}

static void register_privately([[maybe_unused]] void *unused)
{
	with_private_descriptors(register_process, nullptr);
}

void broker_init(const char *directory)
{
	if ((!inherit_key() && !create_key()) || !companion_get_path(BROKER_NAME, broker_path))
		return;
	profile_directory = directory;
	/* The name is public, so it depends on only half of the key. */
	text_append(address.sun_path + 1, sizeof(address.sun_path) - 1, BROKER_NAME "-");
	text_append_number(address.sun_path + 1, sizeof(address.sun_path) - 1,
			   text_hash(directory, text_hash(key + BROKER_KEY_LENGTH / 2, 0)));
	/* An ancestor has given up its access, and may exit before this process first saves. */
	if (sys(faccessat, AT_FDCWD, directory, W_OK) != 0)
		workspace_call_anyhow(register_privately, nullptr);
}

void broker_after_fork(void)
{
	if (is_registered)
		workspace_call_anyhow(register_privately, nullptr);
}
