/*
 * This process's file. Each save writes a whole snapshot and renames it into place, so the file
 * is always complete in itself, and no descriptor stays open for the program to trip over.
 */
#pragma once

#include "profile/format.h"

/* Joins the run of an ancestor, or claims a directory. Context: an ordinary thread. */
void output_init(void);

/* Context: async-signal-safe, with signals blocked. */
void output_save(enum process_end end);
/* Leaves the end as it was last given. */
void output_save_again(void);

/* nullptr if there is none. */
const char *output_directory(void);

/* Saves a process that goes on. False if it could not be written. Context: as output_save(). */
bool output_flush(void);

/* Later saves write a file even without samples. Returns true if there is none yet. */
bool output_require_file(void);

/* Since the file was last written; -1 if it never was. */
int64_t output_age_ms(void);

/* Saves if enough has happened since the last time. Context: a sample. */
void output_note_sample(uint64_t cpu_ns);

void output_after_fork(void);
