"""Registers, constants and the modifiers that follow an instruction's operands."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final

from gcn2spv.gcn import syntax
from gcn2spv.gcn.assembler.tokens import Line, Value, is_float, quote
from gcn2spv.gcn.instruction import INLINE_ZERO, LITERAL, VGPR

_numbered_register: Final = re.compile(r"(s|v|ttmp)([0-9]{1,9})").fullmatch
_VALUE_SOURCES: Final = {
    **syntax.VALUE_SOURCES,
    **{name.removeprefix("src_"): code for name, code in syntax.VALUE_SOURCES.items()},
}


@dataclass
class Operand:
    position: int
    code: int = LITERAL
    """LITERAL for any constant: whether it is inline depends on the type that it is read as."""
    count: int = 0
    """Registers; 0 for a constant or a value such as `src_scc`, which suit any width."""
    value: Value | float = 0.0
    forced: bool = False
    negated: bool = False
    absolute: bool = False


def at_register(line: Line, ahead: int = 0) -> bool:
    token = line.peek(ahead)
    return bool(
        _numbered_register(token)
        or token in syntax.NAMED_REGISTERS
        or token in _VALUE_SOURCES
        or (token in syntax.REGISTER_FILES and line.peek(ahead + 1) == "[")
    )


def _register(line: Line) -> Operand:
    start = line.position
    token = line.take()
    if token in syntax.NAMED_REGISTERS:
        return Operand(start, *syntax.NAMED_REGISTERS[token])
    if token in _VALUE_SOURCES:
        return Operand(start, _VALUE_SOURCES[token])
    if numbered := _numbered_register(token):
        token = numbered[1]
        first = last = int(numbered[2])
    else:
        line.expect("[")
        first = line.known_integer(0, 255, "a register's number")
        last = line.known_integer(first, 255, "the last register's number") if line.accept(":") else first
        line.expect("]")
    base, size = syntax.REGISTER_FILES[token]
    count = last - first + 1
    if last >= size:
        raise line.error(f"there is no {token}{last}: the last is {token}{size - 1}", start)
    alignment = 1 if token == "v" else count if count <= 2 else 4
    if first % alignment:
        raise line.error(f"{count} scalar registers must start at a multiple of {alignment}", start)
    return Operand(start, base + first, count)


def _call(line: Line, name: str) -> bool:
    return line.peek(1) == "(" and line.accept(name) and line.accept("(")


def _plain(line: Line, between_bars: bool = False) -> Operand:
    if at_register(line):
        return _register(line)
    result = Operand(line.position, forced=_call(line, "lit"))
    signed = line.peek() in ("-", "+")
    if is_float(line.peek(int(signed))):
        result.value = float((line.take() if signed else "") + line.take())
    elif not line.peek() or line.peek() == ",":
        raise line.expected("an operand")
    else:
        result.value = line.term() if between_bars else line.expression()
    if result.forced:
        line.expect(")")
    return result


def operand(line: Line) -> Operand:
    """A register or a constant, with `-x`, `|x|`, `neg(x)` or `abs(x)` around it, and the comma after it."""
    start = line.position
    minus = line.peek() == "-" and (at_register(line, 1) or line.peek(1) in ("|", "abs")) and line.accept("-")
    neg_call = not minus and _call(line, "neg")
    closing = "|" if line.accept("|") else ")" if _call(line, "abs") else ""
    result = _plain(line, closing == "|")
    if closing:
        line.expect(closing)
    if neg_call:
        line.expect(")")
    line.accept(",")
    result.position, result.negated, result.absolute = start, minus or neg_call, bool(closing)
    return result


def unmodified(line: Line, given: Operand) -> Operand:
    if given.negated or given.absolute:
        raise line.error("this operand cannot take neg or abs", given.position)
    return given


def _registers(count: int, kind: str) -> str:
    return f"a {kind} register" if count == 1 else f"{count} {kind} registers"


def scalar_register(line: Line, given: Operand, count: int) -> int:
    if unmodified(line, given).code >= INLINE_ZERO or given.count != count:
        raise line.error(f"expected {_registers(count, 'scalar')}", given.position)
    return given.code


def vector_register(line: Line, given: Operand, count: int) -> int:
    """The register's number, as fields that hold only VGPRs want it."""
    if unmodified(line, given).code < VGPR or given.count != count:
        raise line.error(f"expected {_registers(count, 'vector')}", given.position)
    return given.code - VGPR


def constant_bits(line: Line, given: Operand, operand_type: str) -> int:
    """A constant as unsigned bits of its type."""
    if given.code != LITERAL:
        raise line.error("expected a constant", given.position)
    bits = syntax.width(operand_type)
    value = given.value
    if isinstance(value, float):
        try:
            if not math.isinf(value):
                return syntax.float_bits(value, bits)
        except OverflowError:
            pass
        raise line.error(f"too large for a {bits}-bit float", given.position)
    number = value.number
    if value.labels == 1:
        number -= line.address + 4  # as in LLVM, a lone label counts from the literal that holds it
    elif value.labels and not line.unresolved:
        raise line.error("expected a label, or a difference of labels", given.position)
    if given.forced or value.labelled:
        bits = 32
    return line.within(number, -(1 << bits - 1), (1 << bits) - 1, "a constant", given.position) % (1 << bits)


class Sources:
    """Turns operands into source codes, and holds the one literal that an instruction can have."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.literal: list[int] = []

    def code(self, given: Operand, operand_type: str, fold_modifiers: bool = False) -> int:
        bits = syntax.width(operand_type)
        if given.code != LITERAL:
            count = (bits + 31) // 32
            if given.count not in (0, count):
                raise self.line.error(f"expected a {32 * count}-bit operand", given.position)
            return given.code
        if bits > 64:
            raise self.line.error(f"expected {bits // 32} registers", given.position)
        pattern = constant_bits(self.line, given, operand_type)
        if fold_modifiers:
            sign = 1 << bits - 1
            pattern = (pattern & ~sign if given.absolute else pattern) ^ (sign if given.negated else 0)
        value = given.value
        if not (given.forced or (isinstance(value, Value) and value.labelled)):
            code = syntax.constant_code(pattern, operand_type)
            if code != LITERAL:
                return code
        if bits == 64:
            pattern = self._narrow(given, pattern, operand_type)
        return self.add_literal(given, pattern)

    def _narrow(self, given: Operand, pattern: int, operand_type: str) -> int:
        if isinstance(given.value, float):
            if operand_type == "f64" and pattern % (1 << 32) == 0:
                return pattern >> 32
        elif pattern < 1 << 32 or pattern >= (1 << 64) - (1 << 31):
            return pattern % (1 << 32)
        raise self.line.error("a 32-bit literal cannot hold this 64-bit constant", given.position)

    def add_literal(self, given: Operand, pattern: int) -> int:
        if self.literal and self.literal != [pattern] and not self.line.unresolved:
            raise self.line.error("an instruction can hold only one literal", given.position)
        self.literal = [pattern]
        return LITERAL

    def scalar(self, given: Operand, operand_type: str) -> int:
        if unmodified(self.line, given).code >= VGPR:
            raise self.line.error("expected a scalar register or a constant", given.position)
        return self.code(given, operand_type)


def modifiers(line: Line, flags: Mapping[str, int], fields: Mapping[str, Callable[[Line], int]]) -> dict[str, int]:
    """Reads the rest of the line. Gives each modifier's bits, in their place in the instruction."""
    found: dict[str, int] = {}
    while name := line.peek():
        if name in found:
            raise line.error(f"{quote(name)} is given twice")
        if name in flags:
            found[line.take()] = 1 << flags[name]
        elif name in fields:
            line.take()
            line.expect(":")
            found[name] = fields[name](line)
        else:
            names = ", ".join([*fields, *flags])
            raise line.expected(f"the end of the line or a modifier ({names})" if names else "the end of the line")
        line.accept(",")
    return found


def field(name: str, shift: int, largest: int) -> Callable[[Line], int]:
    return lambda line: line.integer(0, largest, name) << shift
