/* CPU time that the job used and no profile holds, from what parents know of their children. */
#pragma once

#include "attrib/database.h"

/* A lower bound, in seconds. NAN if there is none, and some time may be missing all the same. */
double compute_missing_cpu_seconds(const struct database *database);

/* A process that `memwhere run` started and whose last image called exec(); or nullptr. */
const struct process_info *find_root_with_unprofiled_exec(const struct database *database);
