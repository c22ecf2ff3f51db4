#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "attrib/output_file.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "common/job.h"
#include "viewer/refinement.h"
#include "viewer/terminal.h"

#define RESULT_NAME "probes.filter"
/* In the second run, estimates may be far off, and the guard only has to keep it bearable. */
#define TRIAL_BUDGET 0.5

struct request {
	char **program;
	const char *directory;
	bool is_json;
	off_t input_offset; /* negative unless stdin can be read again */
};

struct trial {
	const struct request *request;
	const char *output, *filter;
	double budget;
};

static int start_trial(void *argument)
{
	const struct trial *trial = argument;
	const char *options[] = {"-q",
				 "-o",
				 trial->output,
				 "--probe-file",
				 trial->filter,
				 "--budget",
				 intern_printf("%f", 100 * trial->budget),
				 nullptr};

	if (trial->request->is_json)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (trial->request->input_offset >= 0)
		lseek(STDIN_FILENO, trial->request->input_offset, SEEK_SET);
	return run_with_options(options, trial->request->program);
}

/* Not by intern_text(), since a path need not be UTF-8. */
static const char *path_in(const struct request *request, const char *name)
{
	g_autofree char *path = g_strconcat(request->directory, "/", name, nullptr);

	return g_intern_string(path);
}

static bool write_filter(const char *path, const struct refinement *refinement, bool counts_others,
			 GError **error)
{
	g_autoptr(GString) text = g_string_new(nullptr);

	refinement_write_filter(text, refinement, counts_others);
	return write_output(path, text->str, text->len, nullptr, error);
}

static bool fail_for_status(const struct request *request, size_t round, int status, GError **error)
{
	const char *how = status < 0 ? intern_printf("could not be started (%s)", g_strerror(errno))
				     : launch_describe_end(status);

	return fail(error, "%s %s in run %zu%s; %s", request->program[0], how, round,
		    round > 1 && request->input_offset < 0 && !isatty(STDIN_FILENO)
			    ? " (a pipe as its input can be read only once)"
			    : "",
		    round == 1 ? "refine needs a run that succeeds, and then a new directory"
			       : intern_printf("the choice after run %zu is in %s", round - 1,
					       path_in(request, RESULT_NAME)));
}

static bool run_round(const struct request *request, struct refinement *refinement, GError **error)
{
	size_t round = refinement->round_count + 1;
	bool counts_others = refinement_counts_others(refinement);
	struct trial trial = {request, path_in(request, intern_printf("run-%zu", round)),
			      path_in(request, intern_printf("run-%zu.filter", round)),
			      counts_others ? MAX(TRIAL_BUDGET, refinement->budget)
					    : refinement->budget};

	if (!write_filter(trial.filter, refinement, counts_others, error))
		return false;
	fprintf(stderr, "memwhere: run %zu of at most %d, timing %s\n", round, MAX_ROUNDS,
		format_plural(refinement->choice.functions, "function"));

	int64_t start = g_get_monotonic_time();
	int status = launch_and_go_on(start_trial, &trial);
	double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
	if (status)
		return fail_for_status(request, round, status, error);

	g_autoptr(Database) database = database_load_keeping_names(
		trial.output, &(struct load_options){.with_threads = true}, error);
	g_autoptr(Answer) answer =
		database ? query_run(database, &(struct query){}, error) : nullptr;
	if (!answer)
		return false;
	refinement_add_round(refinement, database, answer, seconds);
	if (!refinement->candidates.all->len)
		return fail(
			error,
			"no sample of %s fell into a function that has a symbol; give it a longer run, and do not strip it",
			request->program[0]);
	return write_filter(path_in(request, RESULT_NAME), refinement, false, error);
}

static bool make_directory(const struct request *request, GError **error)
{
	const char *path = request->directory;

	if (g_mkdir_with_parents(path, OWNER_ONLY_DIRECTORY_MODE) != 0)
		return fail(error, "cannot make %s: %s; name another directory with -o", path,
			    g_strerror(errno));
	return !g_file_test(path_in(request, "run-1"), G_FILE_TEST_EXISTS) ||
	       fail_for_earlier_run(path, error);
}

static int refine(const struct request *request, double budget)
{
	g_autoptr(GError) error = nullptr;
	g_autofree char *found = launch_find_program(request->program[0], &error);
	g_autoptr(GString) out = g_string_new(nullptr);
	bool is_well = found && make_directory(request, &error);
	struct refinement refinement;

	refinement_init(&refinement, budget);

	while (is_well && !refinement_is_over(&refinement))
		is_well = run_round(request, &refinement, &error);
	terminal_use(STDOUT_FILENO);
	if (is_well && request->is_json)
		refinement_write_json(out, &refinement, path_in(request, RESULT_NAME));
	else if (is_well)
		refinement_write_text(out, &refinement, path_in(request, RESULT_NAME),
				      request->program);
	refinement_destroy(&refinement);
	return is_well ? write_text(out, nullptr, nullptr) : report_failure("%s", error->message);
}

static int run(const struct command *command, char **arguments)
{
	g_autofree char *budget_text = nullptr, *output = nullptr, *format_name = nullptr;
	const GOptionEntry entries[] = {
		{"budget", 0, 0, G_OPTION_ARG_FILENAME, &budget_text,
		 "The probes may add this much to the run's time", "PERCENT"},
		{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		 "Keep the runs and the probe file in this directory", "DIR"},
		format_option(&format_name),
		{},
	};
	g_auto(GStrv) program = parse_options(command, arguments, entries, nullptr, true);
	bool is_json;
	double budget = budget_text ? budget_from_text(budget_text) : 0;

	if (!program || !parse_is_json(command, format_name, &is_json))
		return EXIT_USAGE;
	if (!budget)
		return report_usage(command, "%s", BUDGET_PROBLEM);
	if (!*program)
		return report_usage(command, "refine takes a program");
	if (job_from_environment().rank >= 0)
		return report_failure(
			"refine runs the job several times, so it goes before the launcher: memwhere refine --budget %g -- mpirun ...",
			100 * budget);

	const char *directory =
		output ? output
		       : intern_printf("memwhere-refine-%s-%d", base_name(program[0]), getpid());
	return refine(
		&(struct request){program, directory, is_json, lseek(STDIN_FILENO, 0, SEEK_CUR)},
		budget);
}

const struct command refine_command = {
	.name = "refine",
	.arguments = "--budget PERCENT [--] PROGRAM [ARG...]",
	.purpose = "Choose the probes that explain the most within a budget",
	.examples =
		"Examples:\n"
		"  memwhere refine --budget 5% -o chosen ./solver small.dat\n"
		"  memwhere run --probe-file chosen/probes.filter --budget 5% ./solver large.dat\n"
		"  memwhere refine --budget 1 -- mpirun -n 4 ./solver\n",
	.run = run,
};
