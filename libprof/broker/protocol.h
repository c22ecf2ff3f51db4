/*
 * A program that changes its user or its root directory loses access to the profile's directory.
 * So the runtime first starts memwhere-broker, which keeps that access, and opens, renames and
 * removes profile files for the run's processes. It ends shortly after the last of them.
 *
 * Each connection to its abstract socket carries one request and one reply, an int that is 0 or
 * -errno. A descriptor comes with the reply to BROKER_OPEN.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#define BROKER_NAME "memwhere-broker"
/* The first user of the run, a colon, and the key that a request must have. */
#define ENV_BROKER "MEMWHERE_BROKER"
#define BROKER_KEY_LENGTH 32
/* A file is written under this suffix, and then renamed. */
#define TEMPORARY_SUFFIX ".new"
#define PROFILE_FILE_MODE 0600

/* The descriptors with which the broker starts. Its environment has only the key. */
#define BROKER_SOCKET_FD 0
#define BROKER_DIRECTORY_FD 1

enum broker_operation {
	BROKER_REGISTER, /* every request keeps the broker alive for as long as its sender lives */
	BROKER_OPEN,
	BROKER_COMMIT, /* renames `name` with TEMPORARY_SUFFIX to `name` */
	BROKER_REMOVE,
};

struct broker_request {
	char key[BROKER_KEY_LENGTH];
	uint32_t operation;
	int32_t open_flags;
	char name[NAME_MAX + 1];
};
