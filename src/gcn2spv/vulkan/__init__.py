"""Runs captures on a real Vulkan device, binding each module through its plan alone.

`binding.py` and `textures.py` are the worked example for a host; `driver/` holds the Vulkan calls.
"""

from gcn2spv.vulkan.device import Device
from gcn2spv.vulkan.job import DeviceError

__all__ = ["Device", "DeviceError"]
