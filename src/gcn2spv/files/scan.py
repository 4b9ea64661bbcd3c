"""Carve shaders out of any file: an executable, an archive that is not compressed, a memory dump.

The file is searched a chunk at a time for magic numbers. Each hit is checked with a few small reads, and then
by the reader of its format, so what is found also loads.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, Final, NamedTuple

from gcn2spv import limits
from gcn2spv.errors import Error
from gcn2spv.files import dump, piglet, sb
from gcn2spv.files import footer as footers
from gcn2spv.files.container import Container
from gcn2spv.files.reading import read_container
from gcn2spv.files.reflection import HEAD, stated_size
from gcn2spv.gcn.registers import NAMES

CHUNK_BYTES: Final = 4 << 20
_FOOTER_SLACK: Final = 64  # one open compiler states a size that goes past its footer
_END_OF_PROGRAM: Final = struct.pack("<I", 0xBF810000)
_SUFFIXES: Final = {"sb": ".sb", "piglet": ".piglet", "dump": ".dump", "footer": ".bin"}


class Found(NamedTuple):
    offset: int
    data: bytes
    container: Container

    @property
    def file_name(self) -> str:
        """Made of numbers alone: nothing that the scanned file says reaches a path."""
        stage = self.container.stage or "unknown"
        return f"{self.offset:010x}_{stage}_{self.container.hash or 0:016x}{_SUFFIXES[self.container.format]}"


class _Source:
    """Random access to what no earlier find has claimed."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = file.seek(0, io.SEEK_END)
        self.claimed = 0

    def read(self, offset: int, size: int) -> bytes:
        if not self.claimed <= offset < self.size:
            return b""
        self.file.seek(offset)
        return self.file.read(min(size, self.size - offset))

    def dword(self, offset: int) -> int:
        return int.from_bytes(self.read(offset, 4), "little")

    def carve(self, start: int, end: int) -> Found | None:
        if not self.claimed <= start < end <= self.size or end - start > limits.FILE_BYTES:
            return None
        data = self.read(start, end - start)
        try:
            container = read_container(data)
        except Error:
            return None
        return Found(start, data, container) if container.format in _SUFFIXES else None


def scan(file: BinaryIO, chunk_bytes: int = CHUNK_BYTES) -> Iterator[Found]:
    """The shaders in a seekable file, in order. They do not overlap."""
    source = _Source(file)
    for base in range(0, source.size, chunk_bytes):
        file.seek(base)
        chunk = file.read(chunk_bytes + 3)  # a magic that starts in this chunk is seen whole
        piglets, headers = _hits(chunk, piglet.MAGIC), _hits(chunk, sb.MAGIC)
        next_piglet, next_header = next(piglets), next(headers)
        while (hit := min(next_piglet, next_header)) < len(chunk):
            offset = base + hit
            if hit == next_piglet:
                found, next_piglet = _carve_piglet(source, offset), next(piglets)
            else:
                is_footer = source.read(offset - 3, len(footers.MAGIC)) == footers.MAGIC  # OrbShdr ends in Shdr
                found = _carve_code(source, offset - 3) if is_footer else _carve_sb(source, offset)
                next_header = next(headers)
            if found:
                source.claimed = found.offset + len(found.data)
                yield found


def _hits(chunk: bytes, magic: bytes) -> Iterator[int]:
    """Where `magic` is, and last of all the chunk's length."""
    offset = chunk.find(magic)
    while offset >= 0:
        yield offset
        offset = chunk.find(magic, offset + 1)
    yield len(chunk)


def _carve_piglet(source: _Source, offset: int) -> Found | None:
    size_at = offset + piglet.HEAD_SIZE + source.dword(offset + piglet.HEAD_SIZE - 4)
    if _end_of_code(source, size_at + 4 + sb.OUTER_SIZE) is None:
        return None
    start = offset - 4 if source.read(offset - 4, 4) == piglet.BINARY_FORMAT else offset
    return source.carve(start, size_at + 4 + source.dword(size_at))


def _end_of_code(source: _Source, header: int) -> int | None:
    """Where the code and constants of the `Shdr` header end, if there is a footer where it says."""
    head = source.read(header, sb.HEADER.size)
    if len(head) < sb.HEADER.size:
        return None
    magic, stage, block_dwords, packed, constant_rows = sb.HEADER.unpack(head)
    size = packed & sb.SIZE_MASK
    if magic != sb.MAGIC or stage not in sb.STAGES or size > limits.CODE_BYTES + footers.LONGEST_TRAILER:
        return None
    end: int = header + sb.BLOCK_AT + 4 * block_dwords + size
    window = footers.SIZE + _FOOTER_SLACK
    return end + 16 * int(constant_rows) if footers.MAGIC in source.read(end - window, window) else None


def _carve_sb(source: _Source, header: int) -> Found | None:
    end = _end_of_code(source, header)
    if end is None:
        return None
    start = header - sb.OUTER_SIZE
    body_end = header + source.dword(start + sb.BODY_SIZE_AT)
    # A geometry shader's body goes on with its copy shader.
    if source.read(start, 2) != sb.VERSION or not end - _FOOTER_SLACK <= body_end <= end + limits.CODE_BYTES:
        return source.carve(header, end)
    head = source.read(body_end, HEAD.size)
    if len(head) == HEAD.size:
        found = source.carve(start, body_end + stated_size(head))
        if found and found.container.has_reflection:
            return found
    return source.carve(start, max(body_end, end))


def _carve_code(source: _Source, footer: int) -> Found | None:
    code_size = source.dword(footer + 8) >> 8
    start = _start_of_code(source, footer, code_size) if 0 < code_size <= limits.CODE_BYTES else None
    if start is None:
        return None
    end = footer + footers.SIZE
    return _carve_dump(source, start, end) or source.carve(start, end)


def _start_of_code(source: _Source, footer: int, code_size: int) -> int | None:
    """The trailer's length is not recorded: look for the prologue that points here, else for the last s_endpgm."""
    latest = footer - code_size
    earliest = max(latest - footers.LONGEST_TRAILER, source.claimed)
    if latest < earliest:
        return None
    starts = source.read(earliest, latest - earliest + 8)
    at = starts.rfind(footers.PROLOGUE)
    while at >= 0:
        if footers.announced_offset(starts[at : at + 8]) == footer - earliest - at:
            return earliest + at
        at = starts.rfind(footers.PROLOGUE, 0, at)
    at = source.read(earliest + code_size - 4, latest - earliest + 4).rfind(_END_OF_PROGRAM)
    return earliest + at if at >= 0 else None


def _carve_dump(source: _Source, code: int, code_end: int) -> Found | None:
    """The fpPS4 dump whose first record is this code. It ends where records stop being ones that fpPS4 writes."""
    first = source.dword(code - 4)
    program = first & 0xFFFF
    if program not in dump.PROGRAMS or 4 * ((first >> 16) + 1) != code_end - code:
        return None
    user_registers = range(dump.PROGRAMS[program][1], dump.PROGRAMS[program][1] + 16)
    unseen = {*NAMES} - dump.PROGRAMS.keys()
    end = code_end
    while True:
        last_dword, number = divmod(source.dword(end), 1 << 16)
        record_end = end + 8 + 4 * last_dword
        most_dwords = 256 if number in user_registers else 1
        if number not in unseen or last_dword >= most_dwords or record_end > source.size:
            return source.carve(code - 4, end)
        unseen.remove(number)
        end = record_end
