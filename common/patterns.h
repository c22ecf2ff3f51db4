/* Names against lists of patterns, whose only wildcard is '*'. Context: async-signal-safe. */
#pragma once

#include "base/util.h"

/* The list ends in nullptr. */
bool matches_any(const char *name, const char *const *patterns);

#define MATCHES(name, ...) matches_any(name, (const char *const[]){__VA_ARGS__, nullptr})
