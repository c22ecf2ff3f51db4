/* The formats of `memwhere report` that show a trace. Each returns the exit status. */
#pragma once

#include "cli/command.h"

typedef int trace_exporter(const struct command *command, char **inputs, const char *output,
			   const struct load_options *load);

trace_exporter export_chrome, export_otf2;
