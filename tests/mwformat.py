"""The file format, read and written from docs/format.md alone."""

import struct
import zlib

MAGIC = b"\x89MWHERE\n"
PROCESS_FILE, DATABASE = 1, 2
MAIN, THREADS = 1, 2
END, PROCESS, MODULE, RAW_FRAME, RAW_OBJECT, RAW_CELL = range(1, 7)
THREAD_CELLS = 12
UNKNOWN, HEAP, STATIC, TLS, STACK, MAPPING = range(6)
TIME, LATENCY = 0, 16


class Fields:
    def __init__(self, data):
        self.data, self.at = data, 0

    def number(self):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def signed(self):
        value = self.number()
        return (value >> 1) ^ -(value & 1)

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]


def chunks(data):
    """Yields the section and the inflated bytes of each chunk."""
    assert data[:8] == MAGIC
    at = 16
    while at < len(data):
        checksum, _, section, size, packed_size = struct.unpack_from("<5I", data, at)
        end = at + 20 + packed_size
        assert zlib.crc32(data[at + 4:end]) == checksum
        raw = zlib.decompress(data[at + 20:end])
        assert len(raw) == size
        yield section, raw
        at = end


def records(data):
    """Yields the kind and the fields of each record."""
    for _, raw in chunks(data):
        chunk = Fields(raw)
        while chunk.at < len(raw):
            kind = chunk.number()
            yield kind, Fields(chunk.take(chunk.number()))


def encode(*fields):
    out = bytearray()
    for field in fields:
        if isinstance(field, str):
            out += field.encode() + b"\0"
            continue
        while field >= 0x80:
            out.append(field & 0x7F | 0x80)
            field >>= 7
        out.append(field)
    return bytes(out)


def zigzag(value):
    return value * 2 if value >= 0 else -value * 2 - 1


def record(kind, *fields):
    body = encode(*fields)
    return encode(kind, len(body)) + body


def container(kind, sections, version=1):
    """The reverse of chunks()."""
    out = MAGIC + struct.pack("<2I", version, kind)
    for sequence, (section, raw) in enumerate(sections):
        packed = zlib.compress(raw)
        rest = struct.pack("<4I", sequence, section, len(raw), len(packed)) + packed
        out += struct.pack("<I", zlib.crc32(rest)) + rest
    return out


def process_file(record_lists, version=1):
    """Each list of records gets a chunk."""
    return container(PROCESS_FILE, [(MAIN, b"".join(chunk)) for chunk in record_lists], version)
