"""What a V# means to one buffer instruction: where each piece lies, and whether it is in range."""

from typing import Final, final

from gcn2spv.gcn import descriptors
from gcn2spv.gcn.descriptors import BUFFER_ADD_TID, BUFFER_STRIDE, BUFFER_SWIZZLE, Field
from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir import ops
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import DEVICE
from gcn2spv.lift.memory.cells import Cell
from gcn2spv.lift.memory.rows import starts_row
from gcn2spv.lift.memory.windows import Window, bound_window, cells_at, cells_from, is_plain_host, pointer_windows
from gcn2spv.lift.resources import Choice
from gcn2spv.lift.tracing import records_size
from gcn2spv.lift.wave import Wave

SWIZZLE_SHAPE: Final = descriptors.BUFFER_ELEMENT_SIZE.mask | descriptors.BUFFER_INDEX_STRIDE.mask


@final
class View:
    """Fields of the V# are constants where they are in the key, and values otherwise."""

    def __init__(self, window: Window, words: list[Node], stride: Node, swizzled: Node, layout: Node) -> None:
        self.window = window
        self.words = words
        self.stride = stride
        self.swizzled = swizzled
        self.layout = layout  # word 3
        self.checked = True
        self.index = NONE
        self.offset = NONE  # the VGPR's and the instruction's
        self.scalar_offset = NONE


def is_linear(choice: Choice) -> bool:
    return not (choice.state[1] & BUFFER_SWIZZLE.mask or choice.state[3] & BUFFER_ADD_TID.mask)


def listed_views(w: Wave, inst: Instruction, choice: Choice, wide: bool) -> list[View]:
    b, words = w.b, choice.words
    keyed = inst.idxen or not is_linear(choice)
    stride = b.const(BUFFER_STRIDE.of(choice.state)) if keyed else _field(w, words[1], BUFFER_STRIDE)
    swizzled = choice.state[1] & BUFFER_SWIZZLE.mask != 0
    if swizzled and stride is not b.zero and choice.element is NONE:
        # Only the index is checked, and each wave's scratch or ring lies a scalar offset further on.
        windows = pointer_windows(w, words[0], words[1], wide)
        for window in windows:
            window.match = b.both(window.match, choice.match)
    else:
        windows = [bound_window(w, choice, wide)]
        windows[0].measured |= swizzled and stride is not b.zero
    views = [_view(w, inst, each, words, stride, b.boolean(swizzled), b.const(choice.state[3])) for each in windows]
    if is_plain_host(w):
        w.approximate("with fpPS4's strings, buffers are checked against their bindings and not their record counts")
        views[0].checked = False
    return views


def computed_views(w: Wave, inst: Instruction, words: list[Node], wide: bool) -> list[View]:
    """For a V# that the host cannot list."""
    b = w.b
    high = w.resources.split_address(words[0], words[1])[1]  # a 48-bit address does not carry into the stride
    high = known_bits(w, high, BUFFER_SWIZZLE.mask | BUFFER_STRIDE.mask)
    layout = known_bits(w, words[3], BUFFER_ADD_TID.mask | SWIZZLE_SHAPE)
    swizzled = b.ne(_field(w, high, BUFFER_SWIZZLE), b.zero)
    stride = _field(w, high, BUFFER_STRIDE)
    windows = pointer_windows(w, words[0], words[1], wide)
    return [_view(w, inst, window, words, stride, swizzled, layout) for window in windows]


def known_bits(w: Wave, word: Node, mask: int) -> Node:
    """Bits of a word of a V#, as a constant if the host knows them."""
    if word.bits & mask and w.resources.tracer.row(word) < 0:
        return w.b.and_(word, w.b.const(mask))
    return w.b.const(w.resources.fixed_bits(word, mask, 0, "the layout of a V#"))


def element_cells(w: Wave, view: View, size: int, alignment: int = 4) -> list[Cell]:
    """For a piece that is in range or out of it as a whole."""
    if _is_inside_record(w, view, size):
        return _record_cells(w, view, size, alignment)
    binding = view.window.resource.binding
    if binding is not None and size > 4 and not view.window.measured:
        binding.overhang = max(binding.overhang, size - 4)
    at = position(w, view, 0)
    return cells_at(w, view.window, at, size, _in_range(w, view, at), alignment)


def row_cells(w: Wave, view: View, size: int) -> list[Cell] | None:
    """For a piece that starts a row, or None if it may not."""
    if not w.context.options.vector_buffers or view.swizzled is not w.b.false:
        return None
    at = position(w, view, 0)
    in_record = _is_inside_record(w, view, size)
    limit = view.stride if in_record else records_size(w.b, view.stride, view.words[2])
    if not starts_row(w, view.window, at, limit):
        return None
    if in_record:
        found = _record_cells(w, view, size, 4)
    else:
        found = cells_at(w, view.window, at, size, _in_range(w, view, at))
    found[0].starts_row = True
    return found


def dword_cells(w: Wave, view: View, count: int) -> list[Cell]:
    """For an untyped access, whose dwords each stand alone."""
    if _is_inside_record(w, view, 4 * count):
        return _record_cells(w, view, 4 * count, 4)
    if view.window.resource.kind == DEVICE and not view.checked:
        return cells_at(w, view.window, position(w, view, 0), 4 * count, w.b.true)
    positions = [position(w, view, 4 * dword) for dword in range(count)]
    return [cells_at(w, view.window, at, 4, _in_range(w, view, at))[0] for at in positions]


def position(w: Wave, view: View, further: int) -> Node:
    """Of the byte `further` past the instruction's own, from the base."""
    b = w.b
    start = view.scalar_offset
    linear = NONE
    if view.swizzled is not b.true:
        linear = b.add(b.add(b.add(b.mul(view.index, view.stride), start), view.offset), b.const(further))
        if view.swizzled is b.false:
            return linear
    offset = b.add(view.offset, b.const(further))
    element_shift = b.add(_field(w, view.layout, descriptors.BUFFER_ELEMENT_SIZE), b.const(1))
    index_shift = b.add(_field(w, view.layout, descriptors.BUFFER_INDEX_STRIDE), b.const(3))
    whole_elements, whole_groups = b.shl(b.const(-1), element_shift), b.shl(b.const(-1), index_shift)
    start = b.add(start, b.shl(b.and_(view.index, b.not_(whole_groups)), element_shift))
    start = b.add(start, b.mul(b.and_(view.index, whole_groups), view.stride))
    start = b.add(start, b.shl(b.and_(offset, whole_elements), index_shift))
    swizzled = b.add(start, b.and_(offset, b.not_(whole_elements)))
    return swizzled if linear is NONE else b.select(view.swizzled, swizzled, linear)


def has_record(w: Wave, view: View) -> Node:
    return w.b.ult(view.index, w.resources.hoist(view.words[2])) if view.checked else w.b.true


def _view(
    w: Wave, inst: Instruction, window: Window, words: list[Node], stride: Node, swizzled: Node, layout: Node
) -> View:
    b = w.b
    view = View(window, words, stride, swizzled, layout)
    view.index = w.vgpr(inst.src0) if inst.idxen else b.zero
    if layout.bits & BUFFER_ADD_TID.mask:
        view.index = b.add(view.index, b.mul(b.lane_id(), _field(w, layout, BUFFER_ADD_TID)))
    view.offset = b.add(w.vgpr(inst.src0 + inst.idxen) if inst.offen else b.zero, b.const(inst.buffer_offset))
    view.scalar_offset = w.src2(inst)
    return view


def _field(w: Wave, word: Node, field: Field) -> Node:
    return w.b.field(word, field.shift, field.width)


def _is_inside_record(w: Wave, view: View, size: int) -> bool:
    """Then the index alone decides the range."""
    return (
        view.stride.op is ops.CONST
        and view.swizzled is w.b.false
        and view.offset.bits + view.scalar_offset.bits + size <= view.stride.imm
    )


def _record_cells(w: Wave, view: View, size: int, alignment: int) -> list[Cell]:
    b, window = w.b, view.window
    offset = b.add(view.offset, view.scalar_offset)
    whole = (view.stride.imm | offset.bits | size) & 3 == 0 and alignment == 4
    if not whole or window.skip is not b.zero or window.resource.kind == DEVICE or not view.checked:
        return cells_at(w, window, position(w, view, 0), size, has_record(w, view), alignment)
    record = b.mul(view.index, b.const(view.stride.imm >> 2))
    if not w.robust_buffers or offset.op is not ops.CONST or window.measured:
        dword = b.add(record, b.lshr(offset, b.const(2)))
        return cells_from(w, window, dword, size, b.both(window.match, has_record(w, view)))
    found = cells_from(w, window, record, size, b.both(window.match, has_record(w, view)))
    for cell in found:  # so that all fields of a record share one check
        cell.extra += offset.imm >> 2
    return found


def _in_range(w: Wave, view: View, at: Node) -> Node:
    b = w.b
    if not view.checked:
        return b.true
    raw = b.eq(view.stride, b.zero)
    inside = b.ult(at, w.resources.hoist(records_size(b, view.stride, view.words[2])))
    if view.swizzled is b.false and (view.index is b.zero or raw is b.true):
        return inside
    return b.select(raw, inside, b.both(has_record(w, view), b.either(view.swizzled, inside)))
