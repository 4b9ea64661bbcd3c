"""Recognise a file by its content and hand it to its reader."""

import os
import re
from typing import Final

from gcn2spv import limits
from gcn2spv.errors import Error, LimitError, MalformedError
from gcn2spv.files import bare, dump, footer, piglet, sb
from gcn2spv.files.container import Container

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# An object's first key or its end. A brace alone could be the first byte of code. UTF-16 counts, so that its
# reader can say what is wrong with it.
_JSON: Final = rb'(?:\xef\xbb\xbf)?\s*\{\s*["}]|\xff\xfe(?:\s\0)*\{\0|\xfe\xff(?:\0\s)*\0\{'


_OTHER_FILES: Final = (b"\x7fELF", b"\x4f\x15\x3d\x1d", b"\x03\x02\x23\x07")  # ELF, signed ELF, SPIR-V


def is_capture(data: bytes) -> bool:
    return data.lstrip(b" \t\r\n").startswith((b"{", b"\xef", b"\xfe", b"\xff\xfe")) and bool(re.match(_JSON, data))


def read_source(source: Source) -> tuple[bytes, str]:
    """The content of a path or a buffer, and its name for messages."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source), ""
    name = os.fspath(source)
    try:
        with open(name, "rb") as file:
            # Enough to tell that a file is past its limit, without reading a disc image to its end.
            data = file.read(1 << 16)
            limit = limits.CAPTURE_FILE_BYTES if is_capture(data) else limits.FILE_BYTES
            if len(data) == 1 << 16:
                data += file.read(limit)
    except (OSError, ValueError) as error:
        raise MalformedError(f"cannot be read: {getattr(error, 'strerror', None) or error}", file=name) from None
    return data, name


def read_container(data: bytes, name: str = "") -> Container:
    """Parse any file but a capture. Nothing is guessed, and the code is not decoded."""
    try:
        container = _read(data, name)
        if container.code_size > limits.CODE_BYTES:
            raise LimitError(f"a shader may have {limits.CODE_BYTES} bytes of code, not {container.code_size}")
    except Error as error:
        error.file = error.file or name
        raise
    return container


def _read(data: bytes, name: str) -> Container:
    if not data:
        raise MalformedError("the file is empty")
    if len(data) > limits.FILE_BYTES:
        raise LimitError(
            f"a shader file may have {limits.FILE_BYTES} bytes; `gcn2spv scan` finds shaders in larger ones"
        )
    if piglet.is_piglet(data):
        return piglet.read_piglet(data)
    if sb.is_sb(data):
        return sb.read_sb(data)
    if dump.is_dump(data):
        return dump.read_dump(data)
    if data.startswith(_OTHER_FILES):
        raise MalformedError(
            "this is no shader, but an executable or a SPIR-V module; `gcn2spv scan` searches any file"
        )
    if footer.MAGIC in data:
        found = footer.find_footer(data)
        if found is None or footer.code_starts_later(data, found):
            cause = (
                "this OrbShdr footer is damaged, or its code does not start the file; `gcn2spv scan` searches any file"
            )
            raise MalformedError(cause, data.find(footer.MAGIC))
        return footer.read_code_with_footer(data, found)
    return bare.read_bare(data, name)
