"""Whether time and memory stay linear on very large shaders."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import programs
from timing import microseconds

import gcn2spv

SMALL, LARGE = 500, 50_000


def report(args: argparse.Namespace) -> None:
    print(f"{'µs per instruction':<20}{SMALL:>8}{LARGE:>8}{'ratio':>8}{'peak MB':>9}")
    for shape in programs.SHAPES:
        sources = [programs.source(shape, length) for length in (SMALL, LARGE)]
        counts = [sum(not line.endswith(":") for line in lines) for lines in sources]
        codes = [programs.machine_code(lines) for lines in sources]
        try:
            rounds = [[_least(codes[0], LARGE // SMALL), _least(codes[1], 1)] for _ in range(args.rounds)]
        except gcn2spv.Error as error:
            print(f"{shape:<20}{error}")
            continue
        small, large = (min(times) / count for times, count in zip(zip(*rounds, strict=True), counts, strict=True))
        peak = subprocess.run([sys.executable, __file__], input=codes[1], stdout=subprocess.PIPE, check=True).stdout
        print(f"{shape:<20}{small:8.2f}{large:8.2f}{large / small:7.2f}×{int(peak) / 1024:9.0f}", flush=True)


def _least(code: bytes, repeats: int) -> float:
    """Both sizes get the same time, or a busy moment during the small one would flatter the ratio."""
    shader = programs.shader(code)
    return min(microseconds(shader) for _ in range(repeats))


if __name__ == "__main__":
    # The peak of a whole process that translates one shader, in KiB. `ru_maxrss` would inherit the parent's.
    gcn2spv.translate(programs.shader(sys.stdin.buffer.read()))
    print(*re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()))
