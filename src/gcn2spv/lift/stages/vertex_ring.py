"""The ring from a geometry shader to its copy shader, as a private array.

Each stream starts at its VGT_GSVS_RING_OFFSET. The geometry shader's V# interleaves the dwords of 16 lanes, so the
copy shader finds dword n of the first lane 64 * n bytes in.
"""

from typing import Final

from gcn2spv.errors import UnsupportedError
from gcn2spv.ir import ops
from gcn2spv.ir.graph import ALL_BITS, NONE, Node
from gcn2spv.ir.places import OWN_SPACE, PRIVATE, Resource
from gcn2spv.lift.memory import cells
from gcn2spv.lift.stages.link import Link
from gcn2spv.lift.tracing import Tracer
from gcn2spv.lift.wave import Wave
from gcn2spv.plan.evaluator import UNKNOWN
from gcn2spv.plan.model import KeyWord

_MOST_DWORDS: Final = 1024  # that Direct3D, OpenGL and Vulkan let one invocation emit
_WAVE_BYTES: Final = 256  # of one dword in all lanes


def stream_start(w: Wave, stream: int) -> int:
    return w.context.register(f"VGT_GSVS_RING_OFFSET_{stream}", 0, 15) if stream else 0


def load(w: Wave, address: Node) -> Node:
    return cells.load(w, _cell(w, w.b.lshr(address, w.b.const(6))), w.b.zero)


def store(w: Wave, link: Link, base: Node, scalar: Node, offsets: list[Node], data: list[Node]) -> None:
    """`base` is the first word of the V#."""
    b = w.b
    start = b.lshr(scalar, b.const(6))
    if link.streams != [0]:
        start = b.append(ops.STREAM_START, b.add(base, scalar))
        link.stream_starts.append(start)
    found = [_cell(w, b.add(cells.dword_index(b, offset), start)) for offset in offsets]
    cells.store_all(w, found, data, 4)


def settle_streams(w: Wave, link: Link) -> None:
    """A store's stream is told by how far past the copy shader's V# it begins, which is known once loops are whole."""
    context, b = w.context, w.b
    tracer = Tracer(context.rows, b)  # the lift's own remembers loops as unknown
    tracer.origins, tracer.constants = w.resources.tracer.origins, w.resources.tracer.constants
    starts = [_WAVE_BYTES * stream_start(w, stream) for stream in range(4)] if link.stream_starts else []
    for node in link.stream_starts:
        row = tracer.row(node.a) if link.gsvs_start >= 0 else -1
        if row >= 0:
            row = context.rows.add("sub", row, link.gsvs_start)
        distance = UNKNOWN if row < 0 else context.evaluator.value(row)
        if distance == UNKNOWN:
            raise UnsupportedError("the stream of this store depends on a V# that is not at hand", node.address)
        context.plan.key_words.append(KeyWord(row, ALL_BITS, distance))
        first = max([start for start in starts if start <= distance])
        node.forward = b.const(first // _WAVE_BYTES + (distance - first) // 64)


def _cell(w: Wave, index: Node) -> cells.Cell:
    b = w.b
    memory = w.memories.get("vertices")
    if memory is None:
        memory = w.memories["vertices"] = Resource("vertices", PRIVATE, None, OWN_SPACE)
        memory.dwords = w.context.register("VGT_GSVS_RING_ITEMSIZE", 0, 15) or _MOST_DWORDS
        b.function.add_place(memory)
    return cells.Cell(memory, index, NONE, 0, cells.below(b, index, b.const(memory.dwords)), b.zero)
