"""`s_getreg` and `s_setreg`. Of the hardware's registers only MODE holds anything here.

Compilers switch denormals on around a division. The translation follows such a change to the end of its block, and
beyond only if every run of the shader makes it once.
"""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir.ops import CONST
from gcn2spv.lift.registry import lifts
from gcn2spv.lift.scalar import bits
from gcn2spv.lift.wave import MODE, Wave

_MODE_REGISTER: Final = 1

# Fields of MODE
_ROUNDING: Final = 0x00F
_KEEP_DENORMALS: Final = 0x030  # one bit for inputs and one for results
_KEEP_DOUBLE_DENORMALS: Final = 0x0C0
_DX10_CLAMP: Final = 0x100
_IEEE: Final = 0x200
_FLOAT_FIELDS: Final = 0x3FF
_SKIP_VECTORS: Final = 1 << 28


def followed(w: Wave) -> int:
    """The float mode that instructions are being lifted under, as MODE's bits."""
    denormals = (0 if w.flushes else _KEEP_DENORMALS) | (0 if w.flushes_doubles else _KEEP_DOUBLE_DENORMALS)
    return denormals | (_DX10_CLAMP if w.dx10_clamp else 0) | (_IEEE if w.ieee else 0)


def follow(w: Wave, mode: int) -> None:
    w.flushes = mode & _KEEP_DENORMALS != _KEEP_DENORMALS
    w.flushes_doubles = mode & _KEEP_DOUBLE_DENORMALS != _KEEP_DOUBLE_DENORMALS
    w.dx10_clamp, w.ieee = mode & _DX10_CLAMP != 0, mode & _IEEE != 0
    if mode & _ROUNDING:
        w.approximate("floats round to nearest, not as the float mode asks")
    if mode & _FLOAT_FIELDS & ~_ROUNDING != followed(w):
        w.approximate("denormal inputs and results are both flushed, where the float mode flushes only one of them")


def leave_block(w: Wave, before: int) -> None:
    """`before` is what `followed` gave at the start of the block."""
    block = w.b.block
    if followed(w) != before and (block.loop is not None or not w.resources.tracer.is_certain(block)):
        w.approximate("a change of the float mode in a branch or a loop lasts only until the next branch or label")
        follow(w, before)


def _field(inst: Instruction) -> tuple[int, int]:
    """The offset and the width that the instruction names."""
    offset = inst.imm16 >> 6 & 31
    return offset, min((inst.imm16 >> 11) + 1, 32 - offset)


@lifts("s_getreg_b32", "s_getreg_regrd_b32")
def _get(w: Wave, inst: Instruction) -> None:
    if inst.imm16 & 63 == _MODE_REGISTER:
        offset, width = _field(inst)
        w.set_sgpr(inst.dst, w.b.field(w.slots[MODE], offset, width))
    else:
        w.approximate(f"hardware register {inst.imm16 & 63} reads as 0")
        w.set_sgpr(inst.dst, w.b.zero)


@lifts("s_setreg_b32", "s_setreg_imm32_b32")
def _set(w: Wave, inst: Instruction) -> None:
    if inst.imm16 & 63 != _MODE_REGISTER:
        w.approximate(f"a write to hardware register {inst.imm16 & 63} is left out")
        return
    b = w.b
    offset, width = _field(inst)
    mask = (1 << width) - 1 << offset
    value = b.shl(w.src0(inst) if inst.op.src0_count != 0 else w.src1(inst), b.const(offset))
    w.slots[MODE] = bits.merge(b, b.const(mask), value, w.slots[MODE])
    if mask & _FLOAT_FIELDS:
        if value.op is CONST:
            follow(w, followed(w) & ~mask | value.imm & mask)
        else:
            w.approximate("the float mode stays as it was, since its new value is known only at run time")
    if mask & value.bits & _SKIP_VECTORS:
        w.approximate("vector instructions may still run after s_setreg sets VSKIP")
