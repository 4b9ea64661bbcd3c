"""Expressions over user data, the code address and guest memory. Every value is an unsigned 32-bit word.

A row is `(op, a, b, c)`. Operands name earlier rows unless the table says "number"; unused ones are 0.

| op | value |
|---|---|
| `const` | the number a |
| `user` | user data word number a |
| `entry_low`, `entry_high` | a half of the shader's address |
| `index` | which element of a descriptor array is being evaluated |
| `load` | the dword at `((b & 0xffff) << 32 \\| a & ~3) + (c & ~3)`; unmapped memory is an error |
| `load_or_zero` | the same, but 0 where unmapped: the GPU may never reach this load |
| `add`, `sub`, `mul`, `mul_high`, `and`, `or`, `xor` | a with b, unsigned and wrapping |
| `shl`, `lshr`, `ashr` | a shifted by `b & 31` |
| `eq`, `ult`, `slt` | 1 or 0 |
| `bit_count`, `bit_reverse` | of a |
| `lowest_bit`, `highest_bit` | its position in a, or 0xffffffff |
| `select` | b if a is not 0, else c; only the chosen side is evaluated |
"""

from typing import Any, Final, final

NO_EXPRESSION: Final = -1


@final
class Expressions:
    """A list of rows in which each expression stands once."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, int, int, int]] = []
        self._numbers: dict[tuple[str, int, int, int], int] = {}

    def add(self, op: str, a: int = 0, b: int = 0, c: int = 0) -> int:
        row: Any = (op, a, b, c)  # as Any, compiled code boxes it once
        count = len(self.rows)
        number = self._numbers.setdefault(row, count)
        if number == count:
            self.rows.append(row)
        return number

    def substituted(self, wanted: list[int], index: int) -> list[int]:
        """The rows `wanted`, with a number in place of `index`."""
        copies: dict[int, int] = {self.add("index"): self.add("const", index)}
        for row in range(self.add("index") + 1, max(wanted) + 1):
            op, a, b, c = self.rows[row]
            if op not in ("const", "user", "entry_low", "entry_high"):
                count = 3 if op in ("load", "load_or_zero", "select") else 1 if "bit" in op else 2
                copy = (copies.get(a, a), copies.get(b, b) if count > 1 else b, copies.get(c, c) if count > 2 else c)
                if copy != (a, b, c):
                    copies[row] = self.add(op, *copy)
        return [copies.get(row, row) for row in wanted]
