"""Outside strict mode, floats that are packed only to be exported stay floats, through selects and phis too.

b1: %p = pack_halves %r, %g
b2: %q = pack_halves %s, %t
b3: %w = phi %p, %q            =>    b3: %red = phi %r, %s
    %red = unpack_half %w, 0
"""

from typing import Final

from gcn2spv.ir import ops
from gcn2spv.ir.builder import Builder
from gcn2spv.ir.graph import Node
from gcn2spv.ir.types import WORD
from gcn2spv.lift.wave import Wave

_DEPTH: Final = 24


def exported_half(w: Wave, word: Node, half: int) -> Node:
    b = w.b
    if not w.strict and word.op is ops.PACK_HALVES:
        return word.b if half else word.a
    if w.strict or not _is_packed_here(word, set(), 0):
        return b.pure(ops.UNPACK_HALF, word, imm=half)
    block = b.block
    value = _half(b, word, half, {}, 0)
    b.block = block
    return value


def _is_packed_here(word: Node, seen: set[int], depth: int) -> bool:
    if (word.op is not ops.SELECT and word.op is not ops.PHI) or word.number in seen or depth == _DEPTH:
        return word.op is ops.PACK_HALVES
    seen.add(word.number)
    for source in word.args if word.op is ops.PHI else [word.b, word.c]:
        if _is_packed_here(source, seen, depth + 1):
            return True
    return False


def _half(b: Builder, word: Node, half: int, made: dict[int, Node], depth: int) -> Node:
    """Each new node goes to the end of the block of the word that it stands for."""
    if word.op is ops.PACK_HALVES:
        return word.b if half else word.a
    if word.op is ops.CONST:
        return b.const(_widened(word.imm >> 16 * half & 0xFFFF))
    value = made.get(word.number)
    if value is not None:
        return value
    home = b.function.by_number[word.block]
    if depth < _DEPTH and word.op is ops.PHI and len(word.args) == len(home.predecessors):
        value = made[word.number] = b.phi(home, WORD, word.level, [])
        value.args = [_half(b, arg, half, made, depth + 1) for arg in word.args]
    elif depth < _DEPTH and word.op is ops.SELECT:
        taken, other = _half(b, word.b, half, made, depth + 1), _half(b, word.c, half, made, depth + 1)
        b.block = home
        value = made[word.number] = b.select(word.a, taken, other)
    else:
        b.block = home
        value = made[word.number] = b.pure(ops.UNPACK_HALF, word, imm=half)
    return value


def _widened(half: int) -> int:
    """A half's bits as a float's."""
    sign, size = (half & 0x8000) << 16, half & 0x7FFF
    if size >= 0x7C00:
        return sign | 0x70000000 | size << 13
    if size == 0:
        return sign
    shift = max(11 - size.bit_length(), 0)  # that makes a denormal normal
    return sign | (size << shift << 13) + (112 - shift << 23)
