"""A pixel's place in its primitive: the barycentric weights I and J, and the vertices that they weigh.

A host without barycentrics is shown a primitive of our own: the part of the real one whose corners are the first three
pixel centres of the quad. Derivatives give its vertices, so weights that only move the point of interpolation about,
as `interpolateAtOffset` and the pull model do, give the values that they would on the real one.
"""

from typing import Final

from gcn2spv.ir import ops
from gcn2spv.ir.builder import ONE
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import Port
from gcn2spv.ir.types import FLOAT, UINT, vector
from gcn2spv.lift import interface
from gcn2spv.lift.wave import Wave
from gcn2spv.spirv import capabilities

# Ways to interpolate, numbered as the bits of SPI_PS_INPUT_ENA
AT_SAMPLE: Final = 0
AT_CENTRE: Final = 1
AT_CENTROID: Final = 2
PULL_MODEL: Final = 3
LINEAR: Final = 4  # added to the first three
FLAT: Final = 7
PER_VERTEX: Final = 8

HALF: Final = 0x3F000000
BARYCENTRICS: Final = "fragmentShaderBarycentric"
_DECORATIONS: Final = [
    [[interface.SAMPLE]],
    [],
    [[interface.CENTROID]],
    [],
    [[interface.NO_PERSPECTIVE], [interface.SAMPLE]],
    [[interface.NO_PERSPECTIVE]],
    [[interface.NO_PERSPECTIVE], [interface.CENTROID]],
    [[interface.FLAT]],
    [[interface.PER_VERTEX]],
]


def read_interpolated(w: Wave, port: Port, way: int, component: int) -> Node:
    """NONE if Vulkan cannot read the port this way. Its first reader decides how it is declared."""
    if way & 3 == AT_SAMPLE and not w.context.has("sampleRateShading"):
        w.approximate("the host lacks sampleRateShading: inputs are interpolated at the pixel's centre, not at samples")
        way += AT_CENTRE
    if port.way < 0:
        declare(port, way)
    if port.way == way:
        return w.interface.read(port, component)
    if max(way, port.way) >= FLAT or (way ^ port.way) & LINEAR or not w.context.has("sampleRateShading"):
        return NONE
    sample = sample_id(w) if way & 3 == AT_SAMPLE else NONE
    return w.b.extract(w.b.read(ops.INTERPOLATE, port, port.type, sample, imm=way & 3), component)


def declare(port: Port, way: int) -> None:
    port.way, port.decorations = way, _DECORATIONS[way]
    if way == PER_VERTEX:
        port.length, port.capabilities = 3, [capabilities.FRAGMENT_BARYCENTRIC]
    elif way & 3 == AT_SAMPLE:
        port.capabilities = [capabilities.SAMPLE_RATE_SHADING]


def sample_id(w: Wave) -> Node:
    port = w.interface.built_in(interface.SAMPLE_ID, UINT)
    port.decorations, port.capabilities = _DECORATIONS[FLAT], [capabilities.SAMPLE_RATE_SHADING]
    return w.b.bounded(w.interface.read(port), 15)


def sample_position(w: Wave, axis: int) -> Node:
    port = w.interface.built_in(interface.SAMPLE_POSITION, vector(FLOAT, 2))
    port.capabilities = [capabilities.SAMPLE_RATE_SHADING]
    return w.interface.read(port, axis)


def coordinate(w: Wave, component: int) -> Node:
    """Of Vulkan's FragCoord, whose last is 1 / W."""
    return w.interface.read(w.interface.built_in(interface.FRAG_COORD, vector(FLOAT, 4)), component)


def weight(w: Wave, way: int, position: int) -> Node:
    """I or J. The pull model has I / W, J / W and 1 / W."""
    if way == PULL_MODEL:
        inverse_w = coordinate(w, 3)
        return inverse_w if position == 2 else w.b.pure(ops.FMUL, weight(w, AT_CENTRE, position), inverse_w)
    if not w.context.has(BARYCENTRICS):
        return _weight_in_quad(w, way, position)
    port = w.interface.built_in(interface.BARY_COORD + (1 if way & LINEAR else 0), vector(FLOAT, 3))
    value = read_interpolated(w, port, way & 3, 1 + position)
    port.capabilities = [capabilities.FRAGMENT_BARYCENTRIC, *port.capabilities[-1:]]
    if value is NONE:
        w.approximate("the host lacks sampleRateShading: weights at the centre and at the centroid are the same")
        return w.interface.read(port, 1 + position)
    return value


def _weight_in_quad(w: Wave, way: int, axis: int) -> Node:
    b = w.b
    linear = [_place_in_quad(w, each) for each in range(2)]
    slopes = [b.pure(each, coordinate(w, 3)) for each in (ops.DDX_COARSE, ops.DDY_COARSE)]
    at_origin = coordinate(w, 3)
    for each in range(2):
        at_origin = b.pure(ops.FSUB, at_origin, b.pure(ops.FMUL, linear[each], slopes[each]))
    here = coordinate(w, 3)
    if way & 3 == AT_SAMPLE and w.context.has("sampleRateShading"):
        for each in range(2):
            shift = b.pure(ops.FSUB, sample_position(w, each), b.const(HALF))
            linear[each] = b.pure(ops.FADD, linear[each], shift)
            here = b.pure(ops.FMA, shift, slopes[each], here)
    if way & LINEAR:
        return linear[axis]
    return b.pure(ops.FMUL, linear[axis], b.pure(ops.FDIV, b.pure(ops.FADD, at_origin, slopes[axis]), here))


def _place_in_quad(w: Wave, axis: int) -> Node:
    b = w.b
    odd = b.and_(b.pure(ops.FLOAT_TO_UINT, coordinate(w, axis)), b.const(1))
    return b.select(b.eq(odd, b.zero), b.zero, b.const(ONE))


def parameters(w: Wave, port: Port, component: int) -> list[Node]:
    """P0, P10 and P20 of the primitive that `weight` speaks of."""
    b = w.b
    if port.way == PER_VERTEX:
        first, second, third = [w.interface.read(port, component, index=b.const(corner)) for corner in range(3)]
        return [first, b.pure(ops.FSUB, second, first), b.pure(ops.FSUB, third, first)]
    block, b.block = b.block, b.function.blocks[0]  # where the whole quad runs
    first = w.interface.read(port, component)
    steps = [b.pure(each, first) for each in (ops.DDX_COARSE, ops.DDY_COARSE)]
    for axis in range(2):
        first = b.pure(ops.FSUB, first, b.pure(ops.FMUL, _weight_in_quad(w, port.way, axis), steps[axis]))
    b.block = block
    return [first, *steps]
