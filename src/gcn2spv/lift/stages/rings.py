"""Accesses to the memory between stages.

An invocation finds its part of a ring only through an offset that the hardware launches it with. Those offsets are
marked, so an access belongs to a ring if a mark flows into its address, however the address is computed.
"""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir import ops
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import NOWHERE
from gcn2spv.lift.memory.cells import set_vgprs
from gcn2spv.lift.memory.transfer import Shape
from gcn2spv.lift.stages import stream_out, vertex_ring
from gcn2spv.lift.stages.link import ESGS_RING, GSVS_RING, LDS, Link
from gcn2spv.lift.wave import Wave

_NO_RING: Final = -1
_UNMARKED: Final = -1
_CIRCULAR: Final = -2  # depends on a phi that is being looked at
_CERTAIN: Final = 1
_MARK_DEPTH: Final = 200
_REBUILT_DEPTH: Final = 12


def marked(w: Wave, ring: int, value: Node) -> Node:
    return w.b.bounded(w.b.append(ops.RING_OFFSET, value, imm=ring), value.bits | 0xFFFC0)


def add_scratch(w: Wave, sgprs: list[Node]) -> None:
    if w.context.register(f"SPI_SHADER_PGM_RSRC2_{w.context.stage.upper()}", 0, 1):
        w.scratch_offset = w.b.zero
        sgprs.append(w.b.zero)


def access_lds(w: Wave, address: Node, size: int, data: list[Node]) -> list[Node]:
    """Of whole dwords. A load if there is no data."""
    b = w.b
    address = b.and_(address, b.const(-16 if size == 12 else -size))
    return _transfer(w, LDS, [b.add(address, b.const(at)) for at in range(0, size, 4)], data)


def access_buffer(w: Wave, link: Link, inst: Instruction, shape: Shape, words: list[Node]) -> bool:
    """False if the buffer is no ring."""
    b = w.b
    if b.block.number in link.skipped:
        set_vgprs(w, inst.dst, inst.dst_count, [])
        return True
    offset = w.vgpr(inst.src0 + inst.idxen) if inst.offen else b.zero
    base, moved = _split_base(w, link, words[0])
    scalar, start = b.add(w.src2(inst), moved), w.resources.tracer.row(base)
    by_offset, by_scalar = _mark(link, offset, 0), _mark(link, scalar, 0)
    ring = _find_ring(w, link, inst, by_scalar if by_scalar >= 0 else max(by_offset, _UNMARKED), start)
    if ring == _NO_RING:
        return False
    if inst.idxen or inst.addr64 or inst.lds or shape.atomic >= 0 or not stream_out.moves_dwords(inst, shape):
        raise w.unsupported("a ring between stages can only be read and written in dwords, by offset")
    writes_only = ring == GSVS_RING if link.role == "gs" and link.copied_stream < 0 else link.role != "gs"
    if (ring == ESGS_RING or ring == GSVS_RING) and shape.loads == writes_only:
        raise w.unsupported("this stage uses a geometry ring in the wrong direction")
    offset, scalar = b.add(_unmarked(w, offset, 0), b.const(inst.buffer_offset)), _unmarked(w, scalar, 0)
    offsets = [b.add(offset, b.const(4 * dword)) for dword in range(shape.count)]
    data = [] if shape.loads else [w.vgpr(inst.src1 + dword) for dword in range(shape.count)]
    if ring == GSVS_RING and shape.loads:
        link.gsvs_start = start
        results = [vertex_ring.load(w, b.add(each, scalar)) for each in offsets]
    elif ring == GSVS_RING:
        results = []
        vertex_ring.store(w, link, base, scalar, offsets, data)
    else:
        spread = 6 if ring == ESGS_RING and data else 0  # the V# interleaves the dwords of 64 lanes
        results = _transfer(w, ring, [b.add(b.shl(each, b.const(spread)), scalar) for each in offsets], data)
    set_vgprs(w, inst.dst, inst.dst_count, results)
    return True


def _split_base(w: Wave, link: Link, word: Node) -> tuple[Node, Node]:
    """The first word of a V# without what was added to it along with a ring's offset, and that sum."""
    moved = w.b.zero
    while _mark(link, word, 0) >= 0 and _mark(link, word, 0) & _CERTAIN:
        if word.op is not ops.ADD:
            raise w.unsupported("the offset of a ring goes into this V# other than by addition")
        in_first = word.b.op is ops.CONST or _mark(link, word.b, 0) >= 0
        word, moved = (word.a, w.b.add(moved, word.b)) if in_first else (word.b, w.b.add(moved, word.a))
    return word, moved


def _transfer(w: Wave, memory: int, addresses: list[Node], data: list[Node]) -> list[Node]:
    results: list[Node] = []
    for position, address in enumerate(addresses):
        if data:
            w.b.access(ops.RING_STORE, NOWHERE, w.exec, address, data[position]).imm = memory
        else:
            results.append(w.b.append(ops.RING_LOAD, address, imm=memory))
    return results


def _find_ring(w: Wave, link: Link, inst: Instruction, mark: int, start: int) -> int:
    """A register that was reused under masks may seem to keep its mark. Then the V# decides, whose row is `start`."""
    if mark != _UNMARKED and mark & _CERTAIN:
        if start >= 0:
            link.rings[start] = mark >> 1
        return mark >> 1
    if start in link.rings or mark == _UNMARKED:
        return link.rings.get(start, _NO_RING)
    link.doubted = True
    if start >= 0 and mark >> 1 in link.rings.values():
        return _NO_RING
    w.guess("whether an access is to a ring between stages is told by its glc bit")
    return mark >> 1 if inst.glc else _NO_RING


def _mark(link: Link, node: Node, depth: int) -> int:
    """Twice the ring whose offset flows into a value, plus _CERTAIN if it does so on every path."""
    if node.op is ops.RING_OFFSET:
        return 2 * node.imm | _CERTAIN
    if node is NONE or node.op is ops.RING_LOAD or node.place is not NOWHERE or depth == _MARK_DEPTH:
        return _UNMARKED
    mark = link.marks.get(node.number)
    if mark is None:
        link.marks[node.number] = _CIRCULAR
        if node.op is ops.SELECT or node.op is ops.PHI:
            sources = [_mark(link, source, depth + 1) for source in node.args or [node.b, node.c]]
            sources = [each for each in sources if each != _CIRCULAR] or [_CIRCULAR]
            mark = max(sources) & ~_CERTAIN if min(sources) != max(sources) else sources[0]
        else:
            parts = [_mark(link, part, depth + 1) for part in (node.a, node.b, node.c)]
            mark = max(parts) if max(parts) != _UNMARKED else min(parts)
        link.marks[node.number] = mark
    return mark


def _unmarked(w: Wave, node: Node, depth: int) -> Node:
    """The same value, folded as far as the marks kept it from folding."""
    b, op = w.b, node.op
    if op is ops.RING_OFFSET:
        return node.a
    if depth == _REBUILT_DEPTH or not (op is ops.ADD or op is ops.SHL or op is ops.MUL or op is ops.OR):
        return node
    left, right = _unmarked(w, node.a, depth + 1), _unmarked(w, node.b, depth + 1)
    if left is node.a and right is node.b:
        return node
    if op is ops.ADD or op is ops.OR:
        return b.add(left, right) if op is ops.ADD else b.or_(left, right)
    return b.shl(left, right) if op is ops.SHL else b.mul(left, right)
