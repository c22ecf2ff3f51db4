"""The runtime brings nothing into a program but its wrappers, and its handler calls little."""

import re

from harness import BUILD, RUNTIME, execute

WRAPPERS = {
    "aligned_alloc", "calloc", "free", "malloc", "memalign", "posix_memalign", "pvalloc", "realloc",
    "reallocarray", "valloc",
    "mmap", "mmap64", "mremap", "munmap", "sbrk", "shmat", "shmdt", "posix_madvise",
    "_Exit", "_exit", "daemon", "execl", "execle", "execlp", "execv", "execve", "execvp", "execvpe",
    "execveat", "fexecve", "posix_spawn", "posix_spawnp", "MPI_Abort", "PMPI_Abort",
    "__cyg_profile_func_enter", "__cyg_profile_func_exit",
    "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk",
    "dlopen", "dlclose", "memwhere_mpi_enter",
    "__sysv_signal", "bsd_signal", "pthread_sigmask", "sigaction", "sigaltstack", "siginterrupt",
    "signal", "sigprocmask", "ssignal", "sysv_signal", "sighold", "sigignore", "sigrelse",
    "sigset",
    "poll", "__poll_chk", "ppoll", "__ppoll_chk", "select", "pselect", "epoll_wait", "epoll_pwait",
    "epoll_pwait2", "sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "pause",
    "sigsuspend", "sigwaitinfo", "sigtimedwait", "sem_timedwait", "sem_clockwait", "msgrcv",
    "msgsnd", "semop", "semtimedop", "recv", "recvfrom", "recvmsg", "send", "sendto", "sendmsg",
    "accept", "accept4",
    "setns", "unshare", "chroot", "setuid", "seteuid", "setreuid", "setresuid", "setfsuid",
    "mlockall", "prctl", "syscall", "__asan_default_options",
    "pthread_create", "thrd_create"}
# Functions that POSIX or glibc's manual calls async-signal-safe, or that only wrap a system call.
SAFE = {"memchr", "memcmp", "memcpy", "memmem", "memmove", "mempcpy", "memset", "strchr",
        "strchrnul", "strcmp", "strcspn", "strlen", "strncmp", "strnlen", "strspn", "strstr",
        "strrchr", "sigaddset", "sigdelset", "sigismember", "clone", "getauxval",
        "__errno_location", "__stack_chk_fail"}
AT_START_UP = {
    "__cxa_at_quick_exit", "__cxa_finalize", "__ctype_b_loc", "__register_atfork", "clock_gettime",
    "close", "dladdr", "dlerror", "dlinfo", "dlmopen", "dlsym", "getpid", "getppid", "getrlimit",
    "mkdir", "open", "pthread_attr_destroy", "pthread_attr_getstacksize", "pthread_attr_init",
    "pthread_key_create", "pthread_self", "pthread_setspecific", "read", "realpath", "rmdir",
    "sigemptyset", "snprintf", "strcasecmp", "strsep", "strtol", "strtoul", "strtoull",
    "sysconf", "uname", "unlink", "write", "bcmp", "stpcpy", "strcpy",
    "access", "geteuid", "readlink", "stat", "symlink",
    "__isoc23_strtol", "__isoc23_strtoul", "__isoc23_strtoull"}
FOR_CONTROL = {"pthread_attr_setstacksize", "pthread_join", "pthread_setcancelstate"}
FOR_OPENMP = {"dl_iterate_phdr", "dlvsym"}
FOR_PROBES = {"bsearch", "fnmatch", "qsort", "strncasecmp", "strpbrk", "sprintf", "__sprintf_chk",
              "__snprintf_chk", "newlocale", "uselocale"}
DATA = {"_r_debug", "environ", "_environ", "__environ", "program_invocation_short_name",
        "__progname", "__gmon_start__", "_ITM_deregisterTMCloneTable",
        "_ITM_registerTMCloneTable"}


def dynamic_symbols(option):
    lines = execute("nm", "-D", option, RUNTIME).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


def test_exports_are_the_listed_wrappers():
    lines = execute("nm", "-D", "--defined-only", RUNTIME).stdout.splitlines()
    exported = {name for _, kind, name in map(str.split, lines) if kind != "A"}
    assert {name for name in exported if "@" not in name} == WRAPPERS
    # With one "@", a version is not the default, and so dlsym() passes it over.
    assert all(re.fullmatch(r"(GOMP_(parallel|teams)|__kmpc_fork)\w*@(GOMP_[\d.]+|VERSION)", name)
               for name in exported - WRAPPERS)


def test_imports_are_known():
    known = SAFE | FOR_CONTROL | AT_START_UP | FOR_OPENMP | FOR_PROBES | DATA
    assert dynamic_symbols("--undefined-only") <= known


def test_only_the_c_library_is_needed():
    needed = re.findall(r"NEEDED +(\S+)", execute("objdump", "-p", RUNTIME).stdout)
    assert "libc.so.6" in needed
    assert all(re.match(r"lib(c|dl|pthread)\.so|ld-linux", name) for name in needed)


def call_graph():
    """From each function to all functions that it calls or takes the address of."""
    graph, current = {}, None
    for line in execute("objdump", "-d", "--no-show-raw-insn", RUNTIME).stdout.splitlines():
        if heading := re.fullmatch(r"[0-9a-f]+ <(.+)>:", line):
            current = graph.setdefault(heading[1], set())
        elif target := re.search(r"<([\w.]+)(@[^>]*)?>$", line):
            current.add(target[1])
    return graph


def test_signal_handler_reaches_only_what_is_safe_there():
    graph, reached, waiting = call_graph(), set(), ["on_signal"]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting.extend(graph.get(name, ()))
    assert {"runahead_run", "snapshot_write", "walk_from_context"} <= reached

    imported = reached & dynamic_symbols("--undefined-only") - DATA
    assert imported <= SAFE
    assert not reached & {"malloc", "calloc", "realloc", "free"}


def test_operators_library_exports_only_new_and_delete():
    lines = execute("nm", "-D", "--defined-only", BUILD / "libmemwhere-new.so").stdout.splitlines()
    assert len(lines) == 20 and all(re.search(r" _Z(n[wa]|d[la])", line) for line in lines)
