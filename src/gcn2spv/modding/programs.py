"""Runs the two outside programs that reading and replacing a shader need."""

import shutil
import subprocess

from gcn2spv.errors import LimitError, UnsupportedError

_SECONDS = 120
_ORIGIN = "it comes with the Vulkan SDK, and Debian and Homebrew package it"


def run_program(name: str, arguments: list[str], folder: str) -> subprocess.CompletedProcess[str]:
    """Run in `folder`, on files that we named: nothing from the user's files reaches a command line."""
    path = shutil.which(name)
    if path is None:
        raise UnsupportedError(f"{name} is not on PATH: {_ORIGIN}")
    try:
        return subprocess.run(
            [path, *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"{name} ran for more than {_SECONDS} seconds") from None
