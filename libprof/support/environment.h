/* What the runtime hands to the process's descendants. */
#pragma once

/* As setenv(). Context: start-up, before the program's main(). */
void environment_export(const char *name, const char *value);
