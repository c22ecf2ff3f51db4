/* The output formats of a trace. They stream, where those of a report are built in memory. */
#pragma once

#include <stdio.h>

#include "attrib/trace/trace.h"

/* Gives up early once `out` has an error, which is the caller's to report. */
bool chrome_write(const struct trace *trace, FILE *out, GError **error);

#define OTF2_ARCHIVE_NAME "traces"

/* False, with an error, if memwhere was built without the OTF2 library. */
bool otf2_is_available(GError **error);
/* Into an empty directory. */
bool otf2_write(const struct trace *trace, const char *directory, GError **error);
