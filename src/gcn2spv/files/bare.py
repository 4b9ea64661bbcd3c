"""Code with nothing around it, as shadPS4 dumps it."""

import os.path
import re
from typing import Final

from gcn2spv.errors import MalformedError
from gcn2spv.files.container import Container
from gcn2spv.shader import Stage

# STAGE_HASH_PERMUTATION.bin, and a geometry shader's vs_HASH_0.copy.bin.
_SHADPS4_NAME: Final = r"(?i)((fs|vs|gs|es|hs|ls|cs)_0x([0-9a-f]{1,16}))(?:_\d+)?(?:\.copy)?\.bin"
_STAGES: Final[dict[str, Stage]] = {"fs": "ps", "vs": "vs", "gs": "gs", "es": "es", "hs": "hs", "ls": "ls", "cs": "cs"}


def read_bare(data: bytes, name: str) -> Container:
    if len(data) % 4:
        raise MalformedError(f"this is no known container, and {len(data)} bytes cannot be code, which is whole dwords")
    container = Container(format="bare", stage=None, image=data, code_size=len(data))
    if match := re.fullmatch(_SHADPS4_NAME, os.path.basename(name), re.ASCII):
        container.stage = _STAGES[match[2].lower()]
        container.hash = int(match[3], 16)
    return container


def fetch_shader_beside(path: str) -> str | None:
    """The file that holds the fetch shader of the code at `path`, if there is one."""
    folder, name = os.path.split(path)
    stems = [os.path.splitext(name)[0]]
    if match := re.fullmatch(_SHADPS4_NAME, name, re.ASCII):
        stems.append(match[1])
    candidates = (os.path.join(folder, f"{stem}.fetch.bin") for stem in stems)
    return next(filter(os.path.isfile, candidates), None)
