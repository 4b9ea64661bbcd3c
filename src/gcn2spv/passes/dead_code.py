"""Removes what no effect depends on, and puts replaced operands right.

%0 = add %a, %b          %0 = add %a, %b
%1 = ult %0, %a    =>    store @out, 0, %0
store @out, 0, %0
"""

from gcn2spv.ir.graph import NONE, Function, Node, current, update_operands
from gcn2spv.ir.ops import EFFECT, READS, WRITES
from gcn2spv.ir.places import NOWHERE, Resource


def remove_dead_code(function: Function) -> int:
    """Returns the flags of all the operations that remain. Also marks the places that they use."""
    live = function.new_stamp()
    for place in function.places:
        place.used = False
        if isinstance(place, Resource):
            place.reads = place.writes = False
    if function.loops:
        _mark_through_loops(function, live)
    flags = 0
    for block in reversed(function.blocks):
        block.condition = current(block.condition)
        block.condition.mark = live
        kept: list[Node] = []
        for node in reversed(block.nodes):
            if node.mark == live or (node.op.flags & EFFECT and node.forward is None):
                kept.append(node)
                flags |= node.op.flags
                _mark_operands(node, live)
                if node.place is not NOWHERE:
                    _mark_place(node)
        kept.reverse()
        block.nodes = kept
        if block.phis:
            block.phis = [phi for phi in block.phis if phi.mark == live]
            for phi in block.phis:
                _mark_operands(phi, live)
    return flags


def _mark_operands(node: Node, live: int) -> None:
    update_operands(node)
    node.a.mark = node.b.mark = node.c.mark = live
    if node.mask is not None:
        node.mask.mark = live
    for arg in node.args:
        arg.mark = live


def _mark_place(node: Node) -> None:
    place = node.place
    place.used = True
    if isinstance(place, Resource):
        if node.op.flags & WRITES:
            place.writes = True
        if node.op.flags & READS or not node.op.flags & WRITES:
            place.reads = True


def _mark_through_loops(function: Function, live: int) -> None:
    """One backward sweep cannot see round a back edge."""
    work: list[Node] = []
    for block in function.blocks:
        _reach(current(block.condition), live, work)
        for node in block.nodes:
            if node.op.flags & EFFECT and node.forward is None:
                _reach(node, live, work)
    while work:
        node = work.pop()
        update_operands(node)
        _reach(node.a, live, work)
        _reach(node.b, live, work)
        _reach(node.c, live, work)
        if node.mask is not None:
            _reach(node.mask, live, work)
        for arg in node.args:
            _reach(arg, live, work)


def _reach(node: Node, live: int, work: list[Node]) -> None:
    if node.mark != live and node is not NONE:
        node.mark = live
        work.append(node)
