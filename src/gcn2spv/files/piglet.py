"""Piglet's program binary: GLSL ES source, then the .sb that it was compiled to."""

import struct
from typing import Final

from gcn2spv.files.container import Container, take, unpack
from gcn2spv.files.sb import read_sb

MAGIC: Final = struct.pack("<I", 0xE891BC71)
BINARY_FORMAT: Final = struct.pack("<I", 0x9270)  # some programs store the GL enum in front
HEAD_SIZE: Final = 16


def is_piglet(data: bytes) -> bool:
    return data.startswith((MAGIC, BINARY_FORMAT + MAGIC))


def locate(data: bytes) -> tuple[bytes, int, int]:
    """The source, and the offset and length of the .sb. That length is the dword before it."""
    start = 0 if data.startswith(MAGIC) else len(BINARY_FORMAT)
    (source_size,) = unpack("<12xI", data, start, "the piglet header")
    source = take(data, start + HEAD_SIZE, source_size, "the GLSL source")
    size_at = start + HEAD_SIZE + source_size
    (size,) = unpack("<I", data, size_at, "the length of the compiled shader")
    return source, size_at + 4, size


def read_piglet(data: bytes) -> Container:
    source, offset, size = locate(data)
    take(data, offset, size, "the compiled shader")
    container = read_sb(data[: offset + size], offset)
    container.format = "piglet"
    container.glsl = source.decode(errors="replace")
    return container
