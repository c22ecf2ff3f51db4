"""Writes a seed corpus for each fuzz target into the current directory."""

import random
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import mwformat  # noqa: E402
import perfdata as perf  # noqa: E402
import tracefile as trace  # noqa: E402
from harness import TESTS, compile_program, memwhere, record  # noqa: E402
from synthetic import write_process  # noqa: E402

MUTANTS = 200
SOURCES = [b"(*m)->r[i].x = (T *)malloc(n), *p = new T{1};\n/* */ v.at(0).resize(f(&a, b));\n"
           b"std::vector<int> a(n); m[k] = p; return static_cast<T *>(p);\n}",
           b"allocate(real :: a(i)%b(n), & ! x\n     & c(2), stat=e)\ncall o%init(a, b(1))"]
# Each of these has made a parser read where it must not.
REGRESSIONS = [b"(1).a::b = malloc(n);", b"(call)"]
SPE_LOAD = (b"\xb0" + perf.words(0x1000) + b"\x49\x00\x52\x16\x00\x98\x0c\x00\xb2" + perf.words(8)
            + b"\x43\x0e\x65\x2a\x00\x00\x00\x71" + perf.words(1))


def write(target, seeds):
    Path(target).mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        Path(target, f"seed-{number}").write_bytes(seed)
        generator = random.Random(number)
        for mutant in range(MUTANTS):
            data = bytearray(seed)
            for _ in range(generator.randint(1, 4)):
                data[generator.randrange(len(data))] = generator.choice([0, 1, 0x7f, 0x80, 0xff])
            Path(target, f"seed-{number}-{mutant}").write_bytes(data)


def profile_seeds():
    record(compile_program("objects.c", "objects"), "two_statics", output="real")
    made_up = write_process("made-up.mwp", [("data", 3, 150), ("hot", 1, 2)])
    memwhere("merge", "-o", "all.mwdb", "real", made_up)
    for path in ("real/main.mwp", made_up, "all.mwdb"):
        data = Path(path).read_bytes()
        yield b"\0" + data
        yield data[12:13] + b"".join(mwformat.encode(kind, len(fields.data)) + fields.data
                                     for kind, fields in mwformat.records(data))


def perf_seeds():
    setting = [perf.mapping(0x1000, 0x1000, "/bin/true", code=True, build_id=b"abcd"),
               perf.mapping(0, 0x1000, "//anon"), perf.fork(perf.PID, 43)]
    yield perf.perf_data([*setting, perf.sample(8), perf.sample(8, pid=43)])
    yield perf.perf_data([*setting, perf.spe_trace(SPE_LOAD)], perf.IP)
    chain = perf.words(3, 2**64 - 512, 0x1000, 0x1100)
    raw = struct.pack("<2I", 68, 0xbff) + perf.words(0, 0x1000, 0, 3, 0x64001200a1, 8, 0, 0)
    yield perf.perf_data([*setting, perf.record(9, perf.words(perf.task()) + chain + raw)],
                         perf.TID | perf.CALLCHAIN | perf.RAW, "ibs_op")


def trace_seeds():
    events = trace.items([(trace.ENTER, 1, 1), (trace.ENTER, 200, 2), (trace.SEND, 300, 1, 2, 3),
                          (trace.RECEIVE, 400, 0, 2, 3), (trace.EXIT, 500, 1),
                          (trace.THREAD_END, 600)])
    yield b"\0" + trace.trace_bytes([trace.mark(0), trace.chunk(0, events, 900), trace.mark(999)])
    yield b"\1" + perf.words(0, 0, 0) + events + perf.words(900, 300, 300) + events


write("asl", [path.read_bytes() for path in sorted(TESTS.glob("fuzz/asl_corpus/*.asl"))])
write("profile", profile_seeds())
write("perf_data", perf_seeds())
write("source", SOURCES + REGRESSIONS)
write("spe", [SPE_LOAD * 2])
write("trace", trace_seeds())
