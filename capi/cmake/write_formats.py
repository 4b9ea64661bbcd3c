"""Writes the rows of describe.c's format table, so that gcn/formats.py stays the only one."""

import sys
from pathlib import Path

from gcn2spv.gcn.formats import all_formats
from gcn2spv.plan.binder import ASPECTS

rows = [
    f"[{entry.data_format}][{entry.number_format}] = {{{entry.vulkan or 0}, {entry.depth_vulkan or 0}, {entry.size}, "
    f"{ASPECTS[entry.aspect]}, {{{', '.join(map(str, entry.order))}}}}}, /* {entry.name} */\n"
    for entry in all_formats()
]
Path(sys.argv[1]).write_text("".join(rows), encoding="ascii")
