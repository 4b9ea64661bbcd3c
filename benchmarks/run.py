"""Measure gcn2spv. docs/performance.md has the method and the figures.

Run it with a Python that has the compiled build installed.
"""

import argparse
import platform
import shlex
import sys
from pathlib import Path

import command_line
import corpus
import driver
import scaling

import gcn2spv

SECTIONS = {
    "corpus": corpus.report,
    "scaling": scaling.report,
    "start": command_line.report_cold_start,
    "folder": command_line.report_folder,
    "driver": driver.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument(
        "--peer", type=shlex.split, metavar="COMMAND", help="a recompiler to run beside ours: see peer.py"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often the contenders take turns")
    parser.add_argument("--shaders", type=int, default=10_000, help="the size of the folder")
    parser.add_argument("--only", default="", metavar="TEXT", help="only shaders with this in their name")
    parser.add_argument("--table", type=Path, metavar="OUT.tsv", help="write each corpus shader's figures")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(unknown)}")
    build = "compiled" if gcn2spv.COMPILED else "INTERPRETED"
    print(f"gcn2spv {gcn2spv.__version__} {build}, Python {platform.python_version()}, {platform.machine()}")
    for name in args.sections or SECTIONS:
        print(f"\n## {name}")
        SECTIONS[name](args)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
