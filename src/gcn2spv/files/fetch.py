"""A fetch shader for a vertex shader that came without one. It is ordinary code, as the console's library writes it."""

from collections.abc import Sequence
from typing import Final

from gcn2spv.files.container import VertexInput, pack_words
from gcn2spv.files.hints import Path

_DESCRIPTOR: Final = 96  # the first of four SGPRs, far from the user data and whatever the caller has set up
_WAIT_FOR_SCALAR_LOADS: Final = 0xBF8C007F
_WAIT_FOR_ALL: Final = 0xBF8C0000
_S_SETPC_B64: Final = 0xBE802000
_S_LOAD_DWORDX2: Final = 0xC0400000
_S_LOAD_DWORDX4: Final = 0xC0800000
_BUFFER_LOAD_FORMAT_X_IDXEN: Final = 0xE0002000
_NO_SOFFSET: Final = 0x80 << 24


def write_fetch_shader(inputs: Sequence[tuple[VertexInput, Path]], return_sgpr: int) -> bytes:
    """Load each input, indexed by v0, through the V# at its path."""
    words: list[int] = []
    for (_, vgpr, components), (sgpr, *offsets) in inputs:
        for depth, offset in enumerate(offsets, start=1):
            load = (_S_LOAD_DWORDX4 if depth == len(offsets) else _S_LOAD_DWORDX2) | _DESCRIPTOR << 15 | sgpr // 2 << 9
            words += [load | 0x100 | offset] if offset < 0x100 else [load | 0xFF, offset]
            words.append(_WAIT_FOR_SCALAR_LOADS)
            sgpr = _DESCRIPTOR
        words += [_BUFFER_LOAD_FORMAT_X_IDXEN | (components - 1) << 18, _NO_SOFFSET | sgpr // 4 << 16 | vgpr << 8]
    return pack_words([*words, _WAIT_FOR_ALL, _S_SETPC_B64 | return_sgpr])
