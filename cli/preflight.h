/* What the runtime could only pass over in silence is refused before the program starts. */
#pragma once

#include "base/error.h"
#include "common/settings.h"

/*
 * Fails if the source, the counters or the probe file cannot be had. Makes the path of that file
 * absolute in the environment.
 */
bool preflight_passes(const struct settings *settings, GError **error);
