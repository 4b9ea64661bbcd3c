"""Encodes scalar instructions."""

from collections.abc import Mapping

from gcn2spv.gcn import syntax
from gcn2spv.gcn.assembler.operands import Sources, constant_bits, operand, scalar_register, unmodified
from gcn2spv.gcn.assembler.tokens import Line, Value
from gcn2spv.gcn.instruction import BRANCH, CONSTANT_SRC1, LITERAL, SOP1, SOP2, SOPC, Opcode


def encode_alu(line: Line, op: Opcode) -> list[int]:
    """SOP1, SOP2 and SOPC."""
    prefix, shift = {SOP2: (0x80000000, 23), SOP1: (0xBE800000, 8), SOPC: (0xBF000000, 16)}[op.encoding]
    word = prefix | op.code << shift
    sources = Sources(line)
    if op.dst_count:
        word |= scalar_register(line, operand(line), op.dst_count) << 16
    if op.src0_count:
        word |= sources.scalar(operand(line), op.types[1])
    if op.src1_count:
        word |= sources.scalar(operand(line), op.types[2]) << 8
    return [word, *sources.literal]


def encode_sopk(line: Line, op: Opcode) -> list[int]:
    word = 0xB0000000 | op.code << 23
    count = op.dst_count or op.src0_count
    if op.name.startswith("s_setreg"):
        word |= _hardware_register(line)
        line.accept(",")
        if op.flags & CONSTANT_SRC1:
            return [word, constant_bits(line, unmodified(line, operand(line)), "b32")]
        return [word | scalar_register(line, operand(line), count) << 16]
    word |= scalar_register(line, operand(line), count) << 16
    if op.name.startswith("s_getreg"):
        return [word | _hardware_register(line)]
    return [word | (_branch(line) if op.flags & BRANCH else _immediate(line))]


def encode_sopp(line: Line, op: Opcode) -> list[int]:
    if op.flags & BRANCH:
        immediate = _branch(line)
    elif op.name == "s_waitcnt" and line.peek(1) == "(" and line.peek().isalpha():
        immediate = _counters(line)
    elif op.name.startswith("s_sendmsg") and line.accept("sendmsg"):
        immediate = _message(line)
    elif op.name in syntax.WITHOUT_IMMEDIATE and not line.peek():
        immediate = 0
    else:
        immediate = _immediate(line)
    return [0xBF800000 | op.code << 16 | immediate]


def encode_smrd(line: Line, op: Opcode) -> list[int]:
    word = 0xC0000000 | op.code << 22
    if op.dst_count:
        word |= scalar_register(line, operand(line), op.dst_count) << 15
    if not op.src0_count:
        return [word]
    word |= scalar_register(line, operand(line), op.src0_count) // 2 << 9
    if not line.peek():
        return [word | 256]
    offset = unmodified(line, operand(line))
    if offset.code != LITERAL:
        return [word | scalar_register(line, offset, 1)]
    if not isinstance(offset.value, Value):
        raise line.error("expected an offset in dwords", offset.position)
    dwords = line.within(offset.value.number, 0, 0xFFFFFFFF, "the offset", offset.position)
    if dwords > 255 or offset.forced or offset.value.labelled:
        return [word | LITERAL, dwords]
    return [word | 256 | dwords]


def _immediate(line: Line) -> int:
    return line.integer(-0x8000, 0xFFFF, "a 16-bit immediate") & 0xFFFF


def _branch(line: Line) -> int:
    """A label, or the offset in dwords itself."""
    start = line.position
    target = line.expression()
    if not target.labels:
        return line.within(target.number, -0x8000, 0xFFFF, "a branch offset", start) & 0xFFFF
    if (target.number % 4 or target.labels != 1) and not line.unresolved:
        raise line.error("a branch must go to a label at a multiple of 4 bytes", start)
    dwords = (target.number - line.address - 4) // 4
    return line.within(dwords, -0x8000, 0x7FFF, "a branch's distance in dwords", start) & 0xFFFF


def _counters(line: Line) -> int:
    immediate = syntax.WAIT_FOR_NOTHING
    while name := line.peek():
        if name not in syntax.COUNTERS:
            raise line.expected("vmcnt, expcnt or lgkmcnt")
        shift, largest = syntax.COUNTERS[line.take()]
        line.expect("(")
        immediate = immediate & ~(largest << shift) | line.integer(0, largest, name) << shift
        line.expect(")")
        if line.peek() in ("&", ",") and line.peek(1):
            line.take()
    return immediate


def _named(line: Line, names: Mapping[str, int], largest: int, what: str) -> int:
    return names[line.take()] if line.peek() in names else line.integer(0, largest, what)


def _message(line: Line) -> int:
    line.expect("(")
    immediate = _named(line, syntax.MESSAGES, 15, "a message")
    if line.accept(","):
        immediate |= _named(line, syntax.GS_OPERATIONS | syntax.SYSTEM_OPERATIONS, 7, "an operation") << 4
    if line.accept(","):
        immediate |= line.integer(0, 3, "a stream") << 8
    line.expect(")")
    return immediate


def _hardware_register(line: Line) -> int:
    if not line.accept("hwreg"):
        return _immediate(line)
    line.expect("(")
    register = _named(line, syntax.HARDWARE_REGISTERS, 63, "a hardware register")
    offset, size = 0, 32
    if line.accept(","):
        offset = line.integer(0, 31, "the first bit")
        line.expect(",")
        size = line.integer(1, 32, "the number of bits")
    line.expect(")")
    return register | offset << 6 | size - 1 << 11
