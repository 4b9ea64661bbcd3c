"""Time the C interface on the corpus: `c_interface.py BUILD [--soak N]`, where BUILD is a build folder of capi/."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import gcn2spv

sys.path.append(str(Path(__file__).parents[1] / "capi/tests"))
from compare import corpus_cases, run_on  # noqa: E402

ROUNDS = 3
REPEATS = 9  # as in measure.cpp


def python_microseconds(shader: gcn2spv.Shader, options: gcn2spv.Options) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.thread_time()
        gcn2spv.translate(shader, options)
        times.append(time.thread_time() - start)
    return 1e6 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--soak", type=int, metavar="N", help="translate N times on four threads, and watch memory")
    args = parser.parse_args()
    program, cases, options = args.build / "tests/measure", corpus_cases(), gcn2spv.Options()
    print(f"{len(cases)} shaders, {'compiled' if gcn2spv.COMPILED else 'interpreted'}")
    if args.soak:
        print(run_on(program, cases, "soak", args.soak), end="")
        return

    rounds = []
    for _ in range(ROUNDS):  # in turns, so that both meet the same machine
        start, *lines = run_on(program, cases, "time").splitlines()
        print(start)
        pairs = zip(cases, lines, strict=True)
        rounds.append([(python_microseconds(case.shader, options), *map(float, line.split())) for case, line in pairs])
    best = [[min(times) for times in zip(*shader, strict=True)] for shader in zip(*rounds, strict=True)]
    python, c, evaluation = zip(*best, strict=True)
    ratios = [ours / theirs for ours, theirs in zip(c, python, strict=True)]
    print(f"{'':32}{'median':>10}{'90%':>10}{'most':>10}")
    table = {"translate() in Python, µs": python, "gcn2spv_translate, µs": c, "their ratio": ratios}
    for name, values in (table | {"gcn2spv_evaluate, µs": evaluation}).items():
        tenths = statistics.quantiles(values, n=10)
        print(f"{name:32}{tenths[4]:10.2f}{tenths[8]:10.2f}{max(values):10.2f}")


if __name__ == "__main__":
    main()
