"""Moves to and from the register that M0 picks, as one select for each register that it can reach."""

from typing import Final

from gcn2spv.gcn.instruction import FLAT_SCRATCH, INLINE_ZERO, M0, VGPR, Instruction
from gcn2spv.gcn.registers import program_register
from gcn2spv.ir.graph import ALL_BITS, Node
from gcn2spv.ir.ops import CONST
from gcn2spv.lift.registry import lifts
from gcn2spv.lift.wave import Wave

_SGPR_GRANULE: Final = 8


def _reachable(index: Node, base: int, first: int, end: int) -> list[int]:
    """The registers from `first` to `end` that `base + index` can be. The sum wraps, so an index may be negative."""
    if index.op is CONST:
        code = base + index.imm & ALL_BITS
        return [code] if first <= code < end else []
    return [code for code in range(first, end) if (code - base) & ALL_BITS & ~index.bits == 0]


def _allocation(w: Wave, base: int) -> tuple[int, int]:
    if base >= VGPR:
        return VGPR, len(w.slots)
    granules = w.context.register(program_register(w.context.stage, "RSRC1"), 6, 4, ALL_BITS) + 1
    return 0, min(granules * _SGPR_GRANULE, FLAT_SCRATCH)


def read(w: Wave, base: int, index: Node) -> Node:
    """Past the allocation, register 0."""
    first, end = _allocation(w, base)
    reachable = _reachable(index, base, first, end)
    always_inside = base + index.bits < end
    value = w.word(reachable.pop(0) if always_inside else first)
    for code in reachable:
        value = w.b.select(w.b.eq(index, w.b.const(code - base)), w.word(code), value)
    return value


def write(w: Wave, base: int, index: Node, value: Node) -> None:
    """Past the allocation, nothing."""
    first, end = _allocation(w, base)
    for code in _reachable(index, base, first, end):
        chosen = w.b.select(w.b.eq(index, w.b.const(code - base)), value, w.word(code))
        if code >= VGPR:
            w.set_vgpr(code, chosen)
        else:
            w.set_sgpr(code, chosen)


@lifts("s_movrels_b32", "s_movrels_b64")
def _move_from(w: Wave, inst: Instruction) -> None:
    if inst.src0 >= INLINE_ZERO:
        raise w.unsupported(f"{inst.op.name} indexes a source that is not a register")
    values = [read(w, inst.src0 + at, w.sgpr(M0)) for at in range(inst.dst_count)]
    for at, value in enumerate(values):
        w.set_sgpr(inst.dst + at, value)


@lifts("s_movreld_b32")
def _move_to(w: Wave, inst: Instruction) -> None:
    write(w, inst.dst, w.sgpr(M0), w.src0(inst))


@lifts("s_movreld_b64")
def _move_pair_to(w: Wave, inst: Instruction) -> None:
    low, high = w.pair(inst.src0, inst.word1)
    write(w, inst.dst, w.sgpr(M0), low)
    write(w, inst.dst + 1, w.sgpr(M0), high)
