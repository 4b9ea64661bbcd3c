"""What tests of every area share: outside tools, the corpus and the command line."""

import csv
import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
TOOLS = Path(os.environ.get("GCN2SPV_TOOLS", ROOT / ".tools"))
CORPUS = Path(os.environ.get("GCN2SPV_CORPUS", Path.home() / ".cache/gcn2spv/corpus"))


def put_tools_on_path():
    """Prefer the tools, Vulkan driver and layers that tools/install_tools.py installed."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS / "bin"), os.environ["PATH"]])
    for driver in TOOLS.glob("share/vulkan/icd.d/lvp*.json"):
        os.environ.setdefault("VK_DRIVER_FILES", str(driver))
    if (layers := TOOLS / "share/vulkan/explicit_layer.d").is_dir():
        os.environ.setdefault("VK_LAYER_PATH", str(layers))
    if libraries := sorted(TOOLS.glob("loader/*")):
        search = [str(TOOLS / "loader"), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(search)
        for library in libraries:  # this process has already read the variable
            ctypes.CDLL(library)


def tool(name):
    """The path of a program. Its absence skips the test, but fails it in CI."""
    if path := shutil.which(name):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def run_tool(name, *arguments, stdin=b""):
    """The output of a program that has to succeed."""
    done = subprocess.run([tool(name), *map(str, arguments)], input=stdin, capture_output=True, timeout=300)
    assert done.returncode == 0, f"{name}: {(done.stdout + done.stderr).decode(errors='replace')}"
    return done.stdout


def validate(spirv, vulkan="1.3", *flags):
    run_tool("spirv-val", "--target-env", f"vulkan{vulkan}", *flags, "-", stdin=spirv)


def spirv_text(spirv):
    return run_tool("spirv-dis", "-", stdin=spirv).decode()


def manifest(*stages):
    """The manifest's rows for these stages, or for all. Reading it needs no corpus, so it can parametrise tests."""
    with open(ROOT / "tools/corpus/manifest.tsv", encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if not stages or row["stage"] in stages]


def corpus_file(name):
    if not (CORPUS / name).exists():
        pytest.skip("the corpus is absent: see docs/development.md")
    return CORPUS / name


def corpus_files(*stages):
    """`(path, stage)` of each corpus shader."""
    return [(corpus_file(row["file"]), row["stage"]) for row in manifest(*stages)]


def gcn2spv_command(*arguments, cwd=None):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "gcn2spv", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)
