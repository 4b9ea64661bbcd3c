"""Rectangle lists, which Vulkan lacks: the host draws triangles, and a geometry stage of ours completes each.

The corner is the first vertex that shares X with one of the others and Y with the other, else the first of all.
Every output of the fourth vertex is the sum of the corner's neighbours less the corner.
"""

from dataclasses import replace
from typing import Final

from gcn2spv import pipeline
from gcn2spv.errors import UnsupportedError
from gcn2spv.ir import flow, ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import NONE, Function, Node
from gcn2spv.ir.places import NO_BUILT_IN, Port
from gcn2spv.ir.types import FLOAT, SCALAR
from gcn2spv.lift import interface
from gcn2spv.lift.context import Context
from gcn2spv.options import Options
from gcn2spv.passes.dead_code import remove_dead_code
from gcn2spv.passes.inference import infer_types
from gcn2spv.plan.model import Plan
from gcn2spv.shader import Note, Shader
from gcn2spv.spirv import capabilities
from gcn2spv.spirv.emitter import emit_module
from gcn2spv.translation import Translation

_RECTANGLE_LIST: Final = 17
_GEOMETRY_MODEL: Final = 3
_MODES: Final = [[22], [0, 1], [29], [26, 6]]  # triangles in, one invocation, triangle strips out, of six vertices
_LOCATIONS: Final = 32
_NEEDS: Final = {
    interface.CLIP_DISTANCE: [capabilities.CLIP_DISTANCE],
    interface.CULL_DISTANCE: [capabilities.CULL_DISTANCE],
    interface.VIEWPORT_INDEX: [capabilities.MULTI_VIEWPORT],
}

Passed = tuple[Port, Port, int]  # the vertex stage's output, the one that it stands for, and which element of that


def draws_rectangles(shader: Shader) -> bool:
    return shader.stage == "vs" and shader.registers.get("VGT_PRIMITIVE_TYPE", 0) & 0x3F == _RECTANGLE_LIST


def key_on_topology(shader: Shader, plan: Plan) -> None:
    """So that a pipeline for rectangles and one for other primitives do not fit each other's draws."""
    topology = shader.registers.get("VGT_PRIMITIVE_TYPE", 0)
    mask = plan.registers.get("VGT_PRIMITIVE_TYPE", (0, 0))[0] | (0x3F if topology & 0x10 else 0x10)
    plan.registers["VGT_PRIMITIVE_TYPE"] = mask, topology & mask


def translate_rectangles(shader: Shader, options: Options, inspect: pipeline.Inspect) -> dict[str, Translation]:
    """The vertex stage, and the geometry stage if the host has one."""
    if "geometryShader" not in options.features:
        vertex = pipeline.translate(shader, options, inspect=inspect)
        text = "the host lacks geometryShader: it has to draw the other half of each rectangle itself"
        vertex.notes.append(Note("approximation", text))
        return {"vertex": vertex}
    passed: list[Passed] = []
    vertex = pipeline.translate(shader, options, inspect=inspect, adapt=lambda ir: passed.extend(_relocate(ir)))
    if vertex.plan.stream_out:
        raise UnsupportedError("a rectangle list cannot be streamed out", file=shader.name or None)
    return {"vertex": vertex, "geometry": _complete(Context(replace(shader, stage="gs"), options), passed)}


def _relocate(function: Function) -> list[Passed]:
    """A geometry stage cannot read a layer or a viewport, so all built-ins but the position go to free locations."""
    writes = [node for block in function.blocks for node in block.nodes if node.op is ops.OUTPUT]
    taken = {node.place.location for node in writes if isinstance(node.place, Port)}
    free = [location for location in range(_LOCATIONS) if location not in taken]
    passed: dict[tuple[int, int], Passed] = {}
    for node in writes:
        port, element = node.place, node.a.imm
        assert isinstance(port, Port)
        if port.built_in in (NO_BUILT_IN, interface.POSITION):
            passed[port.number, 0] = port, port, 0
        elif port.built_in != interface.POINT_SIZE:
            if (port.number, element) not in passed:
                if not free:
                    raise UnsupportedError(f"a rectangle's vertex needs more than {_LOCATIONS} output locations")
                passed[port.number, element] = Port("", True, port.type, free.pop(0)), port, element
            node.place, node.a = passed[port.number, element][0], NONE
    return list(passed.values())


def _complete(context: Context, passed: list[Passed]) -> Translation:
    function = Function("gs")
    function.new_block()
    flow.analyse(function)
    function.execution_model, function.execution_modes = _GEOMETRY_MODEL, list(_MODES)
    function.capabilities.append(capabilities.GEOMETRY)
    b = Builder(function, 64 * len(passed))
    ports = interface.Interface(context, b)

    values: list[list[list[Node]]] = []  # by output, vertex and component
    turns = b.false, b.false
    for source, _, _ in passed:
        port = Port(source.name, False, source.type, source.location, source.built_in)
        port.length = 3
        function.add_place(port)
        components = range(max(source.type >> 4, 1))
        values.append([[ports.read(port, at, index=b.const(vertex)) for at in components] for vertex in range(3)])
        if source.built_in == interface.POSITION:
            first, second, third = (_is_corner(b, values[-1], vertex) for vertex in range(3))
            turns = b.both(b.negate(first), second), b.both(b.negate(first), third)
    corners = [_four_corners(b, each, turns, source.type) for each, (source, _, _) in zip(values, passed, strict=True)]

    for triangle in ((0, 1, 3), (0, 3, 2)):  # the corner provokes both
        for vertex in triangle:
            for each, (_, meant, element) in zip(corners, passed, strict=True):
                ports.write(
                    _output(ports, meant), b.true, list(each[vertex]), b.const(element) if meant.length else NONE
                )
            b.append(ops.EMIT)
        b.append(ops.CUT)
    remove_dead_code(function)
    infer_types(function)
    spirv = emit_module(function, context.plan, [])
    function.release()
    return Translation(spirv, context.plan, [], "independent", "it is not the guest's code")


def _is_corner(b: Builder, positions: list[list[Node]], vertex: int) -> Node:
    here = positions[vertex]
    after, before = (
        [b.pure(ops.FEQ, here[axis], positions[(vertex + step) % 3][axis]) for axis in range(2)] for step in (1, 2)
    )
    return b.either(b.both(after[0], before[1]), b.both(after[1], before[0]))


def _four_corners(b: Builder, vertices: list[list[Node]], turns: tuple[Node, Node], kind: int) -> list[list[Node]]:
    """The corner, its two neighbours and the one opposite. `turns` say whether the second or the third vertex is it."""
    corner, first, second = (
        [
            b.select(turns[0], once, b.select(turns[1], twice, kept))
            for kept, once, twice in zip(*(vertices[(vertex + turn) % 3] for turn in range(3)), strict=True)
        ]
        for vertex in range(3)
    )
    if kind & SCALAR != FLOAT:
        return [corner] * 4
    opposite = [b.pure(ops.FSUB, b.pure(ops.FADD, x, y), z) for x, y, z in zip(first, second, corner, strict=True)]
    return [corner, first, second, opposite]


def _output(ports: interface.Interface, meant: Port) -> Port:
    if meant.built_in == NO_BUILT_IN:
        return ports.located(meant.location, meant.type, True, "param", meant.location)
    port = ports.built_in(meant.built_in, meant.type, True)
    port.length, port.decorations, port.capabilities = meant.length, meant.decorations, _NEEDS.get(meant.built_in, [])
    return port
