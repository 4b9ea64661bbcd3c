"""Gives the rows of `expressions.py` their values for one draw, lazily and each at most once."""

from collections.abc import Sequence
from typing import Final, final

from gcn2spv.plan.expressions import Expressions
from gcn2spv.shader import Reader

UNKNOWN: Final = -1
_PENDING: Final = -2
_WORD: Final = 0xFFFFFFFF

# In order of operand count. The C evaluator numbers them alike.
OPERATIONS: Final = (
    "const user entry_low entry_high index bit_count bit_reverse lowest_bit highest_bit "  # noqa: SIM905
    "add sub mul mul_high and or xor shl lshr ashr eq ult slt load load_or_zero select"
).split()
CODES: Final = {name: code for code, name in enumerate(OPERATIONS)}
_INDEX: Final = 4
_LAST_UNARY: Final = 8
_LOAD: Final = 22
_SELECT: Final = 24


def operand_count(code: int) -> int:
    """How many of a row's operands are rows."""
    return 0 if code <= _INDEX else 1 if code <= _LAST_UNARY else 2 if code < _LOAD else 3


def read_exactly(read: Reader, address: int, size: int) -> bytes | None:
    """None where any of the bytes is unmapped."""
    try:
        data = bytes(read(address, size))
    except (LookupError, ValueError, OSError):
        return None
    return data[:size] if len(data) >= size else None


@final
class Evaluator:
    """Rows may be appended to `expressions` between calls. User data past the end of the sequence is 0."""

    def __init__(self, expressions: Expressions, user_data: Sequence[int | None], read: Reader, entry: int) -> None:
        self.rows = expressions.rows
        self.user_data = user_data
        self.read = read
        self.entry = entry
        self.loaded: list[int] = []  # the address of each dword that was asked for
        self._values: list[int] = []
        self._codes: list[int] = []
        self._varies: list[bool] = []  # with `index`
        self._varying: list[int] = []  # such rows that have a value now
        self._index = 0

    def value(self, row: int, index: int = 0) -> int:
        """The word, or UNKNOWN where it rests on a user word that is None or on a `load` of unmapped memory."""
        values = self._values
        if row >= len(values):
            self._take_new_rows()
        if index != self._index:
            self._index = index
            for stale in self._varying:
                values[stale] = _PENDING
            self._varying.clear()
        if values[row] == _PENDING:
            stack = [row]
            while stack:
                needed = self._step(stack[-1])
                if needed < 0:
                    stack.pop()
                else:
                    stack.append(needed)
        return values[row]

    def cause(self, row: int, index: int = 0) -> str:
        """Why a row is UNKNOWN."""
        while True:
            op, a, b, c = self.rows[row]
            if op == "user":
                return f"user data word {a} is not given"
            operands = [a, b, c][: operand_count(CODES[op])]
            if op == "select" and self.value(a, index) != UNKNOWN:
                operands = [b if self.value(a, index) else c]
            unknown = [operand for operand in operands if self.value(operand, index) == UNKNOWN]
            if not unknown:
                address = _address(self.value(a, index), self.value(b, index), self.value(c, index))
                return f"memory at {address:#x} is unmapped"
            row = unknown[0]

    def _take_new_rows(self) -> None:
        varies = self._varies
        for row in range(len(varies), len(self.rows)):
            op, a, b, c = self.rows[row]
            code = CODES[op]
            count = operand_count(code)
            varies.append(
                code == _INDEX or (count > 0 and varies[a]) or (count > 1 and varies[b]) or (count > 2 and varies[c])
            )
            self._codes.append(code)
            self._values.append(_PENDING)

    def _step(self, row: int) -> int:
        """Give the row its value and return -1, or return an operand that needs one first."""
        values = self._values
        op, a, b, c = self.rows[row]
        code = self._codes[row]
        if code <= _INDEX:
            result = self._leaf(op, a)
        elif values[a] == _PENDING:
            return a
        elif values[a] == UNKNOWN:
            result = UNKNOWN
        elif code <= _LAST_UNARY:
            result = _unary(op, values[a])
        elif code == _SELECT:
            chosen = b if values[a] else c
            if values[chosen] == _PENDING:
                return chosen
            result = values[chosen]
        elif values[b] == _PENDING:
            return b
        elif values[b] == UNKNOWN:
            result = UNKNOWN
        elif code < _LOAD:
            result = _binary(op, values[a], values[b])
        elif values[c] == _PENDING:
            return c
        elif values[c] == UNKNOWN:
            result = UNKNOWN
        else:
            address = _address(values[a], values[b], values[c])
            self.loaded.append(address)
            data = read_exactly(self.read, address, 4)
            if data is None:
                result = UNKNOWN if code == _LOAD else 0
            else:
                result = data[0] | data[1] << 8 | data[2] << 16 | data[3] << 24
        values[row] = result
        if self._varies[row]:
            self._varying.append(row)
        return -1

    def _leaf(self, op: str, number: int) -> int:
        if op == "const":
            return number & _WORD
        if op == "user":
            word = self.user_data[number] if number < len(self.user_data) else 0
            return UNKNOWN if word is None else word & _WORD
        if op == "index":
            return self._index
        return (self.entry if op == "entry_low" else self.entry >> 32) & _WORD


def _address(low: int, high: int, offset: int) -> int:
    return ((high & 0xFFFF) << 32 | low & ~3) + (offset & ~3)


def _signed(word: int) -> int:
    return (word ^ 0x80000000) - 0x80000000


def _unary(op: str, a: int) -> int:
    if op == "bit_count":
        return a.bit_count()
    if op == "bit_reverse":
        return int(f"{a:032b}"[::-1], 2)
    return ((a & -a if op == "lowest_bit" else a).bit_length() - 1) & _WORD


def _binary(op: str, a: int, b: int) -> int:
    if op == "and":
        return a & b
    if op == "lshr":
        return a >> (b & 31)
    if op == "add":
        return (a + b) & _WORD
    if op == "or":
        return a | b
    if op == "shl":
        return a << (b & 31) & _WORD
    if op == "eq":
        return int(a == b)
    if op == "ult":
        return int(a < b)
    if op == "mul":
        return a * b & _WORD
    if op == "sub":
        return (a - b) & _WORD
    if op == "xor":
        return a ^ b
    if op == "mul_high":
        return a * b >> 32
    if op == "ashr":
        return _signed(a) >> (b & 31) & _WORD
    return int(_signed(a) < _signed(b))
