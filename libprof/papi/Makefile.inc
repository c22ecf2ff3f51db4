if HAVE_PAPI
if HAVE_RUNTIME
runtime_PROGRAMS += libmemwhere-papi.so
endif
endif
libmemwhere_papi_so_CPPFLAGS = $(libmemwhere_so_CPPFLAGS)
libmemwhere_papi_so_CFLAGS = $(libmemwhere_so_CFLAGS)
libmemwhere_papi_so_LDFLAGS = -shared -Wl,-z,now
libmemwhere_papi_so_SOURCES = libprof/papi/descriptors.c libprof/support/syscalls.c
