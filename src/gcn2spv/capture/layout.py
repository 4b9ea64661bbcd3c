"""Where the texels of a T# lie in a capture. Both engines read and write textures by this one rule.

A texture is linear and has no padding but its pitch: level after level from 0, in each the layers (or the slices of
a volume), in each the rows, in each the texels (or 4 x 4 blocks), in each the samples.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from gcn2spv import limits
from gcn2spv.errors import LimitError, UnsupportedError

LINEAR_TILE_MODES: Final = (8, 31)  # linear aligned, linear general

_BYTES: Final = {
    **dict.fromkeys((1, 44, 45, 46), 1),
    **dict.fromkeys((2, 3, 16, 17, 18, 19, 47, 48), 2),
    **dict.fromkeys((4, 5, 6, 7, 8, 9, 10, 20, 21, 34, 49, 50, 51, 52, 53), 4),
    **dict.fromkeys((11, 12, 22, 35, 38, 54, 55, 56), 8),
    13: 12,
    **dict.fromkeys((14, 36, 37, 39, 40, 41), 16),
}


class Level(NamedTuple):
    """One mip level. `width` and `height` count texels; the pitches are in bytes."""

    address: int
    width: int
    height: int
    slices: int  # layers, six for each cube, or the depth of a volume
    row_pitch: int
    slice_pitch: int

    @property
    def size(self) -> int:
        return self.slices * self.slice_pitch


class Layout(NamedTuple):
    """An element is a texel, or a block of `block` x `block` texels where the format is compressed."""

    levels: list[Level]  # from level 0 to the T#'s last
    element_bytes: int
    block: int
    samples: int

    @property
    def address(self) -> int:
        return self.levels[0].address

    @property
    def size(self) -> int:
        return sum(level.size for level in self.levels)


def texture_layout(words: Sequence[int]) -> Layout:
    """The layout of a T# that is not null. Sample s of element (x, y) of slice z lies at
    `level.address + z * level.slice_pitch + y * level.row_pitch + (x * samples + s) * element_bytes`."""
    words = [*words, 0, 0, 0, 0]
    address = (words[0] | (words[1] & 0xFF) << 32) << 8
    data_format, kind, tile_mode = words[1] >> 20 & 63, words[3] >> 28, words[3] >> 20 & 31
    if tile_mode not in LINEAR_TILE_MODES:
        raise UnsupportedError(
            f"the texture at {address:#x} has tile mode {tile_mode}: a capture holds linear ones, of mode 8 or 31"
        )
    if data_format not in _BYTES:
        raise UnsupportedError(f"the texture at {address:#x} has data format {data_format}, which has no linear layout")
    width = (words[2] & 0x3FFF) + 1
    height = 1 if kind in (8, 12) else (words[2] >> 14 & 0x3FFF) + 1
    depth, pitch = (words[4] & 0x1FFF) + 1, max(width, (words[4] >> 13 & 0x3FFF) + 1)
    layers = max(depth * 6 if kind == 11 else depth, (words[5] >> 13 & 0x1FFF) + 1)
    last_level = words[3] >> 16 & 15
    samples, last_level = (1 << last_level, 0) if kind in (14, 15) else (1, last_level)
    block = 4 if 35 <= data_format <= 41 else 1

    levels = []
    start = address
    for number in range(last_level + 1):
        level_height = max(height >> number, 1)
        row_pitch = -(-max(pitch >> number, 1) // block) * samples * _BYTES[data_format]
        slices = max(depth >> number, 1) if kind == 10 else layers
        slice_pitch = -(-level_height // block) * row_pitch
        levels.append(Level(start, max(width >> number, 1), level_height, slices, row_pitch, slice_pitch))
        start += levels[-1].size
    if start - address > limits.CAPTURE_MEMORY_BYTES:
        raise LimitError(f"the texture at {address:#x} is larger than {limits.CAPTURE_MEMORY_BYTES} bytes")
    return Layout(levels, _BYTES[data_format], block, samples)
