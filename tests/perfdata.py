"""Writes perf.data files around given samples."""

import struct

IP, TID, TIME, ADDR, CALLCHAIN, ID, CPU, RAW = 1, 2, 4, 8, 0x20, 0x40, 0x80, 0x400
WEIGHT, DATA_SRC, WEIGHT_STRUCT = 1 << 14, 1 << 15, 1 << 24
MEMORY = IP | TID | ADDR | WEIGHT | DATA_SRC
KERNEL, USER, BUILD_ID_IN_MMAP = 1, 2, 1 << 14
HOST, ARCH, CPUDESC, CPUID, PMU_MAPPINGS, COMPRESSED = 3, 6, 8, 9, 16, 27
PID = 42
DRAM_LOAD = 0x11a68201042


def record(kind, body, misc=USER):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def task(pid=PID):
    return pid | pid << 32


def sample(address, weight=200, source=DRAM_LOAD, ip=0x1000, misc=USER, pid=PID):
    return record(9, words(ip, task(pid), address, weight, source), misc)


def mapping(start, size, path, offset=0, code=False, build_id=b"", inode=0, pid=PID):
    identity = struct.pack("<I20s", len(build_id), build_id) if build_id else words(0, inode, 0)
    body = words(task(pid), start, size, offset) + identity + words(5 if code else 3)
    return record(10, body + path.encode() + b"\0", USER | (BUILD_ID_IN_MMAP if build_id else 0))


def fork(parent, child):
    return record(7, struct.pack("<4IQ", child, parent, child, parent, 0))


def spe_trace(packets):
    return (record(70, struct.pack("<2I", 4, 0))
            + record(71, words(len(packets), 0, 0) + struct.pack("<4I", 0, PID, 0, 0)) + packets)


def string(text):
    return struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def perf_data(records, sample_type=MEMORY, pmu="cpu", features=None, config=0):
    features = {CPUDESC: string("Model @ 2.00GHz"),
                PMU_MAPPINGS: struct.pack("<2I", 1, 4) + string(pmu), **(features or {})}
    event = struct.pack("<2I3Q", 4, 64, config, 1000, sample_type).ljust(64, b"\0") + words(0, 0)
    data = b"".join(records)
    header = b"PERFILE2" + words(104, len(event), 104, len(event), 104 + len(event), len(data),
                                 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
    at = len(header + event + data) + 16 * len(features)
    table = contents = b""
    for bit in sorted(features):
        table += words(at + len(contents), len(features[bit]))
        contents += features[bit]
    return header + event + data + table + contents
