"""LDS outside compute, where Vulkan has no shared memory.

Compilers spill to `4 * lane + 256 * slot`. While every access has that form, an invocation holds only its own slots.
The first that does not turns those into a copy of the wave's whole LDS, to which a pixel also applies the stores of
the rest of its quad: older compilers take derivatives that way.
"""

from typing import Final, final

from gcn2spv.ir import memory_ops, ops
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import Resource
from gcn2spv.lift.memory.cells import Cell
from gcn2spv.lift.wave import Wave

_OTHER_LANES: Final = (0x80B1, 0x804E, 0x801B)  # as patterns of ds_swizzle: lane ^ 1, ^ 2 and ^ 3


@final
class PrivateLds:
    def __init__(self, memory: Resource) -> None:
        self.memory = memory
        self.whole = False
        self.whole_dwords = 0
        self._slots: list[tuple[Node, Node]] = []  # each access so far, with its index into the whole
        self._spare: list[Node] = []

    def cells(self, w: Wave, index: Node, count: int, ok: Node, shift: Node, limit: int) -> list[Cell]:
        bound = min(index.bits, index.a.bits + index.b.bits) if index.op is ops.ADD else index.bits
        self.whole_dwords = max(self.whole_dwords, min(bound + count, (limit + 15) // 16 * 4), count)
        if not self.whole and ok is not w.b.false and (count > 1 or ok is not w.b.true or _slot(index) < 0):
            self._become_whole(w)
        if self.whole:
            self.memory.dwords = self.whole_dwords
        return [Cell(self.memory, index, NONE, extra, ok, shift) for extra in range(count)]

    def settle(self, w: Wave, nodes: list[Node]) -> None:
        for node in nodes:
            if node.place is not self.memory:
                continue
            if w.context.stage == "ps" and (node.op is memory_ops.STORE or node.op is memory_ops.STORE_BITS):
                self._share(w, node)
            if not self.whole:
                slot = _slot(node.a)
                self._slots.append((node, node.a))
                node.a = w.b.const(slot)
                self.memory.dwords = max(self.memory.dwords, slot + 1)

    def _share(self, w: Wave, store: Node) -> None:
        b = w.b
        assert store.mask is not None
        for pattern in _OTHER_LANES:
            words = [b.pure(ops.SWIZZLE, word, imm=pattern) for word in (b.from_bool(store.mask), store.a, store.b)]
            kept = [b.pure(ops.SWIZZLE, word, imm=pattern) for word in store.args]
            copy = b.access(memory_ops.SPARE_STORE, self.memory, b.ne(words[0], b.zero), words[1], words[2])
            copy.args = kept
            self._spare.append(copy)
        if self.whole:
            self._wake()

    def _become_whole(self, w: Wave) -> None:
        self.whole = True
        seen = "the plain stores of its own quad" if w.context.stage == "ps" else "what it stored itself"
        w.approximate(f"LDS is private memory here: a lane sees only {seen}")
        for node, index in self._slots:
            node.a = index
        self._wake()

    def _wake(self) -> None:
        for copy in self._spare:
            copy.op = memory_ops.STORE_BITS if copy.args else memory_ops.STORE
        self._spare = []


def _slot(index: Node) -> int:
    """n, if a dword index is `lane + 64 * n`; else -1."""
    if index.op is ops.ADD and index.a.op is ops.LANE_ID and index.b.op is ops.CONST and index.b.imm & 63 == 0:
        return index.b.imm >> 6
    return 0 if index.op is ops.LANE_ID else -1
