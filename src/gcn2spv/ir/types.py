"""Value types and how widely a value is shared."""

from typing import Final

VOID: Final = 0
BOOL: Final = 1
UINT: Final = 2
FLOAT: Final = 3
DOUBLE: Final = 4
WORD: Final = 5  # 32 bits that become UINT or FLOAT when types are inferred
SINT: Final = 6  # only where an interface demands it
ULONG: Final = 7  # only inside 64-bit atomics
HALF: Final = 8  # only in 16-bit outputs
SAME: Final = 9  # of an operand: whatever type the node has
AS_IS: Final = 10  # of an operand: whatever type the operand has

SCALAR: Final = 15  # a vector's type is its element's, plus its length times 16

NAMES: Final = ["void", "bool", "uint", "float", "double", "word", "sint", "ulong", "half"]

# A value is the same across the workgroup or draw, across the wave, or neither.
GROUP: Final = 0
WAVE: Final = 1
LANE: Final = 2
FROM_OPERANDS: Final = -1


def vector(element: int, count: int) -> int:
    return element if count == 1 else element | count << 4


def type_name(kind: int) -> str:
    return NAMES[kind & SCALAR] + (str(kind >> 4) if kind >> 4 else "")
