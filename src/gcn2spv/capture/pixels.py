"""Targets as NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcn2spv.capture.draw import Draw, Target
from gcn2spv.capture.memory import Memory


def stored(memory: Memory, draw: Draw, target: Target) -> NDArray[Any]:
    """A writable view of a validated draw's target, indexed by layer, y, x, sample and channel."""
    region = memory.find(target.address)
    assert region is not None
    channels = np.frombuffer(
        region.data, target.dtype, draw.sample_count * target.channels, target.address - region.address
    )
    return channels.reshape(draw.layers, draw.height, draw.width, draw.samples, target.channels)


def decode(channels: NDArray[Any], target: Target) -> NDArray[np.float64]:
    """Stored channels as a shader would read them."""
    with np.errstate(invalid="ignore"):
        values = channels.astype(np.float64)
    if target.number_type in ("unorm", "snorm"):
        return np.maximum(values / np.iinfo(target.dtype).max, -1.0)
    return values


def encode(values: NDArray[Any], target: Target) -> NDArray[Any]:
    """Floats, or integers for an integer target, as they are stored."""
    if target.number_type == "float":
        with np.errstate(over="ignore", invalid="ignore"):
            return values.astype(target.dtype)
    limits = np.iinfo(target.dtype)
    if target.number_type in ("unorm", "snorm"):
        values = np.rint(np.clip(np.nan_to_num(values.astype(np.float64)), -1.0, 1.0) * limits.max)
    return np.clip(values.astype(np.int64), limits.min, limits.max).astype(target.dtype)
