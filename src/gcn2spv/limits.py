"""Input past these limits is refused with a `LimitError`. Real shaders stay far below them."""

from typing import Final

CODE_BYTES: Final = 1 << 20
INSTRUCTIONS: Final = 200_000  # with calls inlined
CALL_DEPTH: Final = 16
LOOP_DEPTH: Final = 64
NESTING: Final = 1000  # SPIR-V allows 1023
JUMP_TARGETS: Final = 256
POINTER_CHAIN: Final = 32
BINDINGS: Final = 1024
