"""Encodes vector ALU and interpolation instructions, in the short form wherever the operands allow it."""

import re
from typing import Final

from gcn2spv.gcn import syntax
from gcn2spv.gcn.assembler.operands import (
    Operand,
    Sources,
    constant_bits,
    modifiers,
    operand,
    scalar_register,
    vector_register,
)
from gcn2spv.gcn.assembler.tokens import Line, Value
from gcn2spv.gcn.instruction import (
    CARRY_OUT,
    CONSTANT_SRC1,
    CONSTANT_SRC2,
    LANE_SELECT,
    LITERAL,
    MASK_IN,
    READS_DST,
    SCALAR_DST,
    VCC,
    VGPR,
    VOP1,
    VOP2,
    VOP3,
    VOPC,
    Opcode,
)
from gcn2spv.gcn.opcodes import VOP1_IN_VOP3, VOP2_IN_VOP3

_attribute: Final = re.compile(r"attr([0-9]{1,2})\.([xyzw])").fullmatch
_CLAMP_BIT: Final = 11
_OMOD_BIT: Final = 59


def _output_modifier(name: str, line: Line) -> int:
    start = line.position
    factor = line.known_integer(1, 4, name)
    if factor == 1:
        return 0
    if f"{name}:{factor}" not in syntax.OUTPUT_MODIFIERS:
        raise line.error("the output modifiers are mul:2, mul:4 and div:2", start)
    return syntax.OUTPUT_MODIFIERS.index(f"{name}:{factor}") << _OMOD_BIT


_OUTPUT_FIELDS: Final = {
    "mul": lambda line: _output_modifier("mul", line),
    "div": lambda line: _output_modifier("div", line),
}


class _Statement:
    """A vector instruction as it was written."""

    def __init__(self, line: Line, op: Opcode) -> None:
        self.line = line
        self.op = op
        given: list[Operand] = []
        while line.peek() not in ("", "clamp", "mul", "div"):
            given.append(operand(line))
        self.after_operands = line.position
        found = modifiers(line, {"clamp": _CLAMP_BIT}, _OUTPUT_FIELDS)
        if "mul" in found and "div" in found:
            raise line.error("mul and div cannot be used together", self.after_operands)
        self.output_bits = sum(found.values())
        self.has_output_modifier = bool(found)

        self.types = [name for name in op.types[1 : 3 if op.flags & READS_DST else 4] if name != "-"]
        has_mask = op.encoding == VOPC or bool(op.flags & CARRY_OUT)
        wanted = bool(op.dst_count) + has_mask + len(self.types)
        if len(given) == wanted - 1 and (op.encoding == VOPC or op.flags == MASK_IN):
            given.insert(0 if op.encoding == VOPC else wanted, Operand(self.after_operands, VCC, 2))
        if len(given) != wanted:
            position = given[wanted].position if len(given) > wanted else self.after_operands
            raise line.error(f"{op.name} takes {wanted} operands, not {len(given)}", position)

        self.dst = 0
        if op.dst_count:
            register = scalar_register if op.flags & SCALAR_DST else vector_register
            self.dst = register(line, given.pop(0), op.dst_count)
        self.mask_position = given[0].position if has_mask else 0
        self.mask = scalar_register(line, given.pop(0), 2) if has_mask else VCC
        self.sources = given

    def obstacle(self) -> tuple[str, int] | None:
        """What keeps the instruction from the short form, and where it stands."""
        op = self.op
        if self.has_output_modifier:
            return "clamp, mul and div", self.after_operands
        if self.mask != VCC:
            return "a result mask other than vcc", self.mask_position
        for position, source in enumerate(self.sources):
            if (source.negated or source.absolute) and not (position == 0 and self._folds(source)):
                return "neg and abs", source.position
        if op.flags & MASK_IN and (self.sources[2].code, self.sources[2].count) != (VCC, 2):
            return "a lane mask other than vcc", self.sources[2].position
        if len(self.sources) > 1 and not op.flags & LANE_SELECT:
            second = self.sources[2 if op.flags & CONSTANT_SRC1 else 1]
            if second.code < VGPR:
                return "a second source that is not a VGPR", second.position
        return None

    def _folds(self, source: Operand) -> bool:
        """Whether neg and abs can be applied to a constant's own sign bit."""
        if source.code != LITERAL or source.forced or self.types[0][0] != "f":
            return False
        return not isinstance(source.value, Value) or not (source.value.labelled or self.types[0] == "f64")

    def short(self) -> list[int]:
        line, op = self.line, self.op
        sources = Sources(line)
        first = sources.code(self.sources[0], self.types[0], fold_modifiers=True) if self.sources else 0
        if op.encoding == VOP1:
            return [63 << 25 | self.dst << 17 | op.code << 9 | first, *sources.literal]
        rest = self.sources[1:]
        if op.flags & (CONSTANT_SRC1 | CONSTANT_SRC2):
            constant = rest.pop(0 if op.flags & CONSTANT_SRC1 else 1)
            sources.add_literal(constant, constant_bits(line, constant, "f32"))
        if op.flags & LANE_SELECT:
            second = sources.scalar(rest[0], "b32")
        else:
            second = vector_register(line, rest[0], op.src1_count)
        head = 62 << 25 | op.code << 17 if op.encoding == VOPC else op.code << 25 | self.dst << 17
        return [head | second << 9 | first, *sources.literal]

    def long(self, reason: str) -> list[int]:
        line, op = self.line, self.op
        code = op.code + {VOP1: VOP1_IN_VOP3, VOP2: VOP2_IN_VOP3}.get(op.encoding, 0)
        bits = 0b110100 << 26 | code << 17 | self.output_bits | (self.mask if op.encoding == VOPC else self.dst)
        if op.flags & CARRY_OUT:
            if bits >> _CLAMP_BIT & 1 or any(source.absolute for source in self.sources):
                raise line.error(f"{op.name} has no room for abs or clamp", self.sources[0].position)
            bits |= self.mask << 8
        sources = Sources(line)
        for position, (source, operand_type) in enumerate(zip(self.sources, self.types, strict=True)):
            bits |= sources.code(source, operand_type) << 32 + 9 * position
            bits |= source.absolute << 8 + position | source.negated << 61 + position
            if sources.literal and not line.unresolved:
                raise line.error(f"the 64-bit form{reason} cannot take a literal", source.position)
        return [bits & 0xFFFFFFFF, bits >> 32]


def encode_alu(line: Line, op: Opcode, suffix: str) -> list[int]:
    statement = _Statement(line, op)
    short_only = op.flags & (CONSTANT_SRC1 | CONSTANT_SRC2)
    if op.encoding == VOP3 or (suffix == "_e64" and not short_only):
        return statement.long("")
    obstacle = statement.obstacle()
    if obstacle is None:
        return statement.short()
    if suffix == "_e32" or short_only:
        raise line.error(f"the 32-bit form cannot take {obstacle[0]}", obstacle[1])
    return statement.long(f", needed for {obstacle[0]},")


def encode_interpolation(line: Line, op: Opcode) -> list[int]:
    word = 0b110010 << 26 | vector_register(line, operand(line), 1) << 18 | op.code << 16
    if op.src0_count:
        word |= vector_register(line, operand(line), 1)
    else:
        word |= line.choice({name: code for code, name in enumerate(syntax.INTERP_PARAMETERS)}, "p10, p20 or p0")
        line.accept(",")
    attribute = _attribute(line.peek())
    if not attribute or int(attribute[1]) > 63:
        raise line.expected("an attribute such as attr0.x")
    line.take()
    return [word | int(attribute[1]) << 10 | syntax.CHANNELS.index(attribute[2]) << 8]
