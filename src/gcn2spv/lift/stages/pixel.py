"""The launch of a pixel wave, and its exports."""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir import ops
from gcn2spv.ir.builder import ONE
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.types import BOOL, FLOAT, SINT, UINT, vector
from gcn2spv.lift import interface
from gcn2spv.lift.wave import VALID, Wave
from gcn2spv.spirv import capabilities

_FRAGMENT: Final = 4
_ORIGIN_UPPER_LEFT: Final = 7
_DEPTH_REPLACING: Final = 12
_DEPTH_TARGET: Final = 8
_INPUT_WIDTHS: Final = (2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1)
_INTEGER_TARGETS: Final = {4: UINT, 5: SINT}


def start(w: Wave, sgprs: list[Node]) -> list[Node]:
    """Adds to `sgprs` and returns the VGPRs."""
    context, b = w.context, w.b
    b.function.execution_model = _FRAGMENT
    b.function.execution_modes.append([_ORIGIN_UPPER_LEFT])
    sgprs += [b.zero] * (1 + context.register("SPI_SHADER_PGM_RSRC2_PS", 7, 1))
    if context.register("SPI_SHADER_PGM_RSRC2_PS", 0, 1):
        w.scratch_offset = b.zero
        sgprs.append(b.zero)
    enabled, laid_out = context.register("SPI_PS_INPUT_ENA", 0, 16), context.register("SPI_PS_INPUT_ADDR", 0, 16)
    launched: list[Node] = []
    for bit in range(16):
        if laid_out >> bit & 1:
            for position in range(_INPUT_WIDTHS[bit]):
                launched.append(_input(w, bit, position) if enabled >> bit & 1 else b.zero)
    return launched


def _input(w: Wave, bit: int, position: int) -> Node:
    b, ports = w.b, w.interface
    if bit < 7:
        return b.pure(ops.WEIGHT, imm=4 * bit + position)
    if bit == 7:
        return b.zero  # the line stipple's texture coordinate
    if bit == 12:
        return b.select(ports.read(ports.built_in(interface.FRONT_FACING, BOOL)), b.const(ONE), b.const(ONE | 1 << 31))
    if bit == 13:
        sample = ports.built_in(interface.SAMPLE_ID, UINT)
        sample.decorations, sample.capabilities = [[interface.FLAT]], [capabilities.SAMPLE_RATE_SHADING]
        return b.shl(ports.read(sample), b.const(8))
    if bit == 14:
        coverage = ports.built_in(interface.SAMPLE_MASK, UINT)
        coverage.length, coverage.decorations = 1, [[interface.FLAT]]
        return ports.read(coverage, index=b.zero)
    coordinates = ports.built_in(interface.FRAG_COORD, vector(FLOAT, 4))
    if bit == 15:
        x, y = [b.pure(ops.FLOAT_TO_UINT, ports.read(coordinates, axis)) for axis in range(2)]
        return b.or_(x, b.shl(y, b.const(16)))
    value = ports.read(coordinates, bit - 8)
    return b.pure(ops.FDIV, b.const(ONE), value) if bit == 11 else value  # Vulkan gives 1 / W


def export(w: Wave, inst: Instruction, values: list[Node]) -> None:
    """`values` has NONE for each channel that the instruction leaves out; a packed word stands twice."""
    target, context = inst.export_target, w.context
    if inst.valid_mask:
        w.slots[VALID] = w.exporting()
    if target < _DEPTH_TARGET and inst.export_mask:
        packing = context.register("SPI_SHADER_COL_FORMAT", 4 * target, 4)
        if packing:
            _export_colour(w, inst, values, packing)
    elif target == _DEPTH_TARGET and values[0] is not NONE and context.register("DB_SHADER_CONTROL", 0, 1):
        if [_DEPTH_REPLACING] not in w.b.function.execution_modes:
            w.b.function.execution_modes.append([_DEPTH_REPLACING])
        w.write_output(w.interface.built_in(interface.FRAG_DEPTH, FLOAT, True), inst, values[:1])


def _export_colour(w: Wave, inst: Instruction, values: list[Node], packing: int) -> None:
    target = inst.export_target
    element = UINT if packing == 7 else SINT if packing == 8 else FLOAT
    if inst.compressed:
        values = [NONE if value is NONE else _unpack(w, value, at & 1, packing) for at, value in enumerate(values)]
    elif element == FLOAT:
        element = _INTEGER_TARGETS.get(w.context.register(f"CB_COLOR{target}_INFO", 8, 3), FLOAT)
    w.write_output(w.interface.located(target, vector(element, 4), True, "mrt", target), inst, values)


def _unpack(w: Wave, word: Node, half: int, packing: int) -> Node:
    b = w.b
    if packing == 5:
        return b.pure(ops.FDIV, b.pure(ops.UINT_TO_FLOAT, b.field(word, 16 * half, 16)), b.const(0x477FFF00))
    if packing == 6:
        scaled = b.pure(ops.FDIV, b.pure(ops.SINT_TO_FLOAT, b.signed_field(word, 16 * half, 16)), b.const(0x46FFFE00))
        return b.pure(ops.FMAX, scaled, b.const(ONE | 1 << 31))
    if packing == 7:
        return b.field(word, 16 * half, 16)
    if packing == 8:
        return b.signed_field(word, 16 * half, 16)
    return _half(w, word, half, 0)


def _half(w: Wave, word: Node, half: int, depth: int) -> Node:
    """Outside strict mode, a float that is packed only to be exported stays a float."""
    if not w.strict and word.op is ops.PACK_HALVES:
        return word.b if half else word.a
    if not w.strict and word.op is ops.SELECT and depth < 3:
        return w.b.select(word.a, _half(w, word.b, half, depth + 1), _half(w, word.c, half, depth + 1))
    return w.b.pure(ops.UNPACK_HALF, word, imm=half)
