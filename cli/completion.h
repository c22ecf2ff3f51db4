/*
 * What the scripts in completion/ ask, so that they need no list of their own. `memwhere
 * --complete` and `memwhere COMMAND --complete WORD...` print what may stand for the last word: a
 * line with "files", "directories", "program N" (word N, from 1, starts a command line), or "words"
 * and then lines of "word:description".
 */
#pragma once

#include "cli/command.h"

#define COMPLETE_OPTION "--complete"

void complete_commands(const struct command *const *commands);
/* With `runs_program`, the first word that is no option starts a command line. */
void complete_arguments(const struct command *command, const GOptionEntry *entries, char **words,
			bool runs_program);
