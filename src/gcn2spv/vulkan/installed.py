"""Finds the lavapipe, loader and validation layer that `tools/install_tools.py` installs."""

import os
from pathlib import Path


def tools_folder() -> Path:
    """$GCN2SPV_TOOLS, or `.tools` in the clone that this package runs from."""
    return Path(os.environ.get("GCN2SPV_TOOLS") or Path(__file__).parents[3] / ".tools")


def tools_environment() -> dict[str, str]:
    """Variables that add what is in that folder to the system's own drivers and layers."""
    folder = tools_folder()
    patterns = {
        "VK_ADD_DRIVER_FILES": "share/vulkan/icd.d/lvp*.json",
        "VK_ADD_LAYER_PATH": "share/vulkan/explicit_layer.d",
        "LD_LIBRARY_PATH": "loader",
    }
    return {
        name: os.pathsep.join(filter(None, [*found, os.environ.get(name)]))
        for name, pattern in patterns.items()
        if (found := [str(path) for path in folder.glob(pattern)])
    }
