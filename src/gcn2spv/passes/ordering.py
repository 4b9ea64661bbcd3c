"""Makes the order of a wave's memory accesses explicit.

A wave finishes each access in all lanes before the next, so lanes exchange data with no barrier:

store @lds, %mine, %x           store @lds, %mine, %x
%y = load @lds, %other    =>    barrier
                                %y = load @lds, %other
"""

from typing import Final

from gcn2spv.ir import ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import NO_NODES, NONE, Block, Function, Node
from gcn2spv.ir.memory_ops import LENGTH, STORE_BITS, STORE_ROW
from gcn2spv.ir.ops import Op
from gcn2spv.ir.places import BUFFER, DEVICE, GLOBAL_SPACE, OWN_SPACE, SHARED, Place, Port, Resource
from gcn2spv.ir.types import LANE, SCALAR

# Kinds of access; each kind of atomic has a bit above these
_READ: Final = 1
_WRITE: Final = 2
_ACCESSES: Final = ops.READS | ops.WRITES | ops.READS_FIXED

_DWORDS_SHIFT: Final = 52  # above all kinds
_KINDS: Final = (1 << _DWORDS_SHIFT) - 1
_ANY_DWORD: Final = -1
_MOST_DWORDS: Final = 4096  # that are told apart

Pending = dict[int, int]  # by place: the kinds of access since the last barrier, and a bit for each dword touched
_NOTHING: Final[Pending] = {}


def find_unordered(b: Builder, buffers_too: bool) -> list[Node]:
    """Returns the accesses that need a barrier before them. Buffers are ordered only within one turn of a loop."""
    function = b.function
    leaving = [_NOTHING] * len(function.blocks)  # shared between blocks, so never changed
    needy: list[Node] = []
    stamp = function.new_stamp()
    keys = [0] + [_key(place, buffers_too) for place in function.places]  # by a place's number
    shared = _shared_buffers(function) if buffers_too else set()
    if buffers_too:
        _join_views(function, keys, shared)
    changed = True
    while changed:
        changed = False
        for block in function.blocks:
            pending = _NOTHING
            for source in block.predecessors:
                pending = _merged(pending, leaving[source.position], source.position < block.position)
            if block.flags & (_ACCESSES | ops.MODELLED):
                pending = pending.copy()
                _scan(block, pending, keys, shared, stamp, needy)
            known = leaving[block.position]
            leaving[block.position] = _merged(known, pending, True)
            changed = changed or (leaving[block.position] is not known and block.loop is not None)
    return needy


def _merged(known: Pending, added: Pending, buffers_too: bool) -> Pending:
    """`known` itself if `added` has no news."""
    if added is known or not added:
        return known
    if buffers_too and not known:
        return added
    merged = known
    for key, kinds in added.items():
        if (buffers_too or key > 0) and kinds & ~known.get(key, 0):
            merged = known.copy() if merged is known else merged
            merged[key] = known.get(key, 0) | kinds
    return merged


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


def _scan(block: Block, pending: Pending, keys: list[int], shared: set[int], stamp: int, needy: list[Node]) -> None:
    address = -1  # the parts of one instruction do not wait for each other
    for node in block.nodes:
        flags = node.op.flags
        if node.op is ops.BARRIER:
            pending.clear()
        elif flags & _ACCESSES:
            key = keys[node.place.number]
            if key == 0:
                continue
            kind = _WRITE if flags & ops.WRITES else _READ
            if flags & ops.READS and flags & ops.WRITES and node.op is not STORE_BITS:
                kind = 4 << node.imm % 48
            known = pending.get(key, 0)
            dwords = (_dwords(node) if abs(key) == node.place.number else _ANY_DWORD) << _DWORDS_SHIFT
            earlier = known & _KINDS if known & dwords else 0
            if key < 0 and -key not in shared:
                conflicts = kind != _WRITE and earlier & ~(kind | _READ) != 0
            else:
                conflicts = earlier != 0 and (kind == _WRITE or earlier != kind)
            if node.mark == stamp or (conflicts and node.address != address):
                if node.mark != stamp:
                    node.mark = stamp
                    needy.append(node)
                pending.clear()
            pending[key] = pending.get(key, 0) | dwords | kind
            address = node.address


def _join_views(function: Function, keys: list[int], shared: set[int]) -> None:
    """One descriptor may have several bindings. If any is written, all get the key of the first."""
    by_base: dict[int, list[Resource]] = {}
    for place in function.places:
        if place.used and isinstance(place, Resource) and place.kind == BUFFER:
            if place.binding is not None and place.binding.words:
                by_base.setdefault(place.binding.words[0], []).append(place)
    for views in by_base.values():
        if len(views) > 1 and any(view.writes for view in views):
            shared.add(views[0].number)
            for view in views:
                keys[view.number] = -views[0].number


def _dwords(access: Node) -> int:
    """A bit for each dword of its place that an access may touch."""
    place = access.place
    if not isinstance(place, Resource) or (place.kind != BUFFER and place.kind != SHARED) or access.c is not NONE:
        return _ANY_DWORD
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
    return (1 << count) - 1 << first if first + count <= _MOST_DWORDS else _ANY_DWORD


def _is_range_check(index: Node) -> bool:
    return index.op is ops.SELECT and index.imm == 1


def _shared_buffers(function: Function) -> set[int]:
    """Those where a store may meet another lane's earlier access: all but those with one record for each thread."""
    records: dict[int, tuple[Node, Node, bool]] = {}
    shared: set[int] = set()
    for block in function.blocks:
        for node in block.nodes if block.flags & _ACCESSES else NO_NODES:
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
    """Whether an index steps with the thread."""
    while index.op is ops.ADD or index.op is ops.MUL or index.op is ops.SHL or index.op is ops.LSHR:
        if index.op is ops.LSHR and (index.b.op is not ops.CONST or index.a.bits & (1 << index.b.imm) - 1):
            return False
        index = index.a if index.a.level == LANE else index.b
    return index.op is ops.THREAD_ID or index.op is ops.LANE_ID


def _key(place: Place, buffers_too: bool) -> int:
    """Positive for LDS and GDS, negative for a buffer or an image, 0 for what needs no order."""
    if isinstance(place, Port):
        return place.number if place.shared else 0
    if not isinstance(place, Resource) or not place.writes or place.space == OWN_SPACE:
        return 0
    if place.space != GLOBAL_SPACE:
        return place.number
    return -place.number if buffers_too else 0
