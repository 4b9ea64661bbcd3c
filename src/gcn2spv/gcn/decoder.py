"""Machine code to `Instruction`s. Bits that the hardware ignores are ignored here, and stay in `word0` and `word1`."""

from typing import Final

from mypy_extensions import i64

from gcn2spv.errors import Error, MalformedError, UnsupportedError
from gcn2spv.gcn.instruction import (
    ATOMIC,
    CARRY_OUT,
    CONSTANT_SRC1,
    CONSTANT_SRC2,
    DS,
    EXEC,
    EXP,
    FLAT,
    FLAT_SCRATCH,
    GATHERS,
    INLINE_HALF,
    INLINE_ZERO,
    LANE_SELECT,
    LDS_DIRECT,
    LITERAL,
    LOADS,
    M0,
    MASK_IN,
    MIMG,
    MTBUF,
    MUBUF,
    OMOD_SHIFT,
    READS_DST,
    SAMPLES,
    SCALAR_DST,
    SMRD,
    SOP1,
    SOP2,
    SOPC,
    SOPK,
    SOPP,
    VCC,
    VCCZ,
    VGPR,
    VINTRP,
    VOP1,
    VOP2,
    VOP3,
    VOPC,
    Instruction,
    Opcode,
)
from gcn2spv.gcn.opcodes import OPCODES, VOP1_IN_VOP3, VOP2_IN_VOP3

_ENCODING_NAMES: Final = "SOP2 SOPK SOP1 SOPC SOPP SMRD VOP2 VOP1 VOPC VOP3 VINTRP DS MUBUF MTBUF MIMG EXP FLAT"
_CODE_BITS: Final = 9
NO_WORD: Final = -1
_SDWA: Final = 249
_DPP: Final = 250


def _index_opcodes() -> list[Opcode | None]:
    table: list[Opcode | None] = [None] * ((FLAT + 1) << _CODE_BITS)
    for op in OPCODES:
        table[op.encoding << _CODE_BITS | op.code] = op
    return table


_BY_CODE: Final = _index_opcodes()


def decode(words: list[int], index: int, address: int) -> Instruction:
    """Decodes the instruction at `words[index]`. `address` is its byte offset, for the result and for errors."""
    if index < 0 or index >= len(words):
        raise MalformedError("execution runs off the end of the code", address)
    return decode_words(words[index], words[index + 1] if index + 1 < len(words) else NO_WORD, address)


def decode_words(word: i64, following: i64, address: int) -> Instruction:
    """The same from two dwords. `following` is NO_WORD at the end of the code."""
    if word < 0x80000000:
        return _short_vector(address, word, following)
    if word < 0xC0000000:
        return _scalar_alu(address, word, following)
    family = word >> 26
    if family <= 0b110001:
        return _scalar_memory(address, word, following)
    if family == 0b110010:
        return _interpolation(address, word)
    if family == 0b110100:
        return _long_vector(address, word, _second_word(following, address))
    if family == 0b111100:
        return _image(address, word, _second_word(following, address))
    if family == 0b111000:
        op = _opcode(MUBUF, word >> 18 & 127, address)
        return _buffer(Instruction(op, address, 8, word, _second_word(following, address)))
    if family == 0b111010:
        op = _opcode(MTBUF, word >> 16 & 7, address)
        return _buffer(Instruction(op, address, 8, word, _second_word(following, address)))
    if family == 0b111110:
        return Instruction(_opcode(EXP, 0, address), address, 8, word, _second_word(following, address))
    if family == 0b110110:
        op = _opcode(DS, word >> 18 & 255, address)
        return _addressed(Instruction(op, address, 8, word, _second_word(following, address)))
    if family == 0b110111:
        op = _opcode(FLAT, word >> 18 & 127, address)
        return _addressed(Instruction(op, address, 8, word, _second_word(following, address)))
    if family == 0b110011:
        raise _pro("packed maths (VOP3P)", address)
    raise MalformedError(f"{word:#010x} is not an instruction", address)


def _pro(feature: str, address: int) -> Error:
    return UnsupportedError(f"PS4 Pro instructions are not supported: {feature}", address)


def _opcode(encoding: i64, code: i64, address: int) -> Opcode:
    op = _BY_CODE[encoding << _CODE_BITS | code]
    if op is None:
        raise _unknown_opcode(encoding, code, address)
    return op


def _unknown_opcode(encoding: i64, code: i64, address: int) -> Error:
    name = _ENCODING_NAMES.split()[encoding]
    # The Pro numbers its 16-bit opcodes as GFX10 does.
    if (
        (encoding == VOP2 and 50 <= code <= 60)
        or (encoding == VOP1 and 80 <= code <= 101)
        or (encoding == VOPC and code != 175 and code != 191)
    ):
        return _pro(f"16-bit arithmetic ({name} opcode {code})", address)
    return MalformedError(f"{name} has no opcode {code}", address)


def _second_word(following: i64, address: int) -> i64:
    if following == NO_WORD:
        raise MalformedError("the code ends in the middle of an instruction", address)
    return following


def _take_literal(inst: Instruction, following: i64) -> None:
    inst.word1 = _second_word(following, inst.address)
    inst.size = 8


def _malformed(inst: Instruction, cause: str) -> Error:
    return MalformedError(f"{inst.op.name}: {cause}", inst.address)


def _sgprs(inst: Instruction, first: i64, count: i64) -> i64:
    if first + count > FLAT_SCRATCH:
        if first == M0 + 1 or first >= INLINE_ZERO:
            raise _malformed(inst, f"operand code {first} is not a scalar register")
        end = FLAT_SCRATCH if first < FLAT_SCRATCH else M0 if first < M0 else M0 + 1 if first == M0 else EXEC + 2
        if first + count > end:
            raise _malformed(inst, f"{count} scalar registers from number {first} run off the file")
    return first


def _vgprs(inst: Instruction, number: i64, count: i64) -> i64:
    if number + count > 256:
        raise _malformed(inst, f"{count} registers from v{number} run off the file")
    return VGPR + number


def _source(inst: Instruction, code: i64, count: i64) -> i64:
    if code >= VGPR:
        return _vgprs(inst, code - VGPR, count)
    if code < INLINE_ZERO:
        return _sgprs(inst, code, count)
    if code > 208 and (code < INLINE_HALF or INLINE_HALF + 8 <= code < VCCZ):
        raise _malformed(inst, f"operand code {code} is reserved")
    if code == LDS_DIRECT:
        raise _malformed(inst, "only the first source of a vector instruction can be lds_direct")
    return code


def _first_vector_source(inst: Instruction, code: i64) -> i64:
    return code if code == LDS_DIRECT else _source(inst, code, inst.op.src0_count)


def _scalar_alu(address: int, word: i64, following: i64) -> Instruction:
    selector = word >> 23 & 127
    if selector == 127:
        return Instruction(_opcode(SOPP, word >> 16 & 127, address), address, 4, word, 0)
    if selector == 126:
        op = _opcode(SOPC, word >> 16 & 127, address)
    elif selector == 125:
        op = _opcode(SOP1, word >> 8 & 255, address)
    elif selector >= 96:
        op = _opcode(SOPK, selector - 96, address)
    else:
        op = _opcode(SOP2, selector, address)
    inst = Instruction(op, address, 4, word, 0)
    if op.dst_count != 0:
        inst.dst = _sgprs(inst, word >> 16 & 127, op.dst_count)
        inst.dst_count = op.dst_count
    if op.src0_count != 0:
        inst.src0 = _source(inst, word >> 16 & 127 if op.encoding == SOPK else word & 255, op.src0_count)
    if op.src1_count != 0:
        inst.src1 = LITERAL if op.flags & CONSTANT_SRC1 else _source(inst, word >> 8 & 255, op.src1_count)
    if inst.src0 == LITERAL or inst.src1 == LITERAL:
        _take_literal(inst, following)
    return inst


def _scalar_memory(address: int, word: i64, following: i64) -> Instruction:
    op = _opcode(SMRD, word >> 22 & 31, address)
    inst = Instruction(op, address, 4, word, 0)
    if op.dst_count != 0:
        inst.dst = _sgprs(inst, word >> 15 & 127, op.dst_count)
        inst.dst_count = op.dst_count
    if op.src0_count != 0:
        inst.src0 = _sgprs(inst, 2 * (word >> 9 & 63), op.src0_count)
        offset = word & 511  # bit 8 marks an immediate
        if offset == LITERAL:
            _take_literal(inst, following)
        elif offset < 256:
            inst.src1 = _sgprs(inst, offset, 1)
    return inst


def _vector_destination(inst: Instruction, number: i64) -> None:
    op = inst.op
    if op.dst_count != 0:
        inst.dst = _sgprs(inst, number, 1) if op.flags & SCALAR_DST else _vgprs(inst, number, op.dst_count)
        inst.dst_count = op.dst_count


def _short_vector(address: int, word: i64, following: i64) -> Instruction:
    selector = word >> 25
    if selector == 63:
        op = _opcode(VOP1, word >> 9 & 255, address)
    elif selector == 62:
        op = _opcode(VOPC, word >> 17 & 255, address)
    else:
        op = _opcode(VOP2, selector, address)
    inst = Instruction(op, address, 4, word, 0)
    _vector_destination(inst, word >> 17 & 255)
    if op.src0_count == 0:
        return inst
    first = word & 511
    if first == _SDWA or first == _DPP:
        raise _pro(f"{op.name} with {'SDWA' if first == _SDWA else 'DPP'}", address)
    inst.src0 = _first_vector_source(inst, first)
    flags = op.flags
    if flags & LANE_SELECT:
        inst.src1 = _source(inst, word >> 9 & 255, 1)
    elif op.src1_count != 0:
        inst.src1 = _vgprs(inst, word >> 9 & 255, op.src1_count)
    if selector == 62 or flags & CARRY_OUT:
        inst.sdst = VCC
    if op.src2_count != 0:
        if flags & READS_DST:
            inst.src2 = inst.dst
        elif flags & MASK_IN:
            inst.src2 = VCC
        elif flags & CONSTANT_SRC1:
            inst.src2 = inst.src1
            inst.src1 = LITERAL
        else:
            inst.src2 = LITERAL
    if first == LITERAL or inst.src1 == LITERAL or inst.src2 == LITERAL:
        _take_literal(inst, following)
    return inst


def _long_vector(address: int, word: i64, second: i64) -> Instruction:
    code = word >> 17 & 511
    if word >> 16 & 1:
        raise _pro(f"the tenth opcode bit of VOP3 (opcode {512 + code})", address)
    if code < VOP2_IN_VOP3:
        op = _opcode(VOPC, code, address)
    elif code < VOP2_IN_VOP3 + 64:
        op = _opcode(VOP2, code - VOP2_IN_VOP3, address)
    elif code < VOP1_IN_VOP3:
        op = _opcode(VOP3, code, address)
    else:
        op = _opcode(VOP1, code - VOP1_IN_VOP3, address)
    inst = Instruction(op, address, 8, word, second)
    flags = op.flags
    if flags & (CONSTANT_SRC1 | CONSTANT_SRC2):
        raise _malformed(inst, "it has no VOP3 form")
    _vector_destination(inst, word & 255)
    modifiers = (second >> 29) << 3 | (second >> 27 & 3) << OMOD_SHIFT
    if flags & CARRY_OUT:
        inst.sdst = _sgprs(inst, word >> 8 & 127, 2)  # in place of the abs and clamp bits
    else:
        modifiers |= (word >> 8 & 7) | (word >> 11 & 1) << 6
        if op.encoding == VOPC:
            inst.sdst = _sgprs(inst, word & 255, 2)
    inst.modifiers = modifiers
    if op.src0_count != 0:
        inst.src0 = _first_vector_source(inst, second & 511)
    if op.src1_count != 0:
        inst.src1 = _source(inst, second >> 9 & 511, op.src1_count)
    if op.src2_count != 0:
        inst.src2 = inst.dst if flags & READS_DST else _source(inst, second >> 18 & 511, op.src2_count)
    if inst.src0 == LITERAL or inst.src1 == LITERAL or inst.src2 == LITERAL:
        raise _malformed(inst, "VOP3 cannot take a literal")
    if (flags & LANE_SELECT and inst.src1 >= VGPR) or (flags & MASK_IN and inst.src2 >= VGPR):
        raise _malformed(inst, "a VGPR stands where a scalar operand belongs")
    return inst


def _interpolation(address: int, word: i64) -> Instruction:
    inst = Instruction(_opcode(VINTRP, word >> 16 & 3, address), address, 4, word, 0)
    inst.dst = VGPR + (word >> 18 & 255)
    inst.dst_count = 1
    if inst.op.src0_count != 0:
        inst.src0 = VGPR + (word & 255)
    elif inst.interp_parameter > 2:
        raise _malformed(inst, f"parameter {inst.interp_parameter} is reserved")
    return inst


def _addressed(inst: Instruction) -> Instruction:
    """DS and FLAT, whose second words are laid out alike."""
    op = inst.op
    second = inst.word1
    count = op.dst_count
    if op.encoding == FLAT:
        count = _returned(inst, count)
    if count != 0:
        inst.dst = _vgprs(inst, second >> 24, count)
        inst.dst_count = count
    if op.src0_count != 0:
        inst.src0 = _vgprs(inst, second & 255, op.src0_count)
    if op.src1_count != 0:
        inst.src1 = _vgprs(inst, second >> 8 & 255, op.src1_count)
    if op.src2_count != 0:
        inst.src2 = _vgprs(inst, second >> 16 & 255, op.src2_count)
    return inst


def _returned(inst: Instruction, data_count: i64) -> i64:
    """How many registers a vector memory instruction writes. `tfe` appends a status word."""
    flags = inst.op.flags
    if (flags & LOADS and not inst.lds) or (flags & ATOMIC and inst.glc):
        return data_count + 1 if inst.tfe else data_count
    return 0


def _data(inst: Instruction, read: i64, written: i64) -> None:
    inst.src1 = _vgprs(inst, inst.word1 >> 8 & 255, read if read > written else written)
    if written != 0:
        inst.dst = inst.src1
        inst.dst_count = written


def _buffer(inst: Instruction) -> Instruction:
    op = inst.op
    if op.src2_count == 0:
        return inst
    if inst.addr64 or inst.offen or inst.idxen:
        inst.src0 = VGPR + (inst.word1 & 255)
        _vgprs(inst, inst.word1 & 255, inst.src0_count)
    _data(inst, op.src1_count, _returned(inst, op.dst_count))
    _sgprs(inst, inst.resource, 4)
    inst.src2 = _source(inst, inst.word1 >> 24, 1)
    if inst.src2 == LITERAL:
        raise _malformed(inst, "the scalar offset cannot be a literal")
    return inst


def _image(address: int, word: i64, second: i64) -> Instruction:
    if word & 1:
        raise _pro(f"bit 0 of MIMG (opcode {128 + (word >> 18 & 127)})", address)
    op = _opcode(MIMG, word >> 18 & 127, address)
    inst = Instruction(op, address, 8, word, second)
    inst.src0 = _vgprs(inst, second & 255, op.src0_count)
    channels = 4 if op.flags & GATHERS else inst.channel_count
    compare_and_swap = op.src1_count == 2  # takes two values and gives one back
    _data(inst, channels, _returned(inst, (channels + 1) >> 1 if compare_and_swap else channels))
    _sgprs(inst, inst.resource, 4 if inst.r128 else 8)
    if op.flags & SAMPLES:
        _sgprs(inst, inst.sampler, 4)
    return inst
