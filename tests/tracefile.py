"""Traces that are made up from docs/tracing.md alone, and readers of both exports."""

import json
import re
import struct
import zlib
from collections import defaultdict
from pathlib import Path

import mwformat as fmt
from harness import execute, memwhere
from synthetic import process_record

ENTER, EXIT, SEND, RECEIVE, THREAD_END, ENVELOPE, BYTES = range(1, 8)
ALL_THREADS = 2**32 - 1
MPI_CALL = 8
EPOCH_NS = 1_700_000_000 * 10**9


def items(events):
    """Each event is (kind, ticks, object), or (kind, ticks, peer, tag, bytes)."""
    out, last_object, last_ticks = bytearray(), 0, 0
    for kind, ticks, *rest in events:
        if kind in (SEND, RECEIVE):
            out += fmt.encode((rest[0] << 32 | rest[1]) << 3 | ENVELOPE, rest[2] << 3 | BYTES)
        number = rest[0] if kind in (ENTER, EXIT) else last_object
        out += fmt.encode(fmt.zigzag(number - last_object) << 3 | kind,
                          fmt.zigzag(ticks - last_ticks))
        last_object, last_ticks = number, ticks
    return bytes(out)


def chunk(thread, body, ticks=0, ns=None, follows_gap=False, offset_ns=EPOCH_NS):
    """By default, a tick is a nanosecond."""
    ns = ticks if ns is None else ns
    rest = struct.pack("<3I3Q", len(body), thread, follows_gap, ticks, ns, ns + offset_ns) + body
    return struct.pack("<I", zlib.crc32(rest)) + rest


def mark(ticks, **clocks):
    return chunk(ALL_THREADS, b"", ticks, **clocks)


def trace_bytes(chunks, version=1):
    return fmt.MAGIC + struct.pack("<2I", version, 3) + b"".join(chunks)


def write_traced(stem, chunks, names="abc", host="node", **process):
    """A profile whose timers have these names from number 1 on, and its trace."""
    description = process_record(**process).replace(b"node\0", host.encode() + b"\0")
    timers = [fmt.record(fmt.RAW_OBJECT, i + 1, MPI_CALL, 0, 0, 0, name, 0, 0, 0)
              for i, name in enumerate(names)]
    Path(stem).parent.mkdir(exist_ok=True)
    Path(f"{stem}.mwp").write_bytes(fmt.process_file([[description, *timers, fmt.record(fmt.END)]]))
    Path(f"{stem}.mwt").write_bytes(trace_bytes(chunks))


def refuse(text):
    raise ValueError(f"not strict JSON: {text}")


class Export:
    """For each thread, by (process name, thread name), its events as (word, nanoseconds)."""

    def __init__(self, threads, messages):
        self.threads, self.messages = dict(threads), messages
        for events in self.threads.values():
            times = [ns for _, ns in events]
            assert times == sorted(times)
            depth = 0
            for word, _ in events:
                depth += word.endswith("(") - (word == ")")
                assert depth >= 0
            assert depth == 0

    def shapes(self):
        """Each thread's events in brief, such as "a(b())"."""
        return ["".join(word for word, _ in events) for events in self.threads.values()]


def chrome(source="profile"):
    result = memwhere("report", "--format", "chrome", source)
    document = json.loads(result.stdout, parse_constant=refuse)
    names, threads, flows = {}, defaultdict(list), defaultdict(dict)
    for event in document["traceEvents"]:
        phase, pid, tid = event["ph"], event["pid"], event["tid"]
        if phase == "M":
            names[event["name"], tid] = event["args"].get("name")
            continue
        thread = names["process_name", pid], names["thread_name", tid]
        ns = round(event["ts"] * 1000)
        if phase in "sf":
            assert phase not in flows[event["id"]]
            flows[event["id"]][phase] = flow = {"thread": thread, "ns": ns}
        elif phase == "i":
            flow.update(event["args"])
            threads[thread].append((">" if event["name"] == "send" else "<", ns))
        else:
            threads[thread].append((event["name"] + "(" if phase == "B" else ")", ns))
    export = Export(threads, list(flows.values()))
    export.warnings, export.dropped = result.stderr, document["otherData"]["dropped_events"]
    return export


def otf2(source="profile", output="archive"):
    memwhere("report", "--format", "otf2", "-o", output, source)
    printed = execute("otf2-print", "--warnings-as-errors", "-A", f"{output}/traces.otf2")
    assert printed.stderr == ""
    locations = {number: (group, name) for number, name, group in re.findall(
        r'^LOCATION +(\d+) +Name: "(.*?)" <.*Group: "(.*)" <', printed.stdout, re.M)}
    threads, messages = {name: [] for name in locations.values()}, []
    for kind, number, ns, rest in re.findall(
            r"^(ENTER|LEAVE|MPI_SEND|MPI_RECV) +(\d+) +(\d+) +(.*)", printed.stdout, re.M):
        word = {"LEAVE": ")", "MPI_SEND": ">", "MPI_RECV": "<"}.get(kind)
        threads[locations[number]].append((word or re.search('"(.*)"', rest)[1] + "(", int(ns)))
        if kind.startswith("MPI"):
            peer, tag, size = re.search(r"<(\d+)>\).*Tag: (\d+), Length: (\d+)", rest).groups()
            messages.append((word, locations[number][0], locations[peer][0], int(tag), int(size)))
    export = Export({name: events for name, events in threads.items() if events}, messages)
    export.text = printed.stdout
    return export


def both(source="profile"):
    """The Chrome export, once the other has been found to agree."""
    export = chrome(source)
    assert list(otf2(source).threads.values()) == list(export.threads.values())
    return export
