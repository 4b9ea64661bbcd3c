"""Put other code into a container, and make its sizes, register counts and CRC agree with it."""

import struct

from gcn2spv import limits
from gcn2spv.errors import Error, LimitError, MalformedError, UnsupportedError
from gcn2spv.files import footer as footers
from gcn2spv.files import piglet, sb
from gcn2spv.files.container import Container, Footer
from gcn2spv.files.guess import register_counts
from gcn2spv.files.reading import read_container
from gcn2spv.files.usage import find_usage
from gcn2spv.files.writer import seal
from gcn2spv.gcn.registers import field_mask, field_value, program_register, register_value
from gcn2spv.shader import Stage


def patch(original: bytes, code: bytes, name: str = "") -> bytes:
    """`original` with `code` in place of its own. The hash stays, so what knows the shader by it still does."""
    container = read_container(original, name)
    try:
        if container.format == "dump" or container.footer is None:
            raise UnsupportedError("only a .sb, a piglet binary or code with a footer can take new code")
        if not code or len(code) % 4:
            raise MalformedError(f"code is one or more whole dwords, which {len(code)} bytes are not")
        if len(code) > limits.CODE_BYTES:
            raise LimitError(f"a shader may have {limits.CODE_BYTES} bytes of code, not {len(code)}")
        patched = _patch(original, container, container.footer, code)
        # Formats are told by content, so bytes that have moved can look like a header or a footer.
        again = read_container(patched)
        if (again.format, again.code_offset, again.code_size) != (container.format, container.code_offset, len(code)):
            raise MalformedError("with this code in it, the file would be read as something else")
        return patched
    except Error as error:
        error.file = error.file or name
        raise


def _patch(original: bytes, container: Container, footer: Footer, code: bytes) -> bytes:
    program = _program(container, footer, code)
    old_size = footer.offset + footers.SIZE
    result = bytearray(original)
    result[container.code_offset : container.code_offset + old_size] = program
    if container.format == "footer" or container.stage is None:
        return bytes(result)

    def grow(offset: int, mask: int = 0xFFFFFFFF) -> None:
        (word,) = struct.unpack_from("<I", result, offset)
        size = (word & mask) + len(program) - old_size
        if not 0 <= size <= mask:
            raise MalformedError("this size does not agree with the code that it covers", offset)
        struct.pack_into("<I", result, offset, word & ~mask | size)

    header = container.header_offset
    start = piglet.locate(original)[1] if container.format == "piglet" else 0
    grow(header + sb.BLOCK_AT, sb.SIZE_MASK)
    if header != start:
        grow(start + sb.BODY_SIZE_AT)
    if container.format == "piglet":
        grow(start - 4)
    struct.pack_into("<I", result, header + sb.RSRC1_AT, _rsrc1(container, container.stage, code))
    return bytes(result)


def _program(container: Container, footer: Footer, code: bytes) -> bytearray:
    """The new code, then the old trailer and footer. The trailer is found from the footer, so it may move."""
    trailer = container.image[container.code_size : footer.offset]
    announce = len(code) >= 8 and code.startswith(footers.PROLOGUE)
    if announce and (len(code) + len(trailer)) % 8:
        # Take back the padding of an earlier patch, so that patching again and again does not grow the file.
        mask_dwords, slot_count = container.image[footer.offset + 12 : footer.offset + 14]
        has_padding = trailer.startswith(bytes(4)) and len(trailer) > 4 * (mask_dwords + slot_count)
        trailer = trailer[4:] if has_padding else bytes(4) + trailer
    program = bytearray(code + trailer + container.image[footer.offset : footer.offset + footers.SIZE])
    footer_offset = len(program) - footers.SIZE
    program[footer_offset + 9 : footer_offset + 12] = len(code).to_bytes(3, "little")
    seal(program, footer_offset, announce)
    return program


def _rsrc1(container: Container, stage: Stage, code: bytes) -> int:
    """Counts never shrink: the fetch shader, the inputs and indexing use registers that the code does not name."""
    register = program_register(stage, "RSRC1")
    value = container.registers[register]
    if code == container.code:
        return value
    for field, count in register_counts(find_usage(code)).items():
        if count > field_value(register, field, value):
            value = value & ~field_mask(register, field) | register_value(register, **{field: count})
    return value
