"""The directives that produce data or padding."""

from typing import Final

from gcn2spv import limits
from gcn2spv.gcn.assembler.operands import constant_bits, operand, unmodified
from gcn2spv.gcn.assembler.tokens import Line, Value, quote

_INTEGER_SIZES: Final = {".byte": 1, ".short": 2, ".long": 4, ".int": 4, ".quad": 8}
_FLOAT_SIZES: Final = {".float": 4, ".double": 8}
_WITHOUT_EFFECT: Final = (".text", ".globl", ".global", ".type", ".size")
_S_NOP: Final = (0xBF800000).to_bytes(4, "little")


def _integer(line: Line, size: int) -> bytes:
    bits = 8 * size
    return (line.integer(-(1 << bits - 1), (1 << bits) - 1, "the value") % (1 << bits)).to_bytes(size, "little")


def _floats(line: Line, size: int) -> bytes:
    data = bytearray()
    while line.peek():
        given = unmodified(line, operand(line))
        if isinstance(given.value, Value):
            given.value = float(given.value.number)
        data += constant_bits(line, given, f"f{8 * size}").to_bytes(size, "little")
    return bytes(data)


def _padding(line: Line, size: int) -> bytes:
    return (_integer(line, 1) if line.accept(",") else b"\0") * size


def _fill(line: Line) -> bytes:
    count = line.known_integer(0, limits.CODE_BYTES, "the count")
    size = line.known_integer(1, 4, "the size") if line.accept(",") else 1
    return (_integer(line, size) if line.accept(",") else bytes(size)) * count


def directive(line: Line) -> bytes:
    start = line.position
    name = line.take()
    if name in _WITHOUT_EFFECT:
        return b""
    if name in _INTEGER_SIZES:
        values = [_integer(line, _INTEGER_SIZES[name])]
        while line.accept(","):
            values.append(_integer(line, _INTEGER_SIZES[name]))
        data = b"".join(values)
    elif name in _FLOAT_SIZES:
        data = _floats(line, _FLOAT_SIZES[name])
    elif name == ".org":
        data = _padding(line, line.known_integer(line.address, limits.CODE_BYTES, "the address") - line.address)
    elif name in (".zero", ".space", ".skip"):
        data = _padding(line, line.known_integer(0, limits.CODE_BYTES, "the size"))
    elif name == ".p2align":
        size = -line.address % (1 << line.known_integer(0, 16, "the alignment"))
        data = _padding(line, size) if line.peek() else bytes(size % 4) + _S_NOP * (size // 4)
    elif name == ".fill":
        data = _fill(line)
    else:
        raise line.error(f"unknown directive {quote(name)}", start)
    line.finish()
    return data
