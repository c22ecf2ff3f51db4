#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/launch.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/preflight.h"
#include "cli/progress.h"
#include "cli/properties.h"
#include "common/measurement.h"
#include "common/port.h"
#include "common/settings.h"
#include "viewer/terminal.h"
#include "viewer/view.h"

/* As a shell has it. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct launch {
	const char *path;
	char **arguments;
	struct measurement measurement;
	bool has_claim;
	bool *has_exec_failed; /* shared with the parent that waits; otherwise nullptr */
};

static int start_program(void *argument)
{
	struct launch *launch = argument;
	char claim[PATH_MAX];

	if (launch->has_claim) {
		launch->measurement.first_pid = getpid();
		measurement_export(&launch->measurement, claim);
		g_setenv(ENV_CLAIM, claim, true);
	}
	launch_exec(launch->path, launch->arguments);
	report_failure(
		"cannot run %s: %s; check its interpreter and that it was built for this machine",
		launch->arguments[0], g_strerror(errno));
	if (launch->has_claim)
		measurement_abandon(&launch->measurement);
	if (launch->has_exec_failed)
		*launch->has_exec_failed = true;
	return EXIT_CANNOT_RUN;
}

static const char *shortest_name(const char *directory)
{
	g_autofree char *current = realpath(".", nullptr);
	const char *prefix = intern_printf("%s/", current ? current : "");

	return current && g_str_has_prefix(directory, prefix) ? directory + strlen(prefix)
							      : directory;
}

static uint64_t get_file_size_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static int report_unreadable_profile(const struct measurement *measurement, const GError *error)
{
	const char *directory = shortest_name(measurement->directory);
	char first_file[PATH_MAX];
	struct stat status;

	measurement_first_file(measurement, first_file);
	if (stat(first_file, &status) != 0 && errno == ENOENT)
		return report_failure(
			"there is no profile: %s or its files were removed during the run; name a directory with -o that the program does not remove",
			directory);
	if (get_file_size_limit() != RLIM_INFINITY && stat(first_file, &status) == 0 &&
	    !status.st_size)
		return report_failure("there is no profile in %s: the file size limit is %" PRIu64
				      " bytes; raise `ulimit -f`",
				      directory, get_file_size_limit());
	return report_failure("%s", error->message);
}

static int print_summary(void *argument)
{
	const struct measurement *measurement = argument;
	const char *input = shortest_name(measurement->directory);
	g_autoptr(GError) error = nullptr;
	struct load_options load = {};

	progress_follow(&load);

	g_autoptr(Database) database = database_load_keeping_names(input, &load, &error);
	g_autoptr(Answer) answer =
		database ? query_run(database, &(struct query){}, &error) : nullptr;
	g_autoptr(GString) out = g_string_new("\n");

	if (!answer)
		return report_unreadable_profile(measurement, error);

	g_autoptr(AslCatalogue) catalogue = nullptr;
	g_autoptr(Findings) findings = properties_test_for(answer, database, &catalogue);
	progress_end();
	terminal_use(STDERR_FILENO);
	text_view.render(
		out, answer,
		&(struct view_options){.input = input, .is_brief = true, .findings = findings});
	fputs(out->str, stderr);
	return EXIT_SUCCESS;
}

static int run_and_summarise(struct launch *launch)
{
	launch->has_exec_failed = mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	int status =
		launch->has_exec_failed == MAP_FAILED ? -1 : launch_and_wait(start_program, launch);
	if (status < 0)
		return report_failure("cannot start %s: %s", launch->arguments[0],
				      g_strerror(errno));
	/* In a child of its own, so that no fault of ours can change the program's exit status. */
	if (!*launch->has_exec_failed)
		launch_and_wait(print_summary, &launch->measurement);
	launch_exit_like(status);
}

/* Under `memwhere run mpirun memwhere run`, the inner run also inherits the outer one's -o. */
static bool join_outer_run(struct launch *launch, const char *requested)
{
	g_autofree char *resolved = requested ? realpath(requested, nullptr) : nullptr;

	return measurement_inherit(&launch->measurement) &&
	       (!requested || g_strcmp0(resolved, launch->measurement.directory) == 0);
}

/* `result` is from measurement_claim(). */
static bool fail_for_claim(const char *requested, int result, GError **error)
{
	const char *name = requested ? requested : "a directory here";

	if (result == -EEXIST)
		return fail_for_earlier_run(name, error);
	if (result == -EFBIG)
		return fail(error, "the file size limit is %" PRIu64 " bytes; raise `ulimit -f`",
			    get_file_size_limit());
	return fail(error, "cannot write the profile to %s: %s; name another directory with -o",
		    name, g_strerror(-result));
}

/* Falls back to a numbered directory, then to the default one. Its creator says which. */
static int claim_for_rank(struct measurement *measurement, const char *requested,
			  const char *program)
{
	int result = measurement_claim(measurement, requested, program, true);

	if (result && (!requested || measurement_claim(measurement, nullptr, program, true) != 0))
		return result;
	if (!measurement->has_created_marker)
		return 0;

	const char *directory = shortest_name(measurement->directory);
	if (result)
		report_failure("cannot write to %s: %s; the profile goes to %s", requested,
			       g_strerror(-result), directory);
	else if (measurement->is_renumbered)
		report_failure("%s holds an earlier run; the profile goes to %s",
			       requested ? requested : "the default directory", directory);
	return 0;
}

/* Returns 0 or -errno. */
static int claim_directory(struct launch *launch, const char *requested)
{
	const char *program = launch->arguments[0];

	if (join_outer_run(launch, requested))
		return 0;

	int result =
		job_from_environment().rank >= 0
			? claim_for_rank(&launch->measurement, requested, program)
			: measurement_claim(&launch->measurement, requested, program, !requested);
	launch->has_claim = result == 0;
	return result;
}

/* True in a serial run, and in the lowest rank that --ranks selects. */
static bool is_first_selected_rank(const struct settings *settings)
{
	int32_t rank = job_from_environment().rank;

	return rank <= 0 || !settings_count_ranks(settings, 0, (uint64_t)rank - 1);
}

/* The cause may be specific to a node, so the first rank need not be among those that fail. */
static void report_unprofiled_rank(const char *program, const struct settings *settings,
				   const char *cause)
{
	int result = measurement_elect_reporter(settings->output, program);

	if (!result || (result != -EEXIST && is_first_selected_rank(settings)))
		report_failure("%s runs without a profile in rank %" PRId32
			       " on %s, and in any rank with the same error: %s",
			       program, job_from_environment().rank, g_get_host_name(), cause);
}

static bool prepare_runtime(const char *path, const struct settings *settings, GError **error)
{
	if (!PORT_HAS_RUNTIME)
		return fail(error, PORT_WITHOUT_RUNTIME);
	return preflight_passes(settings, error) && launch_preload_runtime(path, settings, error);
}

static int profile(char **arguments, const struct settings *settings)
{
	g_autoptr(GError) error = nullptr;
	g_autofree char *path = launch_find_program(arguments[0], &error);
	struct launch launch = {.path = path, .arguments = arguments};
	int32_t rank = job_from_environment().rank;

	if (!path) {
		report_failure("%s", error->message);
		return g_file_test(arguments[0], G_FILE_TEST_EXISTS) && strchr(arguments[0], '/')
			       ? EXIT_CANNOT_RUN
			       : EXIT_NOT_FOUND;
	}
	if (rank >= 0 && !settings_count_ranks(settings, (uint64_t)rank, (uint64_t)rank))
		return start_program(&launch);

	const char *obstacle = PORT_HAS_RUNTIME ? launch_why_unprofiled(path) : nullptr;
	if (obstacle) {
		if (is_first_selected_rank(settings))
			report_failure("%s runs without a profile: %s", arguments[0], obstacle);
		return start_program(&launch);
	}

	char **original_environment = g_get_environ();
	int claim_result = prepare_runtime(path, settings, &error)
				   ? claim_directory(&launch, settings->output)
				   : 0;
	if (claim_result)
		fail_for_claim(settings->output, claim_result, &error);
	if (!error) {
		g_strfreev(original_environment);
		return rank >= 0 || environment_switch(ENV_QUIET) || !launch.has_claim
			       ? start_program(&launch)
			       : run_and_summarise(&launch);
	}

	/* A rank that exits would end the whole job, so it runs without the preloaded runtime. */
	environ = original_environment;
	if (rank >= 0)
		report_unprofiled_rank(arguments[0], settings, error->message);
	else if (claim_result == -EFBIG)
		report_failure("%s runs without a profile: %s", arguments[0], error->message);
	else
		return report_failure("%s", error->message);
	return start_program(&launch);
}

/* The runtime's own check follows, but that has no suggestions. */
static bool check_choices(const struct command *command)
{
	const char *sources[SOURCE_RECORDED + 1] = {nullptr},
					      *clocks[CLOCK_KIND_NONE + 1] = {nullptr};

	memcpy(sources, access_source_names, SOURCE_RECORDED * sizeof(*sources));
	memcpy(clocks, clock_kind_names, CLOCK_KIND_NONE * sizeof(*clocks));
	return parse_choice(command, "--source", environment_get(ENV_SOURCE), sources) >= 0 &&
	       parse_choice(command, "--clock", environment_get(ENV_CLOCK), clocks) >= 0;
}

/* Each option is handed to the runtime in a variable. */
static const struct run_option {
	const char *name, *variable;
	const char *value_name; /* nullptr for a switch */
	const char *separator; /* of its values, if it may be repeated */
	const char *purpose;
	char letter;
} options[] = {
	{"output", ENV_OUTPUT, "DIR", nullptr, "Write the profile into this directory", 'o'},
	{"quiet", ENV_QUIET, nullptr, nullptr, "Print no summary", 'q'},
	{"source", ENV_SOURCE, "SOURCE", nullptr,
	 "Measure latency by auto, pebs, ibs, runahead or none", 0},
	{"clock", ENV_CLOCK, "CLOCK", nullptr, "Sample by the auto, perf or posix clock", 0},
	{"rate", ENV_RATE, "HZ", nullptr, "Samples per CPU second and thread (default: 250)", 0},
	{"ranks", ENV_RANKS, "LIST", nullptr, "Profile only these ranks, such as 0-63,128", 0},
	{"counter", ENV_COUNTER, "EVENT", ",", "Also count this PAPI event", 0},
	{"probe", ENV_PROBE, "GLOB", GLOB_SEPARATOR, "Count and time the calls of these functions",
	 0},
	{"count", ENV_COUNT, "GLOB", GLOB_SEPARATOR, "Only count the calls of these functions", 0},
	{"probe-file", ENV_PROBE_FILE, "FILE", nullptr,
	 "Time the functions that this list or Score-P filter selects", 0},
	{"budget", ENV_BUDGET, "PERCENT", nullptr, "Take out probes that cost far more than this",
	 0},
	{"trace", ENV_TRACE, nullptr, nullptr, "Record each timed call and message", 0},
	{"mpi", ENV_MPI, nullptr, nullptr, "Time MPI calls by call site", 0},
	{"openmp", ENV_OPENMP, nullptr, nullptr, "Time OpenMP regions, and each thread's wait", 0},
	{"control", ENV_CONTROL, nullptr, nullptr, "Obey `memwhere ctl` while running", 0},
	{"paused", ENV_PAUSED, nullptr, nullptr, "Start with sampling paused", 0},
};

struct given {
	gboolean is_on;
	char **values;
};

static GOptionEntry entry_for(const struct run_option *option, struct given *given)
{
	return (GOptionEntry){
		.long_name = option->name,
		.short_name = option->letter,
		.arg = option->value_name ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
		.arg_data = option->value_name ? (void *)&given->values : &given->is_on,
		.description = option->purpose,
		.arg_description = option->value_name,
	};
}

static void export_option(const struct run_option *option, struct given *given)
{
	g_auto(GStrv) values = g_steal_pointer(&given->values);
	g_autofree char *joined =
		values && option->separator ? g_strjoinv(option->separator, values) : nullptr;

	if (values)
		g_setenv(option->variable, joined ? joined : values[g_strv_length(values) - 1],
			 true);
	else if (given->is_on)
		g_setenv(option->variable, "1", true);
}

static int run(const struct command *command, char **arguments)
{
	struct given given[ARRAY_SIZE(options)] = {};
	GOptionEntry entries[ARRAY_SIZE(options) + 1] = {};
	struct settings settings;

	launch_ignore_write_signals();
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		entries[i] = entry_for(&options[i], &given[i]);

	g_auto(GStrv) program = parse_options(command, arguments, entries, nullptr, true);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		export_option(&options[i], &given[i]);
	if (!program || !check_choices(command))
		return EXIT_USAGE;
	if (!*program)
		return report_usage(command, "run takes a program");

	const char *problem = settings_read(&settings);
	return problem ? report_usage(command, "%s", problem) : profile(program, &settings);
}

const struct command run_command = {
	.name = "run",
	.arguments = "[--] PROGRAM [ARG...]",
	.purpose = "Run a program and profile its memory accesses",
	.examples = "Examples:\n"
		    "  memwhere run ./solver input.dat\n"
		    "  mpirun -n 4 memwhere run ./solver\n"
		    "  memwhere run -o before --rate 1000 ./solver\n",
	.run = run,
};

int run_with_options(const char *const *options, char *const *program)
{
	g_autoptr(GPtrArray) arguments = g_ptr_array_new();

	g_ptr_array_add(arguments, (void *)run_command.name);
	for (; *options; options++)
		g_ptr_array_add(arguments, (void *)*options);
	g_ptr_array_add(arguments, "--");
	for (; *program; program++)
		g_ptr_array_add(arguments, *program);
	g_ptr_array_add(arguments, nullptr);
	return run(&run_command, (char **)arguments->pdata);
}
