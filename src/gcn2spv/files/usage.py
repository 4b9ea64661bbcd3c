"""What code expects to find in its registers, and what it does with that.

Each reachable instruction is visited once, lowest address first. A register is an input where it is read and no
path so far has written it. That is stricter than liveness on purpose: compilers leave a register undefined on one
side of a branch, and it must not pass for an input.
"""

import struct
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Final, NamedTuple

from gcn2spv.errors import Error
from gcn2spv.gcn import instruction as gcn
from gcn2spv.gcn.decoder import decode
from gcn2spv.gcn.instruction import EXEC, M0, VGPR, Instruction
from gcn2spv.gcn.usage import sources

_COPIES: Final = {"s_mov_b32", "s_mov_b64", "s_wqm_b64", "v_mov_b32"}
_SUMS: Final = {"v_add_i32", "v_or_b32", "v_sad_u32"}
_MULTIPLY_ADDS: Final = {"v_mad_u32_u24", "v_mad_i32_i24"}
_PRODUCTS: Final = {"s_mul_i32", "v_mul_lo_u32", "v_mul_lo_i32", "v_mul_u32_u24", "v_mul_i32_i24"}
_WAVE_INDEX_SHIFT: Final = 6  # in TG_SIZE


class Scaled(NamedTuple):
    """An input register times a constant."""

    register: int
    factor: int = 1


class Export(NamedTuple):
    instruction: Instruction
    packed_by: str  # the opcode that wrote the first source
    lanes_dropped: bool  # EXEC is not the one that the wave started with


@dataclass
class Usage:
    inputs: dict[int, Instruction] = field(default_factory=dict)
    """The first reader of each, by operand number."""
    descriptors: set[int] = field(default_factory=set)
    """Input SGPRs that end up in a descriptor or an address."""
    scaled: set[int] = field(default_factory=set)
    """Input SGPRs that are multiplied by a constant."""
    added_to_thread_id: dict[int, Scaled] = field(default_factory=dict)
    """By axis: `group id * group size + thread id`."""
    wave_index_source: int | None = None
    interpolation_m0: int | None = None
    barycentrics: set[int] = field(default_factory=set)
    """VGPR numbers of the I coordinates."""
    attributes: int = 0
    flat_attributes: set[int] = field(default_factory=set)
    smooth_attributes: set[int] = field(default_factory=set)
    exports: list[Export] = field(default_factory=list)
    fetch_call: Instruction | None = None
    sgprs: int = 0
    vgprs: int = 0
    indexes_registers: bool = False
    uses_lds: bool = False
    writes_memory: bool = False
    leaves_early: bool = False
    """A branch goes to exactly the end of the code."""
    ends: bool = False
    error: Error | None = None
    """The first instruction that could not be decoded."""

    @property
    def input_sgprs(self) -> list[int]:
        return sorted(number for number in self.inputs if number < gcn.FLAT_SCRATCH)

    @property
    def input_vgprs(self) -> list[int]:
        return sorted(number - VGPR for number in self.inputs if number >= VGPR)


def find_usage(code: bytes) -> Usage:
    words = list(struct.unpack_from(f"<{len(code) // 4}I", code))
    tracker = _Tracker()
    usage = tracker.usage
    written_at = {0: 0}  # a bit for each operand number; -1 once visited
    pending = [0]
    while pending:
        address = heappop(pending)
        tracker.written, written_at[address] = written_at[address], -1
        try:
            inst = decode(words, address // 4, address)
        except Error as error:
            usage.error = usage.error or error
            continue
        tracker.visit(inst)
        usage.ends |= inst.op.name == "s_endpgm"
        successors = [inst.branch_target] if inst.op.flags & gcn.BRANCH else []
        if successors == [len(code)]:
            usage.leaves_early = usage.ends = True
            successors = []
        # The cases of a jump table follow its jump.
        if not inst.op.flags & gcn.STOPS or (inst.op.name == "s_setpc_b64" and address + 4 < len(code)):
            successors.append(address + inst.size)
        for successor in successors:
            if successor not in written_at:
                written_at[successor] = tracker.written
                heappush(pending, successor)
            else:
                written_at[successor] |= tracker.written
    return usage


def constant(inst: Instruction, operand: int) -> int | None:
    """The value of an operand that is a literal or a small positive integer."""
    if operand == gcn.LITERAL:
        return inst.word1
    return operand - gcn.INLINE_ZERO if gcn.INLINE_ZERO <= operand <= gcn.INLINE_ZERO + 64 else None


def _descriptor_operands(inst: Instruction) -> list[int]:
    encoding = inst.op.encoding
    if encoding == gcn.SMRD or inst.op.name == "s_swappc_b64":
        return list(range(inst.src0, inst.src0 + inst.src0_count))
    if encoding in (gcn.MUBUF, gcn.MTBUF) and inst.op.flags & (gcn.LOADS | gcn.STORES | gcn.ATOMIC):
        return list(range(inst.resource, inst.resource + 4))
    if encoding == gcn.MIMG:
        sampler = range(inst.sampler, inst.sampler + 4) if inst.op.flags & gcn.SAMPLES else ()
        return [*range(inst.resource, inst.resource + (4 if inst.r128 else 8)), *sampler]
    return []


def _read_registers(inst: Instruction) -> list[int]:
    registers = ((first, count) for first, count in sources(inst) if not gcn.INLINE_ZERO <= first < VGPR)
    return [number for first, count in registers for number in range(first, first + count)]


class _Tracker:
    """Follows inputs through copies and scaling. Only `written` is kept apart for each path."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.written = 0
        self._values: dict[int, Scaled] = {}
        self._writers: dict[int, str] = {}

    def _value(self, operand: int) -> Scaled | None:
        if operand < 0 or gcn.INLINE_ZERO <= operand < VGPR:
            return None
        return self._values.get(operand) if self.written >> operand & 1 else Scaled(operand)

    def _input_in(self, operand: int) -> int | None:
        value = self._value(operand)
        return value.register if value and value.factor == 1 else None

    def visit(self, inst: Instruction) -> None:
        usage = self.usage
        for number in _descriptor_operands(inst):
            origin = self._input_in(number)
            if origin is not None and origin < gcn.FLAT_SCRATCH:
                usage.descriptors.add(origin)
        read = _read_registers(inst)
        for number in read:
            if not self.written >> number & 1:
                usage.inputs.setdefault(number, inst)
        self._notice(inst)

        results = self._results(inst)
        for number, value in results.items():
            self.written |= 1 << number
            self._writers[number] = inst.op.name
            if value:
                self._values[number] = value
            else:
                self._values.pop(number, None)
        for number in (*read, *results):
            if number >= VGPR:
                usage.vgprs = max(usage.vgprs, number - VGPR + 1)
            elif number < gcn.FLAT_SCRATCH:
                usage.sgprs = max(usage.sgprs, number + 1)

    def _results(self, inst: Instruction) -> dict[int, Scaled | None]:
        name = inst.op.name
        results: dict[int, Scaled | None] = dict.fromkeys(range(inst.dst, inst.dst + inst.dst_count))
        if inst.sdst != gcn.NO_OPERAND:
            results |= {inst.sdst: None, inst.sdst + 1: None}
        if name in _COPIES and not inst.modifiers:
            results |= {inst.dst + index: self._value(inst.src0 + index) for index in range(inst.dst_count)}
        elif inst.op.flags & gcn.WRITES_EXEC:
            if inst.dst_count:
                results[inst.dst] = self._value(EXEC)
            results |= {EXEC: None, EXEC + 1: None}
        elif product := self._product(inst):
            results[inst.dst] = product
            self.usage.scaled.add(product.register)
        return results

    def _product(self, inst: Instruction) -> Scaled | None:
        name = inst.op.name
        if name in ("s_lshl_b32", "v_lshl_b32", "v_lshlrev_b32"):
            source, amount = (inst.src1, inst.src0) if "rev" in name else (inst.src0, inst.src1)
            shift = constant(inst, amount)
            return self._times(source, None if shift is None else 1 << (shift & 31))
        if name == "s_mulk_i32":
            return self._times(inst.src0, inst.imm16)
        return self._multiplied(inst) if name in _PRODUCTS else None

    def _multiplied(self, inst: Instruction) -> Scaled | None:
        first, second = inst.src0, inst.src1
        return self._times(first, constant(inst, second)) or self._times(second, constant(inst, first))

    def _times(self, operand: int, factor: int | None) -> Scaled | None:
        register = self._input_in(operand)
        return Scaled(register, factor) if factor and register is not None else None

    def _notice(self, inst: Instruction) -> None:
        usage, op = self.usage, inst.op
        if op.flags & gcn.INDEXED:
            usage.indexes_registers = True
        if op.encoding == gcn.VINTRP:
            self._notice_interpolation(inst)
        elif op.encoding == gcn.EXP:
            packed_by = self._writers.get(inst.export_source(0 if inst.export_mask & 3 else 1), "")
            usage.exports.append(Export(inst, packed_by, self._input_in(EXEC) != EXEC))
        elif op.encoding == gcn.DS:
            usage.uses_lds |= not inst.gds and op.name not in ("ds_swizzle_b32", "ds_nop")
            usage.writes_memory |= inst.gds
        elif op.encoding in (gcn.MUBUF, gcn.MTBUF, gcn.MIMG, gcn.FLAT):
            usage.uses_lds |= inst.lds
            usage.writes_memory |= bool(op.flags & (gcn.STORES | gcn.ATOMIC))
        elif op.name == "s_swappc_b64":
            if usage.fetch_call is None and self._input_in(inst.src0) == inst.src0:
                usage.fetch_call = inst
        elif op.name == "s_bfe_u32":
            if (constant(inst, inst.src1) or 0) & 31 == _WAVE_INDEX_SHIFT and usage.wave_index_source is None:
                usage.wave_index_source = self._input_in(inst.src0)
        elif op.name in _MULTIPLY_ADDS:
            self._notice_sum(self._multiplied(inst), inst.src2)
        elif op.name in _SUMS:
            second = inst.src2 if op.name == "v_sad_u32" else inst.src1  # |a - 0| + b adds without a carry
            self._notice_sum(self._value(inst.src0), second)
            self._notice_sum(self._value(second), inst.src0)

    def _notice_sum(self, term: Scaled | None, other: int) -> None:
        thread_id = self._input_in(other)
        if term and term.factor > 1 and term.register < gcn.FLAT_SCRATCH and thread_id in (VGPR, VGPR + 1, VGPR + 2):
            self.usage.added_to_thread_id.setdefault(thread_id - VGPR, term)

    def _notice_interpolation(self, inst: Instruction) -> None:
        usage = self.usage
        usage.attributes = max(usage.attributes, inst.attribute + 1)
        if usage.interpolation_m0 is None:
            usage.interpolation_m0 = self._input_in(M0)
        if inst.op.name == "v_interp_mov_f32" and inst.interp_parameter == 2:
            usage.flat_attributes.add(inst.attribute)
        else:
            usage.smooth_attributes.add(inst.attribute)
        origin = self._input_in(inst.src0)
        if inst.op.name == "v_interp_p1_f32" and origin is not None and origin >= VGPR:
            usage.barycentrics.add(origin - VGPR)
