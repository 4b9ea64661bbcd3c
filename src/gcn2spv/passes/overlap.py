"""What an index says about whether two accesses can meet."""

from typing import Final

from gcn2spv.ir import ops
from gcn2spv.ir.graph import NO_NODES, NONE, Function, Node
from gcn2spv.ir.memory_ops import LENGTH, STORE_ROW
from gcn2spv.ir.places import BUFFER, DEVICE, SHARED, Resource
from gcn2spv.ir.types import LANE, SCALAR

ACCESSES: Final = ops.READS | ops.WRITES | ops.READS_FIXED
ANY_DWORD: Final = -1
_MOST_DWORDS: Final = 4096  # that are told apart
_MOST_TERMS: Final = 64


def touched_dwords(access: Node) -> int:
    """A bit for each dword of its place that an access may touch."""
    place = access.place
    if not isinstance(place, Resource) or (place.kind != BUFFER and place.kind != SHARED) or access.c is not NONE:
        return ANY_DWORD
    index, first = access.a, 0
    while True:
        if index.op is ops.ADD and index.b.op is ops.CONST:
            index, first = index.a, first + index.b.imm
        elif _is_range_check(index):
            index = index.b
        else:
            break
    count = 4 if access.type > SCALAR or access.op is STORE_ROW else 1
    if index.op is ops.CONST:
        first += index.imm
    else:
        count += index.bits
    return (1 << count) - 1 << first if first + count <= _MOST_DWORDS else ANY_DWORD


def _is_range_check(index: Node) -> bool:
    return index.op is ops.SELECT and index.imm == 1


def shared_buffers(function: Function) -> set[int]:
    """Those where a store may meet another lane's earlier access: all but those with one record for each thread."""
    records: dict[int, tuple[Node, Node, bool]] = {}
    shared: set[int] = set()
    for block in function.blocks:
        for node in block.nodes if block.flags & ACCESSES else NO_NODES:
            place = node.place
            if isinstance(place, Resource) and place.writes and (place.kind == BUFFER or place.kind == DEVICE):
                if node.op is LENGTH:
                    continue
                found = _record(node.a)
                record, known = found[0], records.setdefault(place.number, found)
                if record is NONE or known != found or (place.reads and not _is_own(record)):
                    shared.add(place.number)
    return shared


def _record(index: Node) -> tuple[Node, Node, bool]:
    """An index's term that picks a record, or NONE; any that all lanes share; and whether the first is in bytes.

    The range check is left out, and so are the constants that pick a field.
    """
    start, field = NONE, 0
    while True:
        if _is_range_check(index):
            index = index.b
        elif index.op is ops.ADD and index.b.op is ops.CONST:
            index, field = index.a, field + index.b.imm
        elif index.op is ops.ADD and start is NONE and (index.a.level == LANE) != (index.b.level == LANE):
            index, start = (index.a, index.b) if index.a.level == LANE else (index.b, index.a)
        else:
            break
    in_bytes = index.op is ops.LSHR and index.b.op is ops.CONST and index.b.imm == 2 and index.a.bits & 3 == 0
    if in_bytes:
        index, field = index.a, 4 * field
        if index.op is ops.ADD and index.b.op is ops.CONST:
            index, field = index.a, field + index.b.imm
    size = index.b.imm if index.op is ops.MUL and index.b.op is ops.CONST else index.bits & -index.bits
    return index if field < size else NONE, start, in_bytes


def _is_own(index: Node) -> bool:
    """Whether an index steps with the thread, and with nothing else that differs by lane."""
    terms = [index]
    for term in terms:  # which grows meanwhile
        op = term.op
        if term.level != LANE or len(terms) > _MOST_TERMS:
            return False
        if op is ops.LSHR and (term.b.op is not ops.CONST or term.a.bits & (1 << term.b.imm) - 1):
            return False
        if op is ops.ADD or op is ops.MUL or op is ops.SHL or op is ops.LSHR:
            terms += [operand for operand in (term.a, term.b) if operand.level == LANE]
        elif op is not ops.THREAD_ID and op is not ops.LANE_ID:
            return False
    return True
