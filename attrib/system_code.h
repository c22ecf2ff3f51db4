/* Tells the user's own code from what the system and the compiler supply. */
#pragma once

#include "attrib/database.h"
#include "common/system_paths.h"

bool is_system_source(const char *path);
bool is_users_code(const struct db_address *address, const struct position *position);

/* Code in which a thread waits for others: that of OpenMP and of locks. */
bool is_thread_runtime(const char *module_path, const char *function);
