/* Each thread's sums over call paths. A job has millions of them, so they are kept packed. */
#pragma once

#include "attrib/database.h"

/*
 * To the sums over threads; and to `totals`, an array of struct db_cell, if a
 * view of threads has a use for the cell.
 */
void database_add_thread_cell(struct database *database, GArray *totals,
			      const struct db_cell *cell);

/* Adds up the cells of each thread, object and metric, and appends them to the process's. */
void process_add_totals(struct db_process *process, GArray *totals);
/* Of cells that are added up already. */
void process_append_totals(struct db_process *process, const GArray *totals);

/* Of a database whose objects have their numbers. */
void database_sort_totals(struct database *database);

/* Replaces the content of `cells`. Ask in the order of the processes: they may come from a file. */
void process_totals(const struct database *database, const struct db_process *process,
		    GArray *cells);
