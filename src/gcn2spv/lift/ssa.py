"""Carries the registers from block to block, making phis where paths meet.

Blocks are lifted in order, so a join knows all that reaches it. A loop's header gets a phi for each register that
the loop may write; a back edge that proves this wrong asks for another lift.
"""

from typing import Final, final

from gcn2spv.gcn import instruction as gcn
from gcn2spv.gcn.instruction import EXEC, VGPR
from gcn2spv.ir import ops
from gcn2spv.ir.graph import NONE, Block, Loop, Node, current
from gcn2spv.ir.types import BOOL, LANE, WAVE, WORD
from gcn2spv.lift.control.program import Program
from gcn2spv.lift.wave import EXEC_MASK, FIRST_EXTRA, MASKS, MODE, SCC_SLOT, STAGE_SLOTS, VALID, Wave

_NO_SLOTS: Final[list[Node]] = []
_WIDER: Final = 1000  # among written slots: a VGPR may change in lanes that were off on entry
_UNRELATED: Final = 1001  # likewise: the loop's masks do not relate as guessed


@final
class _Header:
    def __init__(self, slots: list[Node], phis: dict[int, Node], hoisted: bool) -> None:
        self.slots = slots  # on entry to the loop's body
        self.phis = phis
        self.hoisted = hoisted
        self.entering = -1  # EXEC on entry, as a function, if the loop's masks are guessed to stay within it
        self.collector = 0  # the slot of the mask that holds the rest of those lanes


@final
class Ssa:
    def __init__(self, program: Program, wave: Wave) -> None:
        self.program = program
        self.w = wave
        self.settled = True
        self._leaving = [_NO_SLOTS] * len(program.spans)
        self._readers = [0] * len(program.spans)  # successors that have yet to take a block's registers
        self._headers: dict[int, _Header] = {}
        self._choosers: dict[int, list[int]] = {}
        self._written: dict[int, set[int]] = {}  # by a loop's first position
        for loop in reversed(program.function.loops):
            self._find_written(loop)

    def enter(self, block: Block) -> None:
        w, sources = self.w, block.predecessors
        if len(sources) == 1:
            w.slots = self._take(sources[0])
        elif sources:
            if len(sources) > 2 or sources[0].position > sources[1].position:
                sources.sort(key=_position)
            if block.is_header():
                self._open_loop(block, sources[0])
            else:
                w.slots = self._join(block)
        w.exec = w.slots[EXEC_MASK]
        w.b.block = block

    def leave(self, block: Block) -> None:
        self._leaving[block.number] = self.w.slots
        for successor in block.successors:
            if successor.position > block.position:
                self._readers[block.number] += 1
            else:
                self._close_loop(successor, block)

    def remove_trivial_phis(self) -> None:
        """A phi of one value and itself is that value (Braun et al., 2013)."""
        function = self.program.function
        for _ in range(3 if function.loops else 0):
            changed = False
            for block in function.blocks:
                for phi in block.phis:
                    if phi.forward is None and _forward_if_trivial(phi):
                        changed = True
            if not changed:
                break

    def _take(self, source: Block) -> list[Node]:
        slots = self._leaving[source.number]
        self._readers[source.number] -= 1
        if self._readers[source.number]:
            return slots.copy()
        self._leaving[source.number] = _NO_SLOTS
        return slots

    def _view(self, slots: list[Node], slot: int, source: Block) -> Node:
        """A slot's value at the end of `source`, derived there if the pair lacks that view."""
        value = slots[slot]
        if value is NONE:
            w = self.w
            w.slots, w.b.block = slots, source
            value = w.sgpr(slot) if slot < MASKS else w.mask(2 * (slot - MASKS))
        return value

    def _join(self, block: Block) -> list[Node]:
        w, sources = self.w, block.predecessors
        states = [self._leaving[source.number] for source in sources]
        first = states[0]
        differing: list[int] = []
        for other in states[1:]:
            slot = 0
            for mine, theirs in zip(first, other):  # noqa: B905  (mypyc inlines only the plain form)
                if mine is not theirs:
                    differing.append(slot)
                slot += 1  # noqa: SIM113
        mask = first[EXEC_MASK]
        hoists = mask is not w.b.true and EXEC_MASK not in differing and not _skips_on(block, mask)
        merged = first.copy()
        pairs: list[int] = []
        for slot in differing if len(states) == 2 else sorted(set(differing)):
            if slot < SCC_SLOT:
                pair = slot // 2 if slot < MASKS else slot - MASKS
                if pair not in pairs:
                    pairs.append(pair)
                    self._join_pair(block, states, pair, merged)
            elif slot >= VGPR and hoists:
                merged[slot] = self._join_under(block, mask, [state[slot] for state in states])
            else:
                merged[slot] = self._phi(block, [state[slot] for state in states])
        for source in sources:
            self._readers[source.number] -= 1
            if self._readers[source.number] == 0:
                self._leaving[source.number] = _NO_SLOTS
        return merged

    def _join_pair(self, block: Block, states: list[list[Node]], pair: int, merged: list[Node]) -> None:
        lacks_numbers = lacks_lanes = False
        for state in states:
            lacks_numbers = lacks_numbers or state[2 * pair] is NONE
            lacks_lanes = lacks_lanes or state[MASKS + pair] is NONE
        for slot in (2 * pair, 2 * pair + 1, MASKS + pair):
            wanted = lacks_lanes or not lacks_numbers if slot < MASKS else lacks_numbers or not lacks_lanes
            merged[slot] = NONE
            if wanted:
                values = [self._view(states[at], slot, source) for at, source in enumerate(block.predecessors)]
                merged[slot] = self._phi(block, values)

    def _join_under(self, block: Block, mask: Node, values: list[Node]) -> Node:
        """phi(select(m, a, x), select(m, b, x)) = select(m, phi(a, b), x), which later reads can look through."""
        w = self.w
        untouched = w.outside(mask, values[0])
        for value in values:
            if w.outside(mask, value) is not untouched:
                return self._phi(block, values)
        w.b.block = block
        return w.b.select(mask, self._phi(block, [w.within(mask, value) for value in values]), untouched)

    def _phi(self, block: Block, values: list[Node]) -> Node:
        first = values[0]
        level, bits, same = first.level, 0, True
        for value in values:
            level = max(level, value.level)
            bits |= value.bits
            same = same and value is first
        if same:
            return first
        if first.type == BOOL:
            for other in block.phis:
                if other.type == BOOL and other.args == values:
                    return other
            phi = self.w.b.phi(block, BOOL, level, values)
            phi.bits = self._as_function(block, values)
            return phi
        phi = self.w.b.phi(block, WORD, level, values)
        phi.bits = bits
        return phi

    def _as_function(self, block: Block, values: list[Node]) -> int:
        """All phis of a join choose by the same unknowns, so what holds among masks on each path still holds."""
        logic = self.w.b.logic
        choosers = self._choosers.get(block.number)
        if choosers is None:
            choosers = self._choosers[block.number] = [logic.fresh() for _ in values[1:]]
        function = values[0].bits
        for at, chooser in enumerate(choosers):
            function = logic.choose(chooser, values[at + 1].bits, function)
        return function

    def _open_loop(self, block: Block, entry: Block) -> None:
        w, slots = self.w, self._take(entry)
        written = self._written[block.position] | w.context.loop_writes.get(block.number, set())
        mask = slots[EXEC_MASK]
        hoisted = mask is not w.b.true and EXEC_MASK not in written and _WIDER not in written
        w.b.block = block
        phis: dict[int, Node] = {}
        for slot in sorted(written):
            value = slots[slot] if slot < len(slots) else NONE
            if value is not NONE:
                level = LANE if slot >= VGPR or (MASKS <= slot and slot < FIRST_EXTRA and slot != SCC_SLOT) else WAVE
                level = LANE if STAGE_SLOTS <= slot else level
                initial = w.within(mask, value) if hoisted and slot >= VGPR else value
                phi = slots[slot] = phis[slot] = w.b.phi(block, BOOL if value.type == BOOL else WORD, level, [initial])
                if hoisted and slot >= VGPR:
                    slots[slot] = w.b.select(mask, phi, w.outside(mask, value))
        header = self._headers[block.number] = _Header(slots.copy(), phis, hoisted)
        w.slots = slots
        if EXEC_MASK in phis and _UNRELATED not in written:
            self._relate_masks(block, header, mask)

    def _relate_masks(self, block: Block, header: _Header, entering: Node) -> None:
        """Guess that lanes only leave the loop, and which mask collects those that have left."""
        logic, phis = self.w.b.logic, header.phis
        header.entering = entering.bits
        staying = phis[EXEC_MASK].bits
        for inst in self._exit_test(block):
            if inst.op.name == "s_andn2_b64" and inst.dst == EXEC and inst.src0 == EXEC and inst.src1 < MASKS:
                collector = phis.get(MASKS + inst.src1 // 2)
                if collector is not None and collector.args[0] is self.w.b.false:
                    header.collector = MASKS + inst.src1 // 2
        if header.collector:
            phis[header.collector].bits = logic.both(entering.bits, staying ^ 1)
        phis[EXEC_MASK].bits = logic.both(entering.bits, staying)

    def _exit_test(self, header: Block) -> list[gcn.Instruction]:
        loop = header.loop
        assert loop is not None
        for block in self.program.function.blocks[loop.first : loop.last + 1]:
            if any(not loop.holds(successor) for successor in block.successors):
                return self.program.spans[block.number].instructions[-12:]
        return []

    def _masks_relate(self, header: _Header) -> bool:
        """Whether the guess of `_relate_masks` holds along the back edge that was just closed."""
        logic, staying = self.w.b.logic, header.phis[EXEC_MASK].args[-1].bits
        if header.collector and header.phis[header.collector].args[-1].bits != logic.both(header.entering, staying ^ 1):
            return False
        return logic.implies(staying, header.entering)

    def _close_loop(self, block: Block, source: Block) -> None:
        w, header, slots = self.w, self._headers[block.number], self.w.slots
        for slot in range(len(slots)):
            expected = header.slots[slot]
            if slot in header.phis:
                value = self._view(slots, slot, source)
                header.phis[slot].args.append(w.within(w.exec, value) if header.hoisted and slot >= VGPR else value)
            elif (
                slots[slot] is not expected and expected is not NONE and self._view(slots, slot, source) is not expected
            ):
                learned = w.context.loop_writes.setdefault(block.number, set())
                _add_slot(learned, slot if slot < MASKS or slot >= SCC_SLOT else 2 * (slot - MASKS))
                self.settled = False
        if header.entering >= 0 and not self._masks_relate(header):
            w.context.loop_writes.setdefault(block.number, set()).add(_UNRELATED)
            self.settled = False

    def _find_written(self, loop: Loop) -> None:
        """Inner loops come first, and hand their sets outward."""
        written = self._written.setdefault(loop.first, set())
        written.add(SCC_SLOT)
        votes = False
        blocks, position = self.program.function.blocks, loop.first
        while position <= loop.last:
            inner = blocks[position].loop
            if inner is not loop and inner is not None:
                position = inner.last + 1
                continue
            span = self.program.spans[blocks[position].number]
            position += 1
            if span.step is not None or span.jump is not None:
                written.update(range(FIRST_EXTRA, MODE))
            for inst in span.instructions:
                flags = inst.op.flags
                for slot in range(inst.dst, inst.dst + inst.dst_count):
                    _add_slot(written, slot)
                if inst.sdst >= 0:
                    _add_slot(written, inst.sdst)
                if flags & gcn.WRITES_EXEC:
                    _add_slot(written, EXEC)
                if flags & gcn.LANE_SELECT and inst.dst >= VGPR:
                    written.add(_WIDER)
                if flags & gcn.INDEXED and inst.op.encoding == gcn.VOP1 and inst.op.name != "v_movrels_b32":
                    written.update(range(inst.dst, len(self.w.slots)))
                if inst.op.encoding == gcn.EXP:
                    written.add(VALID)
            if span.instructions and any(not loop.holds(successor) for successor in span.block.successors):
                votes = votes or _ends_in_vote(span.instructions)
        if loop.parent is not None:
            self._written.setdefault(loop.parent.first, set()).update(written)
        if EXEC in written and not votes:  # guess that each turn restores EXEC, but not that it stays on throughout
            written.difference_update((EXEC, EXEC + 1, EXEC_MASK))
            written.add(_WIDER)


def _ends_in_vote(instructions: list[gcn.Instruction]) -> bool:
    name = instructions[-1].op.name
    return "exec" in name or ("scc" in name and len(instructions) > 1 and instructions[-2].dst_count == 2)


def _position(block: Block) -> int:
    return block.position


def _add_slot(slots: set[int], slot: int) -> None:
    slots.add(slot)
    if slot < MASKS:
        slots.add(slot ^ 1)
        slots.add(MASKS + slot // 2)


def _skips_on(join: Block, mask: Node) -> bool:
    condition = NONE if join.dominator is None else join.dominator.condition
    condition = condition.a if condition.op is ops.NEGATE else condition
    return condition.op is ops.ANY and condition.a is mask


def _forward_if_trivial(phi: Node) -> bool:
    only = NONE
    for arg in phi.args:
        arg = current(arg)
        if arg is not phi and arg is not only:
            if only is not NONE:
                return False
            only = arg
    phi.forward = only
    return True
