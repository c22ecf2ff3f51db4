/*
 * A sanitized program keeps the preload if a raw system call starts it, as from Go or a static
 * program. The runtime then stays idle.
 */
#pragma once

/* Context: start-up. */
bool process_has_sanitizer(void);
