/* memwhere-broker; see protocol.h. It may be privileged while its clients are not. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/measurement.h"
#include "libprof/broker/protocol.h"
#include "profile/trace_format.h"

#define POLL_INTERVAL_MS 250
/* A daemon's parent may exit before its child has registered. */
#define IDLE_INTERVALS_BEFORE_EXIT 4
#define REQUEST_TIMEOUT_MS 500
#define ALLOWED_OPEN_FLAGS (O_CREAT | O_EXCL | O_TRUNC | O_APPEND)

struct clients {
	pid_t *pids;
	size_t count;
};

static void add_client(struct clients *clients, pid_t pid)
{
	for (size_t i = 0; i < clients->count; i++) {
		if (clients->pids[i] == pid)
			return;
	}

	pid_t *pids = reallocarray(clients->pids, clients->count + 1, sizeof(*pids));
	if (!pids)
		return;
	clients->pids = pids;
	clients->pids[clients->count++] = pid;
}

static void remove_exited_clients(struct clients *clients)
{
	for (size_t i = clients->count; i--;) {
		pid_t pid = clients->pids[i];

		if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH))
			clients->pids[i] = clients->pids[--clients->count];
	}
}

static bool has_suffix(const char *name, const char *suffix)
{
	return strlen(name) > strlen(suffix) &&
	       strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

static bool is_profile_name(const char *name)
{
	return !strchr(name, '/') &&
	       (has_suffix(name, PROFILE_SUFFIX) || has_suffix(name, TRACE_SUFFIX) ||
		has_suffix(name, PROFILE_SUFFIX TEMPORARY_SUFFIX));
}

/* Returns the descriptor for BROKER_OPEN, otherwise 0; or -1 with errno set. */
static int execute_request(const struct broker_request *request)
{
	char temporary[sizeof(request->name) + sizeof(TEMPORARY_SUFFIX)];

	if (request->operation == BROKER_REGISTER)
		return 0;
	errno = EINVAL;
	if (!is_profile_name(request->name))
		return -1;
	snprintf(temporary, sizeof(temporary), "%s" TEMPORARY_SUFFIX, request->name);
	switch (request->operation) {
	case BROKER_OPEN:
		return openat(BROKER_DIRECTORY_FD, request->name,
			      O_WRONLY | O_NOFOLLOW | O_NONBLOCK |
				      (request->open_flags & ALLOWED_OPEN_FLAGS),
			      PROFILE_FILE_MODE);
	case BROKER_COMMIT:
		return renameat(BROKER_DIRECTORY_FD, temporary, BROKER_DIRECTORY_FD, request->name);
	case BROKER_REMOVE:
		return unlinkat(BROKER_DIRECTORY_FD, request->name, 0);
	default:
		return -1;
	}
}

static void send_reply(int connection, int result)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
	int status = result < 0 ? -errno : 0;
	struct msghdr reply = {.msg_iov = &(struct iovec){&status, sizeof(status)},
			       .msg_iovlen = 1};

	if (result > 0) {
		reply.msg_control = control;
		reply.msg_controllen = sizeof(control);
		*CMSG_FIRSTHDR(&reply) = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)),
							  .cmsg_level = SOL_SOCKET,
							  .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(CMSG_FIRSTHDR(&reply)), &result, sizeof(result));
	}
	sendmsg(connection, &reply, MSG_NOSIGNAL | MSG_DONTWAIT);
	if (result > 0)
		close(result);
}

/* In constant time. */
static bool has_key(const struct broker_request *request, const char *key)
{
	unsigned difference = 0;

	for (size_t i = 0; i < BROKER_KEY_LENGTH; i++)
		difference |= (unsigned)(request->key[i] ^ key[i]);
	return difference == 0;
}

static void serve_connection(int connection, const char *key, struct clients *clients)
{
	struct broker_request request;
	struct ucred peer;

	if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, REQUEST_TIMEOUT_MS) != 1 ||
	    recv(connection, &request, sizeof(request), MSG_DONTWAIT) != sizeof(request) ||
	    !has_key(&request, key) ||
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0)
		return;
	request.name[NAME_MAX] = '\0';
	add_client(clients, peer.pid);
	send_reply(connection, execute_request(&request));
}

int main(void)
{
	const char *key = getenv(ENV_BROKER);
	struct clients clients = {};

	if (!key || strlen(key) != BROKER_KEY_LENGTH) {
		fputs(BROKER_NAME ": only memwhere's runtime starts this program\n", stderr);
		return EXIT_FAILURE;
	}
	/* It must not keep the program's file system busy. */
	if (chdir("/") != 0)
		return EXIT_FAILURE;
	for (int idle_count = 0; idle_count < IDLE_INTERVALS_BEFORE_EXIT;) {
		if (poll(&(struct pollfd){BROKER_SOCKET_FD, POLLIN, 0}, 1, POLL_INTERVAL_MS) == 1) {
			int connection = accept(BROKER_SOCKET_FD, nullptr, nullptr);

			if (connection < 0)
				break;
			serve_connection(connection, key, &clients);
			close(connection);
			idle_count = 0;
		} else {
			idle_count = clients.count ? 0 : idle_count + 1;
		}
		remove_exited_clients(&clients);
	}
	free(clients.pids);
	return EXIT_SUCCESS;
}
