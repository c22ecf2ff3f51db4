"""Synthetic profiles with hardware samples, unknown addresses or unanalyzed time."""

from bisect import bisect_right
from pathlib import Path

import mwformat as fmt
from synthetic import DRAM_BIN, mapping_records, process_record

TLB_MISS, LATENCY_WEIGHT, LOAD_FROM, STORE_FROM, MEASURED_LATENCY = 29, 31, 32, 40, 48
TIME_UNANALYZED, TIME_CLASSIFIED = 136, 137
L1, L2, L3, DRAM, REMOTE, IN_FLIGHT, BEYOND_L1, UNKNOWN_LEVEL = range(8)
BIN_FLOORS_NS = [0, 4, 8, 16, 26, 40, 64, 96, 144, 216, 324, 486]


def encode_frame(number):
    return fmt.record(fmt.RAW_FRAME, number, 0, 1, 0x1000 + number)


def encode_cell(frame, owner, metric, count, total, thread=0):
    return fmt.record(fmt.RAW_CELL, thread, frame, owner, metric, count, fmt.zigzag(total), 0)


def encode_time(frame, owner, seconds, metric=fmt.TIME, thread=0):
    return encode_cell(frame, owner, metric, seconds * 250, seconds * 10**9, thread)


def write_records(path, records, cpu_seconds):
    head = [process_record(cpu_seconds=cpu_seconds), fmt.record(fmt.MODULE, 1, "app", "abcd", 0, 0)]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(fmt.process_file([head, records, [fmt.record(fmt.END)]]))
    return path


def write_unattributed_process(path, known_seconds=0, unknown_seconds=0, unanalyzed_seconds=0,
                               compute_seconds=0):
    """`known_seconds` stall on the mapping "grid", and `unknown_seconds` at unknown addresses."""
    total = known_seconds + unknown_seconds + unanalyzed_seconds + compute_seconds
    records = [encode_time(0, 0, total, TIME_CLASSIFIED)]
    if known_seconds:
        records += mapping_records(1, "grid", known_seconds, 150)
    if unknown_seconds:
        records += [encode_frame(2),
                    fmt.record(fmt.RAW_OBJECT, 2, fmt.UNKNOWN, 0, 0, 0, "", 0, 0, 0),
                    encode_time(2, 2, unknown_seconds),
                    encode_cell(2, 2, fmt.LATENCY + DRAM_BIN, 10**6, 150 * 10**9)]
    if unanalyzed_seconds:
        records += [encode_frame(3), encode_time(3, 0, unanalyzed_seconds),
                    encode_time(3, 0, unanalyzed_seconds, TIME_UNANALYZED)]
    if compute_seconds:
        records += [encode_frame(4), encode_time(4, 0, compute_seconds)]
    return write_records(path, records, total)


def write_hardware_process(path, *threads):
    """Each thread spends 10 s at its own instruction on the mapping "grid".

    A thread is a list of (metric, sample count, latency in ns or None), with a weight of 1 each.
    """
    records = [fmt.record(fmt.RAW_OBJECT, 1, fmt.MAPPING, 0, 0, 0, "grid", 1, 1 << 30, 1 << 30)]
    for thread, samples in enumerate(threads):
        frame = thread + 1
        records += [encode_frame(frame), encode_time(frame, 1, 10, thread=thread)]
        for metric, count, latency_ns in samples:
            records.append(encode_cell(frame, 1, metric, count, count, thread))
            if latency_ns:
                latency_metric = MEASURED_LATENCY + bisect_right(BIN_FLOORS_NS, latency_ns) - 1
                records += [encode_cell(frame, 1, LATENCY_WEIGHT, count, count, thread),
                            encode_cell(frame, 1, latency_metric, count,
                                        count * latency_ns * 1000, thread)]
    return write_records(path, records, 10 * len(threads))
