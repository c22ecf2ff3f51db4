/* The one message that the runtime may print, where no `memwhere run` is left to do so. */
#pragma once

/* Records which file the standard error is. Context: start-up. */
void stderr_message_init(void);

/*
 * Writes `text`, unless the program has put another file on the descriptor.
 * Context: async-signal-safe, with all signals blocked but faults.
 */
void stderr_message_print(const char *text);
