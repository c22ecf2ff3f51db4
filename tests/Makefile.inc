check_PROGRAMS = bench/costs bench/ranks tests/tools/perf_samples
if HAVE_RUNTIME
check_PROGRAMS += tests/unit/blocks tests/unit/bpf tests/unit/contention tests/unit/loop_skipping \
	tests/unit/pattern_classifier tests/unit/range_table tests/unit/ring
endif
if X86_64
check_PROGRAMS += tests/unit/machine tests/unit/timeline
endif
bench_costs_LDADD = -lpthread
bench_ranks_CFLAGS = $(offline_cflags)
bench_ranks_LDADD = $(offline_libs)
tests_tools_perf_samples_CFLAGS = $(offline_cflags)
tests_tools_perf_samples_LDADD = $(offline_libs)
unit_cppflags = $(libmemwhere_so_CPPFLAGS) $(GLIB_CFLAGS)
unit_support = libprof/support/limits.c libprof/support/sys.c libprof/support/syscalls.c libprof/support/text.c
tests_unit_blocks_CPPFLAGS = $(unit_cppflags)
tests_unit_blocks_LDADD = $(GLIB_LIBS)
tests_unit_blocks_SOURCES = tests/unit/blocks.c libprof/objects/blocks.c $(unit_support)
tests_unit_bpf_CPPFLAGS = $(unit_cppflags)
tests_unit_bpf_LDADD = $(GLIB_LIBS)
tests_unit_bpf_SOURCES = tests/unit/bpf.c libprof/sandbox/bpf.c
tests_unit_contention_CPPFLAGS = $(unit_cppflags)
tests_unit_contention_LDADD = $(GLIB_LIBS)
tests_unit_contention_SOURCES = tests/unit/contention.c libprof/sources/contended_lines.c $(unit_support)
tests_unit_loop_skipping_CPPFLAGS = $(unit_cppflags)
tests_unit_loop_skipping_LDADD = $(GLIB_LIBS)
tests_unit_loop_skipping_SOURCES = tests/unit/loop_skipping.c libprof/sources/loops.c
tests_unit_pattern_classifier_CPPFLAGS = $(unit_cppflags)
tests_unit_pattern_classifier_LDADD = $(GLIB_LIBS)
tests_unit_pattern_classifier_SOURCES = tests/unit/pattern_classifier.c libprof/sources/coverage.c \
	libprof/sources/loops.c libprof/sources/pattern_classifier.c
tests_unit_machine_CPPFLAGS = $(unit_cppflags)
tests_unit_machine_LDADD = $(GLIB_LIBS) -lZydis
tests_unit_machine_SOURCES = tests/unit/machine.c libprof/arch/x86_64/guarded.S \
	common/x86_64/instruction.c libprof/arch/x86_64/machine.c $(unit_support)
tests_unit_range_table_CPPFLAGS = $(unit_cppflags)
tests_unit_range_table_LDADD = $(GLIB_LIBS)
tests_unit_range_table_SOURCES = tests/unit/range_table.c libprof/objects/range_table.c $(unit_support)
check_PROGRAMS += tests/unit/knapsack tests/unit/stall_model
tests_unit_knapsack_CFLAGS = $(offline_cflags)
tests_unit_knapsack_LDADD = $(offline_libs)
tests_unit_stall_model_CFLAGS = $(offline_cflags)
tests_unit_stall_model_LDADD = $(offline_libs)
tests_unit_ring_CPPFLAGS = $(unit_cppflags)
tests_unit_ring_LDADD = $(GLIB_LIBS)
tests_unit_ring_SOURCES = tests/unit/ring.c common/perf/record.c libprof/sources/ring.c $(unit_support)
test-programs: $(check_PROGRAMS) $(if $(shell command -v mpicc.mpich),memwhere-mpich)
# For the tests only. Its messages go in many pieces, as those over 1 GiB do.
memwhere-mpich: private override MPICC = mpicc.mpich -DPIECE_BYTES=1000UL
tests_unit_timeline_CPPFLAGS = $(unit_cppflags)
tests_unit_timeline_LDADD = $(GLIB_LIBS) -lz
tests_unit_timeline_SOURCES = tests/unit/timeline.c attrib/trace/chunks.c libprof/timeline/flush.c \
	libprof/timeline/record.c libprof/timeline/trace_file.c libprof/arch/x86_64/guarded.S \
	libprof/arch/x86_64/preserving.S libprof/broker/profile_files.c $(unit_support)

# For scripts/fuzz, which configures with clang and its sanitizers.
fuzz_targets = tests/fuzz/asl tests/fuzz/perf_data tests/fuzz/profile tests/fuzz/source tests/fuzz/spe \
	tests/fuzz/trace
fuzz-targets: $(fuzz_targets)
$(fuzz_targets): tests/fuzz/%: $(srcdir)/tests/fuzz/%.c liboffline.a | output-directories
	$(CC) $(AM_CPPFLAGS) $(offline_cflags) $(CFLAGS) -fsanitize=fuzzer -o $@ $< $(offline_libs)

if AARCH64
check_PROGRAMS += tests/aarch64/decoding
endif
tests_aarch64_decoding_SOURCES = tests/aarch64/decoding.c libprof/arch/aarch64/machine.c $(aarch64_decoder)
