"""Operations on memory. `place` is a Resource, and only lanes with `mask` take part; the others get 0.

Operand a is a dword index and c the element of a descriptor array.
"""

from typing import Final

from gcn2spv.ir.ops import EFFECT, READS, WRITES, Op
from gcn2spv.ir.types import LANE

LOAD: Final = Op("load", "u:u-u", flags=READS, level=LANE)
STORE: Final = Op("store", "-:uuu", flags=EFFECT | WRITES)
ATOMIC: Final = Op("atomic", "u:uuu:u", flags=EFFECT | READS | WRITES, level=LANE)  # imm is one of the kinds below

ATOMIC_ADD: Final = 0
ATOMIC_SWAP: Final = 1
