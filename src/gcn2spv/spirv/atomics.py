"""Atomics of 32 and 64 bits. A kind that SPIR-V lacks is a compare-exchange loop."""

from typing import Final

from gcn2spv.ir import memory_ops as kinds
from gcn2spv.ir.types import BOOL, UINT, ULONG
from gcn2spv.spirv.code import LOOP_MERGE, PHI, SELECT, Code

_ATOMIC_LOAD: Final = 227
_COMPARE_EXCHANGE: Final = 230
_ADD: Final = 128
_SUB: Final = 130
_EITHER: Final = 166
_BOTH: Final = 167
_EQ: Final = 170
_UGT: Final = 172
_UGE: Final = 174
_ULT: Final = 176
_ULE: Final = 178
_SLT: Final = 177
_ASHR: Final = 195
_OR: Final = 197
_XOR: Final = 198
_AND: Final = 199
_NOT: Final = 200

# By kind: the atomic instruction, and what it computes
_NATIVE: Final = [234, 229, 235, 236, 237, 238, 239, 240, 241, 242]
_ARITHMETIC: Final = {
    kinds.ATOMIC_ADD: _ADD,
    kinds.ATOMIC_SUB: _SUB,
    kinds.ATOMIC_AND: _AND,
    kinds.ATOMIC_OR: _OR,
    kinds.ATOMIC_XOR: _XOR,
}


def atomic(code: Code, kind: int, pointer: int, word: int, scope: int, operands: list[int]) -> int:
    """The old value. `word` is UINT or ULONG, and `operands` are ids of that type."""
    module = code.module
    scope_id, relaxed = module.uint(scope), module.uint(0)
    if kind < kinds.ATOMIC_COMPARE_SWAP:
        return code.op(_NATIVE[kind], word, [pointer, scope_id, relaxed, operands[0]])
    if kind == kinds.ATOMIC_COMPARE_SWAP:
        return code.op(_COMPARE_EXCHANGE, word, [pointer, scope_id, relaxed, relaxed, operands[0], operands[1]])
    first = code.op(_ATOMIC_LOAD, word, [pointer, scope_id, relaxed])
    before, header, merge, seen = code.label, module.new_id(), module.new_id(), module.new_id()
    code.jump(header)
    code.begin(header)
    old = code.op(PHI, word, [first, before, seen, header])
    new = updated(code, kind, word, old, operands)
    code.do(_COMPARE_EXCHANGE, [module.type(word), seen, pointer, scope_id, relaxed, relaxed, new, old])
    done = code.op2(_EQ, BOOL, seen, old)
    code.do(LOOP_MERGE, [merge, header, 0])
    code.branch(done, merge, header)
    code.begin(merge)
    return seen


def updated(code: Code, kind: int, word: int, old: int, operands: list[int]) -> int:
    """What an atomic leaves in memory."""
    x, y = operands[0], operands[-1]
    if kind in _ARITHMETIC:
        return code.op2(_ARITHMETIC[kind], word, old, x)
    if kind == kinds.ATOMIC_SWAP:
        return x
    if kind == kinds.ATOMIC_RSUB:
        return code.op2(_SUB, word, x, old)
    if kind == kinds.ATOMIC_MASKED_OR:
        return code.op2(_OR, word, code.op2(_AND, word, old, code.op1(_NOT, word, x)), y)
    if kind == kinds.ATOMIC_WRAP:
        sides = [code.op2(_SUB, word, old, x), code.op2(_ADD, word, old, y)]
        return code.op(SELECT, word, [code.op2(_UGE, BOOL, old, x), *sides])
    if kind == kinds.ATOMIC_INC:
        more = code.op2(_ADD, word, old, _constant(code, word, 0, 1))
        return code.op(SELECT, word, [code.op2(_UGE, BOOL, old, x), _constant(code, word, 0, 0), more])
    if kind == kinds.ATOMIC_DEC:
        less = code.op2(_SUB, word, old, _constant(code, word, 0, 1))  # 0 wraps, and so is not below x
        return code.op(SELECT, word, [code.op2(_ULT, BOOL, less, x), less, x])
    return code.op(SELECT, word, [_is_replaced(code, kind, word, old, x, y), x, old])


def _is_replaced(code: Code, kind: int, word: int, old: int, x: int, y: int) -> int:
    if kind == kinds.ATOMIC_COMPARE_SWAP:
        return code.op2(_EQ, BOOL, old, y)
    if kind == kinds.ATOMIC_SMIN or kind == kinds.ATOMIC_UMIN:
        return code.op2(_SLT if kind == kinds.ATOMIC_SMIN else _ULT, BOOL, x, old)
    if kind == kinds.ATOMIC_SMAX or kind == kinds.ATOMIC_UMAX:
        return code.op2(_SLT if kind == kinds.ATOMIC_SMAX else _ULT, BOOL, old, x)
    # Floats are compared by their bits: the host may flush denormals, or lack doubles.
    wide = word == ULONG
    size = _constant(code, word, 0x7FFFFFFF, 0xFFFFFFFF if wide else 0x7FFFFFFF)
    infinity = _constant(code, word, 0x7FF00000, 0 if wide else 0x7F800000)
    old_size = code.op2(_AND, word, old, size)
    if kind == kinds.ATOMIC_FLOAT_COMPARE_SWAP:
        same = code.op2(_BOTH, BOOL, code.op2(_EQ, BOOL, old, y), code.op2(_ULE, BOOL, old_size, infinity))
        both_sizes = code.op2(_OR, word, old_size, code.op2(_AND, word, y, size))
        return code.op2(_EITHER, BOOL, same, code.op2(_EQ, BOOL, both_sizes, _constant(code, word, 0, 0)))
    top = code.module.uint(63 if wide else 31)
    ranks = [
        code.op2(_XOR, word, value, code.op2(_AND, word, code.op2(_ASHR, word, value, top), size))
        for value in ([x, old] if kind == kinds.ATOMIC_FMIN else [old, x])
    ]
    is_number = code.op2(_ULE, BOOL, code.op2(_AND, word, x, size), infinity)
    wins = code.op2(_BOTH, BOOL, is_number, code.op2(_SLT, BOOL, ranks[0], ranks[1]))
    return code.op2(_EITHER, BOOL, wins, code.op2(_UGT, BOOL, old_size, infinity))


def _constant(code: Code, word: int, high: int, low: int) -> int:
    module = code.module
    return module.uint(low) if word == UINT else module.shared_constant(43, module.type(ULONG), [low, high])
