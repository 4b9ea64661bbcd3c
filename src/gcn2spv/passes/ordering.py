"""Makes the order of a wave's memory accesses explicit.

A wave finishes each access in all lanes before the next, so lanes exchange data with no barrier:

store @lds, %mine, %x           store @lds, %mine, %x
%y = load @lds, %other    =>    barrier
                                %y = load @lds, %other
"""

from typing import Final

from gcn2spv.ir import ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import Block, Node
from gcn2spv.ir.ops import Op
from gcn2spv.ir.places import GLOBAL_SPACE, OWN_SPACE, Place, Resource

# Kinds of access; each kind of atomic has a bit above these
_READ: Final = 1
_WRITE: Final = 2

Pending = dict[int, int]  # the kinds of access since the last barrier, by place


def find_unordered(b: Builder, buffers_too: bool) -> list[Node]:
    """Returns the accesses that need a barrier before them. Buffers are ordered only within one turn of a loop."""
    function = b.function
    leaving: list[Pending] = [{} for _ in function.blocks]
    needy: list[Node] = []
    stamp = function.new_stamp()
    changed = True
    while changed:
        changed = False
        for block in function.blocks:
            pending: Pending = {}
            for source in block.predecessors:
                for key, kinds in leaving[source.position].items():
                    if key > 0 or source.position < block.position:
                        pending[key] = pending.get(key, 0) | kinds
            _scan(block, pending, buffers_too, stamp, needy)
            for key, kinds in pending.items():
                known = leaving[block.position].get(key, 0)
                if kinds & ~known:
                    leaving[block.position][key] = known | kinds
                    changed = len(function.loops) > 0
    return needy


def insert_before(b: Builder, barrier: Op, accesses: list[Node]) -> None:
    numbers = {node.number for node in accesses}
    for number in sorted({node.block for node in accesses}):
        block = b.block = b.function.by_number[number]
        nodes, block.nodes = block.nodes, []
        for node in nodes:
            if node.number in numbers:
                b.address = node.address
                b.append(barrier)
            block.nodes.append(node)


def _scan(block: Block, pending: Pending, buffers_too: bool, stamp: int, needy: list[Node]) -> None:
    address = -1  # the parts of one instruction do not wait for each other
    for node in block.nodes:
        flags = node.op.flags
        if node.op is ops.BARRIER:
            pending.clear()
        elif flags & (ops.READS | ops.WRITES):
            key = _key(node.place, buffers_too)
            if key == 0:
                continue
            kind = (
                4 << node.imm % 48
                if flags & ops.READS and flags & ops.WRITES
                else _WRITE
                if flags & ops.WRITES
                else _READ
            )
            earlier = pending.get(key, 0)
            if key < 0:
                conflicts = kind != _WRITE and earlier & ~(kind | _READ) != 0
            else:
                conflicts = earlier != 0 and (kind == _WRITE or earlier != kind)
            if node.mark == stamp or (conflicts and node.address != address):
                if node.mark != stamp:
                    node.mark = stamp
                    needy.append(node)
                pending.clear()
            pending[key] = pending.get(key, 0) | kind
            address = node.address


def _key(place: Place, buffers_too: bool) -> int:
    """Positive for LDS and GDS, negative for a buffer or an image, 0 for what needs no order."""
    if not isinstance(place, Resource) or not place.writes or place.space == OWN_SPACE:
        return 0
    if place.space != GLOBAL_SPACE:
        return place.number
    return -place.number if buffers_too else 0
