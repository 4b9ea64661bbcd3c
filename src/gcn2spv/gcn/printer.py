"""One instruction as text, in LLVM's syntax."""

import math
from collections.abc import Callable, Mapping
from typing import Final

from gcn2spv.gcn import syntax
from gcn2spv.gcn.instruction import (
    ABS,
    BRANCH,
    CLAMP,
    CONSTANT_SRC1,
    CONSTANT_SRC2,
    DS,
    EXP,
    FLAT,
    GATHERS,
    INLINE_HALF,
    INLINE_ZERO,
    LITERAL,
    LOADS,
    MIMG,
    MTBUF,
    MUBUF,
    NEG,
    NO_OPERAND,
    OMOD_SHIFT,
    READS_DST,
    SAMPLES,
    SMRD,
    SOPK,
    SOPP,
    TWO_OFFSETS,
    VGPR,
    VINTRP,
    VOP1,
    VOP2,
    VOPC,
    Instruction,
)


def _inverse(names: Mapping[str, int]) -> dict[int, str]:
    return {number: name for name, number in names.items()}


_REGISTER_NAMES: Final = {place: name for name, place in syntax.NAMED_REGISTERS.items()}
_VALUE_NAMES: Final = _inverse(syntax.VALUE_SOURCES)
_TARGET_NAMES: Final = _inverse(syntax.EXPORT_TARGETS)
_HARDWARE_NAMES: Final = _inverse(syntax.HARDWARE_REGISTERS)
_GS_OPERATION_NAMES: Final = _inverse(syntax.GS_OPERATIONS)

_Parts = tuple[list[str], list[str]]
"""Operands, and the modifiers after them."""


def format_instruction(inst: Instruction, label: str = "") -> str:
    """`label` stands for a branch's offset, or for a scalar instruction's literal. Ignored bits are left out."""
    op = inst.op
    if op.encoding in (SOPK, SOPP):
        operands, modifiers = _with_immediate(inst, label), list[str]()
    elif op.encoding in _PRINTERS:
        operands, modifiers = _PRINTERS[op.encoding](inst)
    else:
        operands, modifiers = _alu(inst, label)
    name = op.name
    if op.encoding == EXP:
        name += " " + _TARGET_NAMES.get(inst.export_target, f"invalid_target_{inst.export_target}")
    elif is_promoted(inst):
        name += "_e64"
    return " ".join(filter(None, [name, ", ".join(operands), *modifiers]))


def is_promoted(inst: Instruction) -> bool:
    """Whether an opcode that has a short form is spelled as VOP3."""
    return inst.op.encoding in (VOP1, VOP2, VOPC) and inst.word0 >> 31 == 1


def remark(inst: Instruction) -> str:
    """What a number in the text means: a float literal's value, or the counters of an `s_waitcnt` with spare bits."""
    if inst.op.name == "s_waitcnt" and inst.imm16 & ~syntax.WAIT_FOR_NOTHING:
        return _counters(inst.imm16)
    for code, operand_type in zip((inst.src0, inst.src1, inst.src2), inst.op.types[1:], strict=True):
        if code != LITERAL:
            continue
        if operand_type == "f64":
            return repr(syntax.float_value(inst.word1 << 32, 64))
        if operand_type == "f16":
            return _shortest(inst.word1 & 0xFFFF, 16)
        # A move has no type, but integers seldom look like floats of a modest size.
        if operand_type == "f32" or (inst.op.name.endswith("mov_b32") and 107 <= inst.word1 >> 23 & 255 <= 147):
            return _shortest(inst.word1, 32)
    return ""


def _shortest(pattern: int, bits: int) -> str:
    value = syntax.float_value(pattern, bits)
    if math.isfinite(value):
        for digits in range(1, 10):
            rounded = float(f"{value:.{digits}g}")
            try:
                if syntax.float_bits(rounded, bits) == pattern:
                    return repr(rounded)
            except OverflowError:  # rounded up past the largest value
                continue
    return repr(value)


def register_name(code: int, count: int = 1) -> str:
    """Registers from an operand code on: `v3`, `s[4:7]`, `vcc`."""
    if (code, count) in _REGISTER_NAMES:
        return _REGISTER_NAMES[code, count]
    prefix = "v" if code >= VGPR else "ttmp" if syntax.TTMP <= code < syntax.TTMP + 12 else "s"
    first = code - syntax.REGISTER_FILES[prefix][0]
    return f"{prefix}{first}" if count == 1 else f"{prefix}[{first}:{first + count - 1}]"


def needs_lit(inst: Instruction, operand_type: str) -> bool:
    """Whether an assembler would refuse the literal's plain number, or shorten it to an inline constant."""
    too_wide = operand_type == "f16" and inst.word1 > 0xFFFF
    return too_wide or syntax.constant_code(inst.word1, operand_type) != LITERAL


def _source(inst: Instruction, code: int, operand_type: str) -> str:
    if code < INLINE_ZERO or code >= VGPR:
        return register_name(code, (syntax.width(operand_type) + 31) // 32)
    if code == LITERAL:
        return f"lit({inst.word1:#x})" if needs_lit(inst, operand_type) else f"{inst.word1:#x}"
    if code in _VALUE_NAMES:
        return _VALUE_NAMES[code]
    if code >= INLINE_HALF:
        return str(syntax.INLINE_FLOATS[code - INLINE_HALF])
    return str(code - INLINE_ZERO if code <= INLINE_ZERO + 64 else INLINE_ZERO + 64 - code)


def _alu(inst: Instruction, label: str) -> _Parts:
    op = inst.op
    operands = [register_name(inst.dst, op.dst_count)] if op.dst_count else []
    if inst.sdst != NO_OPERAND:
        operands.append(register_name(inst.sdst, 2))
    for position, code in enumerate((inst.src0, inst.src1, inst.src2)):
        if code == NO_OPERAND or (position == 2 and op.flags & READS_DST):
            continue
        if op.flags & (0, CONSTANT_SRC1, CONSTANT_SRC2)[position]:
            text = f"{inst.word1:#x}"
        else:
            text = label if label and code == LITERAL else _source(inst, code, op.types[1 + position])
        if inst.modifiers & ABS << position:
            text = f"|{text}|"
        if inst.modifiers & NEG << position:
            text = f"-{text}" if text[0].isalpha() or text[0] == "|" else f"neg({text})"
        operands.append(text)
    return operands, ["clamp" if inst.modifiers & CLAMP else "", syntax.OUTPUT_MODIFIERS[inst.modifiers >> OMOD_SHIFT]]


def _with_immediate(inst: Instruction, label: str) -> list[str]:
    op, immediate = inst.op, inst.imm16
    count = op.dst_count or op.src0_count
    register = [register_name(inst.word0 >> 16 & 127, count)] if count else []
    if op.flags & BRANCH:
        return [*register, label or str(inst.simm16)]
    if op.name.startswith("s_setreg"):
        return [_hardware_register(immediate), *(register or [f"{inst.word1:#x}"])]
    if op.name.startswith("s_getreg"):
        return [*register, _hardware_register(immediate)]
    if op.name == "s_waitcnt":
        return [f"{immediate:#x}" if immediate & ~syntax.WAIT_FOR_NOTHING else _counters(immediate)]
    if op.name.startswith("s_sendmsg"):
        return [_message(immediate)]
    if op.name in syntax.WITHOUT_IMMEDIATE and immediate == 0:
        return []
    return [*register, str(immediate) if immediate <= 64 else f"{immediate:#x}"]


def _counters(immediate: int) -> str:
    counts = [(name, immediate >> shift & largest, largest) for name, (shift, largest) in syntax.COUNTERS.items()]
    waited_for = [count for count in counts if count[1] != count[2]]
    return " ".join(f"{name}({count})" for name, count, _ in waited_for or counts)


def _hardware_register(immediate: int) -> str:
    name = _HARDWARE_NAMES.get(immediate & 63, str(immediate & 63)).upper()
    offset, size = immediate >> 6 & 31, (immediate >> 11) + 1
    return f"hwreg({name})" if (offset, size) == (0, 32) else f"hwreg({name}, {offset}, {size})"


def _message(immediate: int) -> str:
    if immediate == 1:
        return "sendmsg(MSG_INTERRUPT)"
    if immediate == 3:
        return "sendmsg(MSG_GS_DONE, GS_OP_NOP)"
    if immediate & ~0x331 == 2 and immediate & 0x30:
        name = "MSG_GS_DONE" if immediate & 1 else "MSG_GS"
        return f"sendmsg({name}, {_GS_OPERATION_NAMES[immediate >> 4 & 3].upper()}, {immediate >> 8})"
    return f"{immediate:#x}"


def _scalar_memory(inst: Instruction) -> _Parts:
    op = inst.op
    operands = [register_name(inst.dst, op.dst_count)] if op.dst_count else []
    if op.src0_count:
        dwords = inst.smrd_offset // 4
        offset = f"lit({dwords:#x})" if inst.size == 8 and dwords < 256 else f"{dwords:#x}"
        operands += [register_name(inst.src0, op.src0_count), register_name(inst.src1) if inst.src1 >= 0 else offset]
    return operands, []


def _interpolation(inst: Instruction) -> _Parts:
    source = register_name(inst.src0) if inst.op.src0_count else syntax.INTERP_PARAMETERS[inst.interp_parameter]
    return [register_name(inst.dst), source, f"attr{inst.attribute}.{syntax.CHANNELS[inst.channel]}"], []


def _flags(inst: Instruction) -> list[str]:
    bits = inst.word1 << 32 | inst.word0
    return [name for name, bit in syntax.FLAGS[inst.op.encoding].items() if bits >> bit & 1]


def _field(name: str, value: int) -> str:
    return f"{name}:{value}" if value else ""


def _addressed_operands(inst: Instruction) -> list[str]:
    op = inst.op
    places = (
        (inst.dst, inst.dst_count),
        (inst.src0, op.src0_count),
        (inst.src1, op.src1_count),
        (inst.src2, op.src2_count),
    )
    return [register_name(code, count) for code, count in places if count]


def _swizzle(pattern: int) -> str:
    if pattern >> 8 == 0x80:
        return f"swizzle(QUAD_PERM,{','.join(str(pattern >> shift & 3) for shift in (0, 2, 4, 6))})"
    if pattern & 0x83FF == 31 and (pattern >> 10).bit_count() == 1:
        return f"swizzle(SWAP,{pattern >> 10})"
    return f"{pattern:#x}"


def _data_share(inst: Instruction) -> _Parts:
    if inst.op.flags & TWO_OFFSETS:
        offsets = [_field("offset0", inst.offset0), _field("offset1", inst.offset1)]
    elif inst.op.name == "ds_swizzle_b32":
        offsets = [f"offset:{_swizzle(inst.imm16)}"]
    else:
        offsets = [_field("offset", inst.imm16)]
    return _addressed_operands(inst), offsets + _flags(inst)


def _buffer(inst: Instruction) -> _Parts:
    op = inst.op
    if not op.src2_count:
        return [], []
    operands = [
        register_name(inst.src1, max(op.dst_count, op.src1_count, inst.dst_count)),
        "off" if inst.src0 == NO_OPERAND else register_name(inst.src0, inst.src0_count),
        register_name(inst.resource, 4),
        _source(inst, inst.src2, "b32"),
    ]
    modifiers = _flags(inst)
    modifiers.insert(inst.idxen + inst.offen + inst.addr64, _field("offset", inst.buffer_offset))
    if op.encoding == MTBUF:
        names = f"{syntax.DATA_FORMATS[inst.data_format]},{syntax.NUMBER_FORMATS[inst.number_format]}"
        modifiers.insert(0, f"format:[{names.upper()}]")
    return operands, modifiers


def _image(inst: Instruction) -> _Parts:
    op = inst.op
    channels = 4 if op.flags & GATHERS else inst.channel_count
    operands = [
        register_name(inst.src1, inst.dst_count if op.flags & LOADS else channels),
        register_name(inst.src0, op.src0_count),
        register_name(inst.resource, 4 if inst.r128 and inst.resource > 96 else 8),  # LLVM always wants eight
    ]
    if op.flags & SAMPLES:
        operands.append(register_name(inst.sampler, 4))
    return operands, [f"dmask:{inst.dmask:#x}", *_flags(inst)]


def _export(inst: Instruction) -> _Parts:
    operands = [
        register_name(inst.export_source(channel // 2 if inst.compressed else channel))
        if inst.export_mask >> channel & 1
        else "off"
        for channel in range(4)
    ]
    return operands, _flags(inst)


_PRINTERS: Final[dict[int, Callable[[Instruction], _Parts]]] = {
    SMRD: _scalar_memory,
    VINTRP: _interpolation,
    DS: _data_share,
    MUBUF: _buffer,
    MTBUF: _buffer,
    MIMG: _image,
    FLAT: lambda inst: (_addressed_operands(inst), _flags(inst)),
    EXP: _export,
}
