"""The launch of a vertex wave, and its exports."""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir.graph import Node
from gcn2spv.ir.types import FLOAT, UINT, vector
from gcn2spv.lift import interface
from gcn2spv.lift.wave import Wave

FIRST_POSITION: Final = 12
FIRST_PARAMETER: Final = 32


def start(w: Wave, sgprs: list[Node]) -> list[Node]:
    """Adds to `sgprs` and returns the VGPRs."""
    context, b, ports = w.context, w.b, w.interface
    enables = context.register("SPI_SHADER_PGM_RSRC2_VS", 7, 6)
    streams_out = enables >> 5
    system_words = (enables & 1 | streams_out) + streams_out + bin(enables >> 1 & 15).count("1")
    sgprs += [b.zero] * system_words
    if context.register("SPI_SHADER_PGM_RSRC2_VS", 0, 1):
        w.scratch_offset = b.zero
        sgprs.append(b.zero)
    ports.vertex_index = ports.read(ports.built_in(interface.VERTEX_INDEX, UINT))
    launched = [ports.vertex_index]
    count = context.register("SPI_SHADER_PGM_RSRC1_VS", 24, 2)
    if count:
        instance = ports.read(ports.built_in(interface.INSTANCE_INDEX, UINT))
        for position in range(count):
            step = max(context.register(f"VGT_INSTANCE_STEP_RATE_{position}"), 1) if position < 2 else 1
            launched.append(b.udiv(instance, b.const(step)))
            ports.instance_steps[launched[-1].number] = step
    return launched


def export(w: Wave, inst: Instruction, values: list[Node]) -> None:
    """`values` has NONE for each channel that the instruction leaves out."""
    target, ports = inst.export_target, w.interface
    if target >= FIRST_PARAMETER:
        index = target - FIRST_PARAMETER
        w.write_output(ports.located(index, vector(FLOAT, 4), True, "param", index), inst, values)
    elif target == FIRST_POSITION:
        port = ports.built_in(interface.POSITION, vector(FLOAT, 4), True)
        port.decorations = [[interface.INVARIANT]]
        w.write_output(port, inst, values)
    elif target == FIRST_POSITION + 1 and w.context.register("PA_CL_VS_OUT_CNTL", 16, 1):
        w.write_output(ports.built_in(interface.POINT_SIZE, FLOAT, True), inst, values[:1])
    elif FIRST_POSITION < target < FIRST_POSITION + 4:
        w.approximate(f"the export to pos{target - FIRST_POSITION} is dropped")
