"""Where the texels of a T# lie in a capture. Both engines read and write textures by this one rule.

A texture is linear and has no padding but its pitch: level after level from 0, in each the layers (or the slices of
a volume), in each the rows, in each the texels (or 4 x 4 blocks), in each the samples.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from gcn2spv import limits
from gcn2spv.errors import LimitError, UnsupportedError
from gcn2spv.gcn import descriptors
from gcn2spv.gcn.formats import UNORM, find_format

LINEAR_TILE_MODES: Final = (8, 31)  # linear aligned, linear general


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
    image = descriptors.ImageDescriptor(words)
    place = f"the texture at {image.address:#x}"
    if image.tile_mode not in LINEAR_TILE_MODES:
        raise UnsupportedError(f"{place} has tile mode {image.tile_mode}: a capture holds linear ones, of mode 8 or 31")
    texel = find_format(image.data_format, UNORM)
    if texel is None or texel.block[0] != texel.block[1]:
        raise UnsupportedError(f"{place} has data format {image.data_format}, which a capture cannot hold")
    block = texel.block[0]
    height = 1 if image.type in (descriptors.IMAGE_1D, descriptors.IMAGE_1D_ARRAY) else image.height
    layers = max(image.depth * (6 if image.type == descriptors.IMAGE_CUBE else 1), image.last_array + 1)

    levels = []
    start = image.address
    for number in range(image.last_level + 1):
        level_height = max(height >> number, 1)
        row_pitch = -(-max(image.pitch >> number, 1) // block) * image.samples * texel.size
        slices = max(image.depth >> number, 1) if image.type == descriptors.IMAGE_3D else layers
        slice_pitch = -(-level_height // block) * row_pitch
        levels.append(Level(start, max(image.width >> number, 1), level_height, slices, row_pitch, slice_pitch))
        start += levels[-1].size
    if start - image.address > limits.CAPTURE_MEMORY_BYTES:
        raise LimitError(f"{place} is larger than {limits.CAPTURE_MEMORY_BYTES} bytes")
    return Layout(levels, texel.size, block, image.samples)
