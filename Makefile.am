ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
# The last two make a report the same on every processor.
AM_CFLAGS = -std=gnu23 -Wall -Wextra -fsigned-char -ffp-contract=off

shared_sources = \
	base/util.h \
	common/binary_copies.c \
	common/binary_copies.h \
	common/control.c \
	common/control.h \
	common/counters.c \
	common/counters.h \
	common/filter_table.h \
	common/function_glob.c \
	common/function_glob.h \
	common/instruction.h \
	common/job.c \
	common/job.h \
	common/measurement.c \
	common/measurement.h \
	common/patterns.c \
	common/patterns.h \
	common/perf/access.c \
	common/perf/access.h \
	common/perf/open.c \
	common/perf/plan.c \
	common/perf/plan.h \
	common/perf/record.c \
	common/perf/record.h \
	common/perf/sysfs.c \
	common/perf/sysfs.h \
	common/port.h \
	common/probe_file.c \
	common/probe_file.h \
	common/proc_files.c \
	common/proc_files.h \
	common/program.c \
	common/program.h \
	common/settings.c \
	common/settings.h \
	common/symbol_name.c \
	common/symbol_name.h \
	common/system_paths.c \
	common/system_paths.h \
	profile/format.c \
	profile/format.h \
	profile/probe_note.h \
	profile/probe_state.c \
	profile/probe_state.h \
	profile/process.c \
	profile/process.h \
	profile/record.h \
	profile/sharing.h \
	profile/stride.h \
	profile/strips.h \
	profile/trace_format.h \
	profile/writer.c \
	profile/writer.h

x86_64_decoder = \
	common/x86_64/instruction.c \
	common/x86_64/instruction.h
aarch64_decoder = \
	common/aarch64/accesses.c \
	common/aarch64/encoding.h \
	common/aarch64/instruction.c \
	common/aarch64/instruction.h \
	common/aarch64/integers.c \
	common/aarch64/scalable_accesses.c \
	common/aarch64/vectors.c

ARFLAGS = cr
noinst_LIBRARIES = libcommands.a liboffline.a
offline_cflags = $(AM_CFLAGS) $(GLIB_CFLAGS) $(JSON_CFLAGS) $(OTF2_CFLAGS)
offline_libs = liboffline.a $(GLIB_LIBS) $(JSON_LIBS) $(OTF2_LIBS) -ldwarf -lelf -liberty -lz -ldl -lm \
	-lpthread
liboffline_a_CFLAGS = $(offline_cflags)
liboffline_a_SOURCES = $(shared_sources) $(aarch64_decoder) \
	analysis/behaviour/heat.c \
	analysis/behaviour/heat.h \
	analysis/behaviour/hot_fields.c \
	analysis/behaviour/hot_fields.h \
	analysis/behaviour/numa.c \
	analysis/behaviour/numa.h \
	analysis/behaviour/pages.c \
	analysis/behaviour/pages.h \
	analysis/behaviour/pattern.c \
	analysis/behaviour/pattern.h \
	analysis/behaviour/sharing.c \
	analysis/behaviour/sharing.h \
	analysis/behaviour/sharing_sides.c \
	analysis/behaviour/sharing_sides.h \
	analysis/control/control.c \
	analysis/control/control.h \
	analysis/control/job_progress.c \
	analysis/control/job_progress.h \
	analysis/control/replies.c \
	analysis/control/replies.h \
	analysis/diff/comparison.c \
	analysis/diff/comparison.h \
	analysis/diff/matching.c \
	analysis/diff/matching.h \
	analysis/places/call_path.c \
	analysis/places/call_path.h \
	analysis/places/language.c \
	analysis/places/language.h \
	analysis/places/python.c \
	analysis/places/python.h \
	analysis/places/wrappers.c \
	analysis/places/wrappers.h \
	analysis/missing_time.c \
	analysis/missing_time.h \
	analysis/query.c \
	analysis/query.h \
	analysis/ranks/spread.c \
	analysis/ranks/spread.h \
	analysis/ranks/spread_sums.c \
	analysis/ranks/spread_sums.h \
	analysis/ranks/subtotals.c \
	analysis/ranks/subtotals.h \
	analysis/ranks/thread_rows.c \
	analysis/ranks/thread_rows.h \
	analysis/ranks/thread_runs.c \
	analysis/ranks/thread_runs.h \
	analysis/refine/call_estimates.c \
	analysis/refine/call_estimates.h \
	analysis/refine/candidates.c \
	analysis/refine/candidates.h \
	analysis/refine/knapsack.c \
	analysis/refine/knapsack.h \
	analysis/refine/refinement.c \
	analysis/refine/refinement.h \
	analysis/rows.c \
	analysis/rows.h \
	analysis/search/meters.c \
	analysis/search/meters.h \
	analysis/search/regions.c \
	analysis/search/regions.h \
	analysis/search/search.c \
	analysis/search/search.h \
	analysis/stacks.c \
	analysis/stacks.h \
	analysis/stall/amounts.c \
	analysis/stall/amounts.h \
	analysis/stall/evidence.c \
	analysis/stall/evidence.h \
	analysis/stall/hardware_evidence.c \
	analysis/stall/hardware_evidence.h \
	analysis/stall/loop_limits.c \
	analysis/stall/loop_limits.h \
	analysis/stall/stall.c \
	analysis/stall/stall.h \
	analysis/summary.c \
	analysis/summary.h \
	analysis/support/figures.c \
	analysis/support/figures.h \
	analysis/support/pair_table.c \
	analysis/support/pair_table.h \
	analysis/support/rank_list.c \
	analysis/support/rank_list.h \
	analysis/support/spelling.c \
	analysis/support/spelling.h \
	analysis/tally.c \
	analysis/tally.h \
	analysis/time/allocator_time.c \
	analysis/time/allocator_time.h \
	analysis/time/probe_warnings.c \
	analysis/time/probe_warnings.h \
	analysis/time/runtime_time.c \
	analysis/time/runtime_time.h \
	analysis/time/serial_line.c \
	analysis/time/serial_line.h \
	analysis/time/timer_scaling.c \
	analysis/time/timer_scaling.h \
	analysis/time/timer_variables.c \
	analysis/time/timer_variables.h \
	analysis/time/timers.c \
	analysis/time/timers.h \
	analysis/time/waiting.c \
	analysis/time/waiting.h \
	analysis/variables/allocation_paths.c \
	analysis/variables/allocation_paths.h \
	analysis/variables/fields.c \
	analysis/variables/fields.h \
	analysis/variables/lookup.c \
	analysis/variables/lookup.h \
	analysis/variables/names.c \
	analysis/variables/names.h \
	analysis/variables/pointer_names.c \
	analysis/variables/pointer_names.h \
	analysis/variables/sizes.c \
	analysis/variables/sizes.h \
	analysis/variables/variables.c \
	analysis/variables/variables.h \
	attrib/aarch64/instruction_set.c \
	attrib/binary.c \
	attrib/binary.h \
	attrib/code/call_sites.c \
	attrib/code/call_sites.h \
	attrib/code/control_flow.c \
	attrib/code/control_flow.h \
	attrib/code/data_flow.c \
	attrib/code/data_flow.h \
	attrib/code/data_flow_queries.c \
	attrib/code/data_flow_states.h \
	attrib/code/kept_registers.c \
	attrib/code/kept_registers.h \
	attrib/code/terms.c \
	attrib/code/terms.h \
	attrib/code/transfer.c \
	attrib/code/transfer.h \
	attrib/data_type.c \
	attrib/data_type.h \
	attrib/database.c \
	attrib/database.h \
	attrib/database/decode.h \
	attrib/database/deferred.c \
	attrib/database/deferred.h \
	attrib/database/file.h \
	attrib/database/names.c \
	attrib/database/order.c \
	attrib/database/read.c \
	attrib/database/same.c \
	attrib/database/same.h \
	attrib/database/table.c \
	attrib/database/table.h \
	attrib/database/write.c \
	attrib/dwarf/crash_note.c \
	attrib/dwarf/crash_note.h \
	attrib/dwarf/debug_info.c \
	attrib/dwarf/debug_info.h \
	attrib/dwarf/die.c \
	attrib/dwarf/die.h \
	attrib/dwarf/file.c \
	attrib/dwarf/function_names.c \
	attrib/dwarf/function_names.h \
	attrib/dwarf/handles.h \
	attrib/dwarf/layout.c \
	attrib/dwarf/library.h \
	attrib/dwarf/lines.c \
	attrib/dwarf/lines.h \
	attrib/dwarf/locations.c \
	attrib/dwarf/locations.h \
	attrib/dwarf/ranges.c \
	attrib/dwarf/signature.c \
	attrib/dwarf/signature.h \
	attrib/dwarf/source_files.c \
	attrib/dwarf/source_files.h \
	attrib/dwarf/static_variables.c \
	attrib/dwarf/static_variables.h \
	attrib/dwarf/types.c \
	attrib/dwarf/types.h \
	attrib/elf_file.c \
	attrib/elf_file.h \
	attrib/files.c \
	attrib/files.h \
	attrib/filter/evaluation.c \
	attrib/filter/evaluation.h \
	attrib/filter/inline_specifier.c \
	attrib/filter/inline_specifier.h \
	attrib/filter/regions.c \
	attrib/filter/regions.h \
	attrib/fortran_lines.c \
	attrib/fortran_lines.h \
	attrib/import/address_space.c \
	attrib/import/address_space.h \
	attrib/import/import.c \
	attrib/import/import.h \
	attrib/import/perf_file.c \
	attrib/import/perf_file.h \
	attrib/import/placement.c \
	attrib/import/placement.h \
	attrib/import/spe.c \
	attrib/import/spe.h \
	attrib/instruction_set.c \
	attrib/instruction_set.h \
	attrib/intern.c \
	attrib/intern.h \
	attrib/known_functions.c \
	attrib/known_functions.h \
	attrib/load.c \
	attrib/load.h \
	attrib/merge/cell_split.c \
	attrib/merge/cell_split.h \
	attrib/merge/cell_strips.c \
	attrib/merge/cell_strips.h \
	attrib/merge/copied_binaries.c \
	attrib/merge/copied_binaries.h \
	attrib/merge/earlier_names.c \
	attrib/merge/earlier_names.h \
	attrib/merge/kept_names.c \
	attrib/merge/kept_names.h \
	attrib/merge/process_file.c \
	attrib/merge/process_file.h \
	attrib/merge/redact.c \
	attrib/merge/redact.h \
	attrib/merge/resolve.c \
	attrib/merge/resolve.h \
	attrib/merge/shares.c \
	attrib/merge/shares.h \
	attrib/names.c \
	attrib/names.h \
	attrib/naming/c_statement.c \
	attrib/naming/c_statement.h \
	attrib/naming/code_witness.c \
	attrib/naming/code_witness.h \
	attrib/naming/cursor.c \
	attrib/naming/cursor.h \
	attrib/naming/expression.c \
	attrib/naming/expression.h \
	attrib/naming/fortran_statement.c \
	attrib/naming/fortran_statement.h \
	attrib/naming/holders.c \
	attrib/naming/holders.h \
	attrib/naming/judge.c \
	attrib/naming/judge.h \
	attrib/naming/naming.c \
	attrib/naming/naming.h \
	attrib/naming/parts.c \
	attrib/naming/parts.h \
	attrib/naming/program.c \
	attrib/naming/program.h \
	attrib/naming/ranking.c \
	attrib/naming/ranking.h \
	attrib/naming/source_witness.c \
	attrib/naming/source_witness.h \
	attrib/naming/subject.c \
	attrib/naming/subject.h \
	attrib/naming/tokens.c \
	attrib/naming/tokens.h \
	attrib/naming/twins.c \
	attrib/naming/twins.h \
	attrib/naming/wording.c \
	attrib/naming/wording.h \
	attrib/output_file.c \
	attrib/output_file.h \
	attrib/position.h \
	attrib/source_text.c \
	attrib/source_text.h \
	attrib/system_code.c \
	attrib/system_code.h \
	attrib/thread_totals.c \
	attrib/thread_totals.h \
	attrib/trace/chunks.c \
	attrib/trace/chunks.h \
	attrib/trace/load.c \
	attrib/trace/node_clock.c \
	attrib/trace/node_clock.h \
	attrib/trace/replay.c \
	attrib/trace/replay.h \
	attrib/trace/trace.c \
	attrib/trace/trace.h \
	base/error.h \
	profile/reader.c \
	profile/reader.h \
	viewer/control.c \
	viewer/control.h \
	viewer/diff.h \
	viewer/diff_json.c \
	viewer/diff_text.c \
	viewer/export/callgrind.c \
	viewer/export/csv.c \
	viewer/export/folded.c \
	viewer/export/measures.c \
	viewer/export/measures.h \
	viewer/export/pprof.c \
	viewer/findings.h \
	viewer/findings_json.c \
	viewer/findings_text.c \
	viewer/html/data.c \
	viewer/html/data.h \
	viewer/html/html.c \
	viewer/html/notes.c \
	viewer/html/notes.h \
	viewer/html/stacks.c \
	viewer/html/stacks.h \
	viewer/json/latency.c \
	viewer/json/latency.h \
	viewer/json/members.c \
	viewer/json/members.h \
	viewer/json/pages.c \
	viewer/json/pages.h \
	viewer/json/pattern.c \
	viewer/json/pattern.h \
	viewer/json/report.c \
	viewer/json/report.h \
	viewer/json/sharing.c \
	viewer/json/sharing.h \
	viewer/json/spread.c \
	viewer/json/spread.h \
	viewer/json/timers.c \
	viewer/json/timers.h \
	viewer/json/values.h \
	viewer/numbering.h \
	viewer/refinement.c \
	viewer/refinement.h \
	viewer/search_json.c \
	viewer/search_path.h \
	viewer/search_text.c \
	viewer/terminal.c \
	viewer/terminal.h \
	viewer/text/columns.c \
	viewer/text/columns.h \
	viewer/text/details.c \
	viewer/text/details.h \
	viewer/text/heading.c \
	viewer/text/heading.h \
	viewer/text/labels.c \
	viewer/text/labels.h \
	viewer/text/layout.c \
	viewer/text/layout.h \
	viewer/text/pages.c \
	viewer/text/pages.h \
	viewer/text/pattern.c \
	viewer/text/pattern.h \
	viewer/text/report.c \
	viewer/text/rows.c \
	viewer/text/rows.h \
	viewer/text/section.c \
	viewer/text/section.h \
	viewer/text/sharing.c \
	viewer/text/sharing.h \
	viewer/text/timers.c \
	viewer/text/timers.h \
	viewer/text/variable_table.c \
	viewer/text/variable_table.h \
	viewer/trace/chrome.c \
	viewer/trace/names.c \
	viewer/trace/names.h \
	viewer/trace/otf2.c \
	viewer/trace_view.h \
	viewer/view.h

if HAVE_ZYDIS
liboffline_a_SOURCES += $(x86_64_decoder) attrib/x86_64/instruction_set.c
offline_libs += -lZydis
endif

libcommands_a_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' \
	-DRUNTIME_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(runtimedir)')\""
libcommands_a_CFLAGS = $(offline_cflags)
libcommands_a_SOURCES = \
	cli/advise.c \
	cli/command.h \
	cli/completion.c \
	cli/completion.h \
	cli/ctl.c \
	cli/diff.c \
	cli/doctor.c \
	cli/import.c \
	cli/installation.c \
	cli/installation.h \
	cli/launch.c \
	cli/launch.h \
	cli/merge.c \
	cli/messages.c \
	cli/messages.h \
	cli/options.c \
	cli/options.h \
	cli/output.c \
	cli/output.h \
	cli/preflight.c \
	cli/preflight.h \
	cli/progress.c \
	cli/progress.h \
	cli/properties.c \
	cli/properties.h \
	cli/refine.c \
	cli/report.c \
	cli/run.c \
	cli/search.c \
	cli/search_loop.c \
	cli/search_loop.h \
	cli/self_test.c \
	cli/self_test.h \
	cli/tool.c \
	cli/tool.h \
	cli/trace_export.c \
	cli/trace_export.h

bin_PROGRAMS = memwhere
memwhere_CFLAGS = $(offline_cflags)
memwhere_LDADD = libcommands.a $(offline_libs)
memwhere_SOURCES = cli/main.c

# One step with MPI's compiler, whose flags are its own business. The one that it wraps may be older.
WRAPPING_CC = OMPI_CC='$(CC)' MPICH_CC='$(CC)'
mpi_sources = cli/mpi/agent.c cli/mpi/agent.h cli/mpi/file_list.c cli/mpi/file_list.h \
	cli/mpi/main.c cli/mpi/own_ranks.c cli/mpi/own_ranks.h cli/mpi/search.c cli/mpi/search.h \
	cli/mpi/tree.c cli/mpi/tree.h
if HAVE_MPI
bin_SCRIPTS = memwhere-mpi
endif
memwhere-mpi memwhere-mpich: $(mpi_sources) libcommands.a liboffline.a
	$(AM_V_CCLD)$(WRAPPING_CC) $(MPICC) $(AM_CPPFLAGS) $(CPPFLAGS) $(offline_cflags) $(CFLAGS) \
		$(LDFLAGS) -o $@ $(filter %.c,$^) $(memwhere_LDADD)

dist_man_MANS = man/memwhere.1 man/memwhere-doctor.1 man/memwhere-import.1 man/memwhere-merge.1 \
	man/memwhere-diff.1 man/memwhere-mpi.1 man/memwhere-refine.1 man/memwhere-report.1 man/memwhere-run.1 man/memwhere-search.1 man/memwhere_name.3 \
	man/memwhere-advise.1 man/memwhere-ctl.1 man/memwhere_pause.3

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/memwhere
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_memwhere
dist_pkgdata_DATA = docs/memwhere.schema.json

# The module goes as source, since each Fortran compiler has its own format for a built one.
include_HEADERS = include/memwhere.h include/memwhere.f90 include/memwhere.py

# Built on request only, since each needs a compiler that memwhere itself does not.
EXAMPLE_FLAGS = -O2 -g
CXX ?= g++
FORTRAN = gfortran
c_examples = examples/array_of_structs examples/column_walk examples/false_sharing \
	examples/many_sweeps examples/omp_barrier examples/omp_critical examples/omp_inner_loop \
	examples/omp_serial examples/omp_triangle examples/other_half examples/oversized_buffer \
	examples/power_of_two examples/random_gather examples/scratch_buffer examples/serial_init \
	examples/small_pages examples/true_sharing examples/well_tuned
cxx_examples = examples/linked_list examples/temporary_vector
mpi_examples = examples/mpi_barrier examples/mpi_busy_rank examples/mpi_late_send \
	examples/mpi_lookup examples/mpi_one_slow_table examples/mpi_single_values \
	examples/mpi_whole_array
example_programs = $(c_examples) $(cxx_examples) $(mpi_examples) examples/loop_order
examples: $(example_programs)
$(example_programs) bench/phases: | output-directories
output-directories:
	@$(MKDIR_P) examples bench tests/fuzz
$(c_examples): examples/%: $(srcdir)/examples/%.c $(srcdir)/examples/work.h
	$(CC) -std=gnu23 $(EXAMPLE_FLAGS) -fopenmp -o $@ $<
$(cxx_examples): examples/%: $(srcdir)/examples/%.cc
	$(CXX) -std=gnu++23 $(EXAMPLE_FLAGS) -o $@ $<
$(mpi_examples): examples/%: $(srcdir)/examples/%.c $(srcdir)/examples/job.h \
		$(srcdir)/examples/work.h
	$(WRAPPING_CC) $(MPICC) -std=gnu23 $(EXAMPLE_FLAGS) -o $@ $<
examples/loop_order: $(srcdir)/examples/loop_order.f90
	$(FORTRAN) $(EXAMPLE_FLAGS) -o $@ $<

bench/phases: $(srcdir)/bench/phases.c
	$(CC) -std=gnu23 $(EXAMPLE_FLAGS) -o $@ $<
bench-accuracy: all bench/phases
	$(srcdir)/bench/accuracy.py ./memwhere bench/phases

# These two take seconds, and need only a C compiler.
check-local: all
	CC='$(CC)' $(srcdir)/scripts/check-install ./memwhere $(srcdir)/examples
installcheck-local:
	CC='$(CC)' $(srcdir)/scripts/check-install '$(DESTDIR)$(bindir)/memwhere' \
		'$(DESTDIR)$(examplesdir)'

PYTHON = /usr/bin/python3
check-all: all examples test-programs
	MEMWHERE_BUILD='$(abs_builddir)' $(PYTHON) -B -m pytest -p no:cacheprovider -q -rs \
		-n2 --dist=loadfile $(srcdir)/tests $(PYTEST_FLAGS)

.PHONY: bench-accuracy check-all examples fuzz-targets output-directories test-programs
CLEANFILES = memwhere-mpi memwhere-mpich $(fuzz_targets) $(example_programs) bench/phases

# File by file: of a directory, automake would also take all that has been built in it.
files_under = $(filter-out $(check_PROGRAMS) $(CLEANFILES) %.o %.Po %.pyc %.dirstamp %~, \
	$(shell cd $(srcdir) && find $(1) -type f))
EXTRA_DIST = $(mpi_sources) libprof/libmemwhere.map $(call files_under,bench packaging scripts tests)

dist_doc_DATA = ARCHITECTURE.md CHANGELOG.md LICENSE README.md
manualdir = $(docdir)/docs
dist_manual_DATA = $(call files_under,docs)
examplesdir = $(docdir)/examples
dist_examples_DATA = $(call files_under,examples)

include libprof/Makefile.inc
include libprof/papi/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
include analysis/asl/Makefile.inc
include viewer/page/Makefile.inc
