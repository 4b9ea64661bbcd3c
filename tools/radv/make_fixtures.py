"""Compiles the GLSL pipelines of tests/pipelines/catalog with RADV, into tests/pipelines/fixtures."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))

from radv_compile import Radv, State

from pipelines.catalog import PIPELINES
from support import put_tools_on_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, each whose fixture is missing or out of date")
    parser.add_argument("--all", action="store_true")
    args = parser.parse_args()
    put_tools_on_path()
    names = args.names or [name for name, pipeline in PIPELINES.items() if args.all or not pipeline.is_compiled()]
    if not names:
        return
    llvm = PIPELINES[names[0]].llvm
    radv = Radv(llvm)
    for pipeline in (PIPELINES[name] for name in names if PIPELINES[name].llvm == llvm):
        compiled = radv.compile(pipeline.modules(), State(**pipeline.state()))
        pipeline.fixture_path.write_text(json.dumps({"digest": pipeline.digest(), **compiled}, indent=1) + "\n")
        print(pipeline.name)
    if others := [name for name in names if PIPELINES[name].llvm != llvm]:  # a process has one back end
        subprocess.run([sys.executable, __file__, *others], check=True)


if __name__ == "__main__":
    main()
