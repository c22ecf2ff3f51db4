/* memwhere-mpi search: rank 0 steers a running job, and all ranks read its profiles. */
#pragma once

#include "cli/command.h"

extern const struct command steer_command;
