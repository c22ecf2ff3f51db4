# The runtime. It is a plain shared object with no version or import library, so automake links
# it as a program and libtool is not needed.
runtimedir = $(pkglibdir)
runtime_PROGRAMS =
if HAVE_RUNTIME
runtime_PROGRAMS += libmemwhere.so libmemwhere-mpi.so libmemwhere-new.so \
	memwhere-broker memwhere-filter
endif
# The runtime starts it to apply a Score-P filter, and finds it in its own directory.
memwhere_filter_CFLAGS = $(offline_cflags)
memwhere_filter_LDADD = $(offline_libs)
memwhere_filter_SOURCES = cli/filter/main.c
libmemwhere_mpi_so_CCASFLAGS = -x assembler-with-cpp
libmemwhere_mpi_so_LDFLAGS = -shared -Wl,-z,now
libmemwhere_mpi_so_LDADD = -ldl
libmemwhere_new_so_CFLAGS = $(libmemwhere_so_CFLAGS)
libmemwhere_new_so_LDFLAGS = -shared
libmemwhere_new_so_LDADD = -ldl
libmemwhere_new_so_SOURCES = libprof/new/operator_new.c
memwhere_broker_SOURCES = libprof/broker/main.c
libmemwhere_so_CPPFLAGS = $(AM_CPPFLAGS) \
	-include $(srcdir)/libprof/support/unfortified.h
libmemwhere_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -fasynchronous-unwind-tables \
	-fno-plt -fno-tree-vectorize -ftls-model=initial-exec
libmemwhere_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/libprof/libmemwhere.map \
	-Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete -Wl,-Bsymbolic -Wl,--hash-style=gnu -Wl,--wrap=syscall \
	-Wl,--exclude-libs,ALL
libmemwhere_so_LDADD = -liberty -ldl -lpthread
EXTRA_libmemwhere_so_DEPENDENCIES = libprof/libmemwhere.map
# What probe stubs call, having saved only the integer registers.
integer_only_objects = libprof/probes/%-timing.o libprof/timeline/%-record.o
$(integer_only_objects): AM_CFLAGS += -mgeneral-regs-only
libmemwhere_so_SOURCES = $(shared_sources) \
	libprof/arch/arithmetic.h \
	libprof/arch/assembly.h \
	libprof/arch/blame.c \
	libprof/arch/blame.h \
	libprof/arch/cpu.h \
	libprof/arch/dwarf_codes.h \
	libprof/arch/function_traits.h \
	libprof/arch/import_thunks.h \
	libprof/arch/instruction_cache.c \
	libprof/arch/instruction_cache.h \
	libprof/arch/jump_search.c \
	libprof/arch/jump_search.h \
	libprof/arch/machine.h \
	libprof/arch/probe_stub.h \
	libprof/arch/prologue.h \
	libprof/control/folder.c \
	libprof/control/folder.h \
	libprof/control/helper.c \
	libprof/control/helper.h \
	libprof/control/messages.h \
	libprof/control/obey.c \
	libprof/control/obey.h \
	libprof/control/pause.c \
	libprof/control/pause.h \
	libprof/control/poller.c \
	libprof/control/poller.h \
	libprof/control/vital_signs.c \
	libprof/control/vital_signs.h \
	libprof/copies/copy_store.c \
	libprof/copies/copy_store.h \
	libprof/copies/debug_sections.c \
	libprof/copies/debug_sections.h \
	libprof/copies/module_copies.c \
	libprof/copies/module_copies.h \
	libprof/mpi/call.h \
	libprof/mpi/library.c \
	libprof/mpi/library.h \
	libprof/mpi/pending.c \
	libprof/mpi/pending.h \
	libprof/mpi/routines.c \
	libprof/mpi/routines.h \
	libprof/mpi/sites.c \
	libprof/mpi/sites.h \
	libprof/mpi/start_up.c \
	libprof/mpi/start_up.h \
	libprof/mpi/table.h \
	libprof/mpi/targets.c \
	libprof/mpi/targets.h \
	libprof/mpi/timing.c \
	libprof/mpi/timing.h \
	libprof/mpi/traffic.c \
	libprof/mpi/traffic.h \
	libprof/mpi/volume.c \
	libprof/mpi/volume.h \
	libprof/objects/blocks.c \
	libprof/objects/blocks.h \
	libprof/objects/deep_binding.c \
	libprof/objects/deep_binding.h \
	libprof/objects/footprint.c \
	libprof/objects/footprint.h \
	libprof/objects/heap_hooks.c \
	libprof/objects/heap_hooks.h \
	libprof/objects/locate.c \
	libprof/objects/locate.h \
	libprof/objects/mapping_hooks.c \
	libprof/objects/mappings.c \
	libprof/objects/mappings.h \
	libprof/objects/named_ranges.c \
	libprof/objects/named_ranges.h \
	libprof/objects/objects.c \
	libprof/objects/objects.h \
	libprof/objects/range_table.c \
	libprof/objects/range_table.h \
	libprof/objects/usage.c \
	libprof/objects/usage.h \
	libprof/openmp/activity.c \
	libprof/openmp/activity.h \
	libprof/openmp/binding.c \
	libprof/openmp/binding.h \
	libprof/openmp/imports.c \
	libprof/openmp/imports.h \
	libprof/openmp/region_hooks.c \
	libprof/openmp/serial.c \
	libprof/openmp/serial.h \
	libprof/openmp/teams.c \
	libprof/openmp/teams.h \
	libprof/openmp/timers.c \
	libprof/openmp/timers.h \
	libprof/openmp/timing.c \
	libprof/openmp/timing.h \
	libprof/openmp/wait_hooks.c \
	libprof/openmp/wait_hooks.h \
	libprof/probes/budget.c \
	libprof/probes/budget.h \
	libprof/probes/catalog.c \
	libprof/probes/catalog.h \
	libprof/probes/figures.c \
	libprof/probes/figures.h \
	libprof/probes/filter.c \
	libprof/probes/filter.h \
	libprof/probes/hooks.c \
	libprof/probes/hooks.h \
	libprof/probes/insertion.c \
	libprof/probes/insertion.h \
	libprof/probes/notes.c \
	libprof/probes/notes.h \
	libprof/probes/patching.c \
	libprof/probes/patching.h \
	libprof/probes/probes.c \
	libprof/probes/probes.h \
	libprof/probes/resolver.c \
	libprof/probes/resolver.h \
	libprof/probes/roll_call.c \
	libprof/probes/roll_call.h \
	libprof/probes/selection.c \
	libprof/probes/selection.h \
	libprof/probes/sites.c \
	libprof/probes/sites.h \
	libprof/probes/timing.c \
	libprof/probes/timing.h \
	libprof/process/blocking_calls.c \
	libprof/process/blocking_calls.h \
	libprof/process/description.c \
	libprof/process/description.h \
	libprof/process/exit_hooks.c \
	libprof/process/job_abort.c \
	libprof/process/job_abort.h \
	libprof/process/lifecycle.c \
	libprof/process/lifecycle.h \
	libprof/process/output.c \
	libprof/process/output.h \
	libprof/process/preload.c \
	libprof/process/preload.h \
	libprof/process/requests.c \
	libprof/process/requests.h \
	libprof/process/sanitizers.c \
	libprof/process/sanitizers.h \
	libprof/process/signal_hooks.c \
	libprof/process/signal_hooks.h \
	libprof/process/signal_masks.c \
	libprof/process/signal_masks.h \
	libprof/process/signals.c \
	libprof/process/signals.h \
	libprof/process/snapshot.c \
	libprof/process/snapshot.h \
	libprof/process/stderr_message.c \
	libprof/process/stderr_message.h \
	libprof/process/thread.c \
	libprof/process/thread.h \
	libprof/process/workspace.c \
	libprof/process/workspace.h \
	libprof/sandbox/bpf.c \
	libprof/sandbox/bpf.h \
	libprof/sandbox/memory_locks.c \
	libprof/sandbox/memory_locks.h \
	libprof/sandbox/seccomp.c \
	libprof/sandbox/seccomp.h \
	libprof/sandbox/syscall_hooks.c \
	libprof/sandbox/syscall_hooks.h \
	libprof/sources/clock.c \
	libprof/sources/clock.h \
	libprof/sources/contended_lines.c \
	libprof/sources/contended_lines.h \
	libprof/sources/coverage.c \
	libprof/sources/coverage.h \
	libprof/sources/fault_prospects.c \
	libprof/sources/fault_prospects.h \
	libprof/sources/fault_rest.c \
	libprof/sources/fault_rest.h \
	libprof/sources/fault_sample.c \
	libprof/sources/fault_sample.h \
	libprof/sources/faults.c \
	libprof/sources/faults.h \
	libprof/sources/hardware.c \
	libprof/sources/hardware.h \
	libprof/sources/hardware_sample.c \
	libprof/sources/hardware_sample.h \
	libprof/sources/huge_pages.c \
	libprof/sources/huge_pages.h \
	libprof/sources/line_visit.h \
	libprof/sources/loops.c \
	libprof/sources/loops.h \
	libprof/sources/pace.c \
	libprof/sources/pace.h \
	libprof/sources/pages.c \
	libprof/sources/pages.h \
	libprof/sources/pattern.c \
	libprof/sources/pattern.h \
	libprof/sources/pattern_classifier.c \
	libprof/sources/pattern_classifier.h \
	libprof/sources/probe.c \
	libprof/sources/probe.h \
	libprof/sources/ring.c \
	libprof/sources/ring.h \
	libprof/sources/runahead.c \
	libprof/sources/runahead.h \
	libprof/sources/sample.c \
	libprof/sources/sample.h \
	libprof/sources/shadow.h \
	libprof/sources/sharing.c \
	libprof/sources/sharing.h \
	libprof/sources/sightings.c \
	libprof/sources/sightings.h \
	libprof/sources/tally.c \
	libprof/sources/tally.h \
	libprof/sources/thread_counters.c \
	libprof/sources/thread_counters.h \
	libprof/sources/time_sample.c \
	libprof/sources/time_sample.h \
	libprof/sources/timebase.c \
	libprof/sources/timebase.h \
	libprof/sources/trace.h \
	libprof/sources/value.h \
	libprof/sources/watchpoint.c \
	libprof/sources/watchpoint.h \
	libprof/support/companions.c \
	libprof/support/companions.h \
	libprof/support/environment.c \
	libprof/support/environment.h \
	libprof/support/forwarding.h \
	libprof/support/images.c \
	libprof/support/images.h \
	libprof/support/intern.c \
	libprof/support/intern.h \
	libprof/support/interpose.h \
	libprof/support/limits.c \
	libprof/support/limits.h \
	libprof/support/lock.h \
	libprof/support/mapped_file.c \
	libprof/support/mapped_file.h \
	libprof/support/private_descriptors.c \
	libprof/support/private_descriptors.h \
	libprof/support/private_libraries.c \
	libprof/support/private_libraries.h \
	libprof/support/proc_maps.c \
	libprof/support/proc_maps.h \
	libprof/support/sparse.h \
	libprof/support/stopwatch.h \
	libprof/support/sys.c \
	libprof/support/sys.h \
	libprof/support/syscalls.c \
	libprof/support/syscalls.h \
	libprof/support/text.c \
	libprof/support/text.h \
	libprof/support/unfortified.h \
	libprof/timeline/buffer.h \
	libprof/timeline/flush.c \
	libprof/timeline/record.c \
	libprof/timeline/timeline.h \
	libprof/timeline/trace_file.c \
	libprof/timeline/trace_file.h \
	libprof/unwind/eh_frame.h \
	libprof/unwind/module_image.c \
	libprof/unwind/module_image.h \
	libprof/unwind/modules.c \
	libprof/unwind/modules.h \
	libprof/unwind/origin.c \
	libprof/unwind/origin.h \
	libprof/unwind/path_cache.c \
	libprof/unwind/path_cache.h \
	libprof/unwind/paths.c \
	libprof/unwind/paths.h \
	libprof/unwind/rules.c \
	libprof/unwind/rules.h \
	libprof/unwind/walk.c \
	libprof/unwind/walk.h \
	libprof/broker/client.c \
	libprof/broker/client.h \
	libprof/broker/profile_files.c \
	libprof/broker/profile_files.h \
	libprof/broker/protocol.h

x86_64_runtime = $(x86_64_decoder) \
	libprof/arch/x86_64/assembly.h \
	libprof/arch/x86_64/cpu.c \
	libprof/arch/x86_64/cpu.h \
	libprof/arch/x86_64/frame_rules.c \
	libprof/arch/x86_64/function_traits.c \
	libprof/arch/x86_64/guarded.S \
	libprof/arch/x86_64/import_thunks.S \
	libprof/arch/x86_64/jump_search.c \
	libprof/arch/x86_64/libraries.c \
	libprof/arch/x86_64/machine.c \
	libprof/arch/x86_64/mpi_enter.S \
	libprof/arch/x86_64/preserving.S \
	libprof/arch/x86_64/probe_gates.S \
	libprof/arch/x86_64/probe_stub.c \
	libprof/arch/x86_64/prologue.c \
	libprof/arch/x86_64/raw_decoding.h \
	libprof/arch/x86_64/remote_unwinding.h \
	libprof/arch/x86_64/stub_layout.h
aarch64_runtime = $(aarch64_decoder) \
	libprof/arch/aarch64/assembly.h \
	libprof/arch/aarch64/cpu.c \
	libprof/arch/aarch64/cpu.h \
	libprof/arch/aarch64/frame_rules.c \
	libprof/arch/aarch64/function_traits.c \
	libprof/arch/aarch64/guarded.S \
	libprof/arch/aarch64/import_thunks.S \
	libprof/arch/aarch64/jump_search.c \
	libprof/arch/aarch64/machine.c \
	libprof/arch/aarch64/mpi_enter.S \
	libprof/arch/aarch64/preserving.S \
	libprof/arch/aarch64/probe_gates.S \
	libprof/arch/aarch64/probe_stub.c \
	libprof/arch/aarch64/prologue.c \
	libprof/arch/aarch64/stub_layout.h \
	libprof/arch/aarch64/unwind_record.c \
	libprof/arch/aarch64/unwind_record.h
if X86_64
libmemwhere_so_SOURCES += $(x86_64_runtime)
libmemwhere_mpi_so_SOURCES = libprof/arch/x86_64/mpi_names.sx
endif
if AARCH64
libmemwhere_so_SOURCES += $(aarch64_runtime)
libmemwhere_mpi_so_SOURCES = libprof/arch/aarch64/mpi_names.sx
endif
