"""Finishes the stage's interface.

An output that an invocation does not write is undefined, so the only export to a target needs no mask:

output @mrt0, %r, %g, %b, %a where %alive    =>    output @mrt0, %r, %g, %b, %a
"""

from gcn2spv.ir import ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.lift.stages import interpolation
from gcn2spv.lift.wave import Wave


def learn_from_stand_ins(w: Wave) -> None:
    """Tells the context what the next lift has to spell out."""
    for block in w.b.function.blocks:
        for node in block.nodes:
            if node.op is ops.STREAM_OUT:
                w.context.stream_out_by_stores = True
            elif node.op.flags & ops.STANDS_IN:
                interpolation.learn_from(w, node)


def unmask_outputs(b: Builder) -> None:
    only: dict[int, Node] = {}
    for block in b.function.blocks:
        for node in block.nodes:
            if node.op is ops.OUTPUT and (node.a is NONE or node.a.op is ops.CONST):
                element = node.place.number << 32 | node.a.imm
                only[element] = NONE if element in only or block.loop is not None else node
    for node in only.values():
        if node is not NONE and node.mask is not b.false:
            node.mask = b.true
