"""Which registers instructions name."""

from gcn2spv.gcn.instruction import (
    EXP,
    INDEXED,
    INLINE_ZERO,
    LDS_DIRECT,
    M0,
    MIMG,
    MTBUF,
    MUBUF,
    NO_OPERAND,
    READS_VCC,
    SAMPLES,
    VCC,
    VCCZ,
    VGPR,
    Instruction,
)


def sources(inst: Instruction) -> list[tuple[int, int]]:
    """The code and register count of each source operand, descriptors and export sources included."""
    op = inst.op
    found = [(inst.src0, inst.src0_count), (inst.src1, inst.src1_count), (inst.src2, inst.src2_count)]
    if op.encoding == MIMG:
        found.append((inst.resource, 4 if inst.r128 else 8))
        if op.flags & SAMPLES:
            found.append((inst.sampler, 4))
    elif op.encoding in (MUBUF, MTBUF) and op.src2_count:
        found.append((inst.resource, 4))
    elif op.encoding == EXP:
        slots = {
            channel // 2 if inst.compressed else channel for channel in range(4) if inst.export_mask >> channel & 1
        }
        found += [(inst.export_source(slot), 1) for slot in sorted(slots)]
    return [(code, count) for code, count in found if code != NO_OPERAND and count]


def scalar_inputs(inst: Instruction) -> set[tuple[int, int]]:
    """The scalar values that a vector ALU instruction reads. Its constant bus carries only one."""
    found = {
        (code, count if code < INLINE_ZERO else 1)
        for code, count in sources(inst)
        if code < INLINE_ZERO or (VCCZ <= code < VGPR and code != LDS_DIRECT)
    }
    if inst.op.flags & READS_VCC:
        found.add((VCC, 2))
    if inst.op.flags & INDEXED:
        found.add((M0, 1))
    return found
