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
    places = [_place_in_quad(w, each) for each in range(2)]
    if way & 3 == AT_SAMPLE and w.context.has("sampleRateShading"):
        places = [b.pure(ops.FADD, places[each], _from_centre(w, each)) for each in range(2)]
    if way & LINEAR:
        return places[axis]
    inverse_ws = _corners(w, coordinate(w, 3))
    here = inverse_ws[0]
    for each in range(2):
        here = b.pure(ops.FMA, places[each], b.pure(ops.FSUB, inverse_ws[1 + each], inverse_ws[0]), here)
    return b.pure(ops.FDIV, b.pure(ops.FMUL, places[axis], inverse_ws[1 + axis]), here)


def _from_centre(w: Wave, axis: int) -> Node:
    return w.b.pure(ops.FSUB, sample_position(w, axis), w.b.const(HALF))


def _corners(w: Wave, value: Node) -> list[Node]:
    """A value that is linear on the screen, at the three corners."""
    b = w.b
    slopes = [b.pure(each, value) for each in (ops.DDX_COARSE, ops.DDY_COARSE)]
    for axis in range(2):
        value = b.pure(ops.FSUB, value, b.pure(ops.FMUL, _place_in_quad(w, axis), slopes[axis]))
    return [value, b.pure(ops.FADD, value, slopes[0]), b.pure(ops.FADD, value, slopes[1])]


def _place_in_quad(w: Wave, axis: int) -> Node:
    b = w.b
    odd = b.and_(b.pure(ops.FLOAT_TO_UINT, coordinate(w, axis)), b.const(1))
    return b.select(b.eq(odd, b.zero), b.zero, b.const(ONE))


def vertices(w: Wave, port: Port, component: int) -> list[Node]:
    """An input at the three vertices of the primitive that `weight` speaks of."""
    b = w.b
    if port.way == PER_VERTEX:
        return [w.interface.read(port, component, index=b.const(corner)) for corner in range(3)]
    block, b.block = b.block, b.function.blocks[0]  # where the whole quad runs
    value = w.interface.read(port, component)
    if port.way & LINEAR:
        found = _corners(w, value)
    else:
        over_w, inverse_ws = _corners(w, b.pure(ops.FMUL, value, coordinate(w, 3))), _corners(w, coordinate(w, 3))
        found = [b.pure(ops.FDIV, over_w[corner], inverse_ws[corner]) for corner in range(3)]
    b.block = block
    return found
