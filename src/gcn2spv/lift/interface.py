"""The input and output variables of a stage, each made once."""

from typing import Final, final

from gcn2spv.ir import ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import Port
from gcn2spv.ir.types import GROUP, SCALAR
from gcn2spv.lift.context import Context

# SPIR-V's built-ins
POSITION: Final = 0
POINT_SIZE: Final = 1
CLIP_DISTANCE: Final = 3
CULL_DISTANCE: Final = 4
PRIMITIVE_ID: Final = 7
LAYER: Final = 9
VIEWPORT_INDEX: Final = 10
FRAG_COORD: Final = 15
FRONT_FACING: Final = 17
SAMPLE_ID: Final = 18
SAMPLE_MASK: Final = 20
FRAG_DEPTH: Final = 22
HELPER_INVOCATION: Final = 23
NUM_WORKGROUPS: Final = 24
WORKGROUP_ID: Final = 26
LOCAL_INVOCATION_ID: Final = 27
LOCAL_INVOCATION_INDEX: Final = 29
SUBGROUP_ID: Final = 40
SUBGROUP_LOCAL_INVOCATION_ID: Final = 41
VERTEX_INDEX: Final = 42
INSTANCE_INDEX: Final = 43

# and decorations
NO_PERSPECTIVE: Final = 13
FLAT: Final = 14
CENTROID: Final = 16
SAMPLE: Final = 17
INVARIANT: Final = 18


@final
class Interface:
    def __init__(self, context: Context, builder: Builder) -> None:
        self.context = context
        self.b = builder
        self.ports: dict[int, Port] = {}
        self.vertex_index = NONE
        self.instance_steps: dict[int, int] = {}  # the divisor of each launch value that counts instances, by node

    def built_in(self, built_in: int, kind: int, output: bool = False) -> Port:
        key = ~(2 * built_in + output)
        port = self.ports.get(key)
        if port is None:
            port = self.ports[key] = Port("", output, kind, -1, built_in)
            self.b.function.add_place(port)
        return port

    def located(self, location: int, kind: int, output: bool, prefix: str, number: int) -> Port:
        """`prefix` and `number` are its name in assembly, which the file's own name replaces."""
        key = 2 * location + output
        port = self.ports.get(key)
        if port is None:
            name = prefix + str(number)
            port = self.ports[key] = Port(self.context.shader.names.get(name, name), output, kind, location)
            self.b.function.add_place(port)
        return port

    def read(self, port: Port, component: int = 0, level: int = -1, index: Node = NONE) -> Node:
        """One component. Give GROUP as `level` for an input that the whole workgroup shares."""
        value = self.b.read(ops.GROUP_INPUT if level == GROUP else ops.INPUT, port, port.type, index)
        return self.b.extract(value, component)

    def write(self, port: Port, mask: Node, components: list[Node], index: Node = NONE) -> None:
        node = self.b.access(ops.OUTPUT, port, mask, index)
        node.args = components
        node.type = port.type & SCALAR
