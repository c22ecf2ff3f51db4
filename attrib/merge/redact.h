/* Implements --no-source. */
#pragma once

#include "attrib/database.h"

/*
 * Removes source text and program arguments, and replaces the path of each mapped file, which is
 * usually an argument, by a digest. Idempotent. The database must be sorted afterwards.
 */
void redact_database(struct database *database);
