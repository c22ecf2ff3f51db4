/* Classifies a binary by its path. Context: async-signal-safe. */
#pragma once

#include "base/util.h"

bool is_openmp_library(const char *path);
/* The libraries of MPI and its transports. */
bool is_message_runtime(const char *path);
/* The C library, and the libraries of languages, OpenMP and MPI. */
bool is_system_runtime(const char *path);
/* Those, Python, and every library that came with the distribution. */
bool is_system_library(const char *path);
/* Those, the distribution's programs, and launchers: everything that a user does not rebuild. */
bool is_system_binary(const char *path);
/* Only with source lines is one taken for the user's own. */
bool is_python_package(const char *path);
