/* Some calls of libdwarf crash on damaged lists. Around those, a crash becomes an error message. */
#pragma once

#include "attrib/elf_file.h"

/* Until crash_note_end(), a crash ends the process with status 1 and a line that names the file. */
void crash_note_begin(const struct elf_file *file);
void crash_note_end(void);
