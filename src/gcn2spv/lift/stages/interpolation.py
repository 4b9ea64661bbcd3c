"""Pixel inputs. Both steps of an interpolation, with the hardware's own weights, are one Vulkan input."""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir import ops
from gcn2spv.ir.builder import ONE
from gcn2spv.ir.graph import Node
from gcn2spv.ir.types import FLOAT, vector
from gcn2spv.lift import interface
from gcn2spv.lift.registry import lifts
from gcn2spv.lift.wave import Wave
from gcn2spv.spirv import capabilities

_FLAT: Final = -1
_DECORATIONS: Final = {
    _FLAT: [[interface.FLAT]],
    0: [[interface.SAMPLE]],
    1: [],
    2: [[interface.CENTROID]],
    4: [[interface.NO_PERSPECTIVE], [interface.SAMPLE]],
    5: [[interface.NO_PERSPECTIVE]],
    6: [[interface.NO_PERSPECTIVE], [interface.CENTROID]],
}
_CONTROLS: Final = [f"SPI_PS_INPUT_CNTL_{index}" for index in range(64)]


def _attribute(w: Wave, inst: Instruction, weights: int) -> Node:
    if w.context.stage != "ps":
        raise w.unsupported(f"{inst.op.name} has no meaning outside a pixel shader")
    control = w.context.register(_CONTROLS[inst.attribute], 0, 11, inst.attribute)
    if control & 0x20:
        return w.b.const(ONE if control >> (8 if inst.channel == 3 else 9) & 1 else 0)
    decorations = _DECORATIONS[_FLAT if control & 0x400 else weights]
    count = len(w.interface.ports)
    port = w.interface.located(control & 31, vector(FLOAT, 4), False, "attr", inst.attribute)
    if len(w.interface.ports) > count:
        port.decorations = decorations
        if [interface.SAMPLE] in decorations:
            port.capabilities = [capabilities.SAMPLE_RATE_SHADING]
    elif port.decorations is not decorations:
        w.approximate(f"attr{inst.attribute} is interpolated in several ways; the first is used for all")
    return w.interface.read(port, inst.channel)


@lifts("v_interp_p1_f32")
def _first_step(w: Wave, inst: Instruction) -> None:
    w.set_vgpr(inst.dst, w.b.pure(ops.FIRST_STEP, w.vgpr(inst.src0), imm=inst.word0 >> 8 & 0xFF))


@lifts("v_interp_p2_f32")
def _second_step(w: Wave, inst: Instruction) -> None:
    first, j = w.vgpr(inst.dst), w.vgpr(inst.src0)
    paired = first.op is ops.FIRST_STEP and first.imm == inst.word0 >> 8 & 0xFF and first.a.op is ops.WEIGHT
    if paired and j.op is ops.WEIGHT and j.imm == first.a.imm + 1 and j.imm // 4 in _DECORATIONS:
        w.set_vgpr(inst.dst, _attribute(w, inst, j.imm // 4))
    else:
        w.approximate("the shader's own interpolation weights are replaced by those of the pixel's centre")
        w.set_vgpr(inst.dst, _attribute(w, inst, 1))


@lifts("v_interp_mov_f32")
def _parameter(w: Wave, inst: Instruction) -> None:
    if inst.interp_parameter != 2 and not w.context.register(_CONTROLS[inst.attribute], 10, 1, inst.attribute):
        w.approximate(f"the differences between the vertices of attr{inst.attribute} read as 0")
    w.set_vgpr(inst.dst, _attribute(w, inst, _FLAT) if inst.interp_parameter == 2 else w.b.zero)


def stand_in_for_weight(w: Wave, node: Node) -> Node:
    """What a WEIGHT or a FIRST_STEP becomes if it is still read as a value once dead code is gone."""
    w.context.note("approximation", "barycentric weights that are used as data read as 1/3", node.address)
    return w.b.const(0x3EAAAAAB)
