"""GPU time of translated shaders against that of the GLSL which they were compiled from."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import msgspec
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from gcn2spv.capture.compare import differences
from gcn2spv.vulkan import Device
from gcn2spv.vulkan.device import translate_stages
from gcn2spv.vulkan.job import Job, Span
from pipelines.catalog.workloads import CROSS_LANE, ORDINARY
from pipelines.harness import scene

_MOST_PASSES = 1024
_FEWEST_RUNS = 9


class Stopwatch(Device):
    """Repeats each job's work between timestamps."""

    def time(self, capture, translations, passes, runs):
        """The milliseconds of each run, which is `passes` over the data, and the capture afterwards."""
        after, self._runs = capture.copy(), runs
        if after.draw:
            after = replace(after, draw=msgspec.structs.replace(after.draw, instances=passes))
        else:
            after = replace(after, dispatch=(*after.dispatch[:2], passes))
        self.run_translated(after, translations)
        return self._ticks * self.info.tick_nanoseconds / 1e6, after

    def _submit(self, job: Job) -> bytes:
        job.heap += bytes(-len(job.heap) % 8)
        job.timestamps = Span(len(job.heap), 16 * self._runs)
        job.heap += bytes(job.timestamps.size)
        after = super()._submit(job)
        starts, ends = np.frombuffer(after, np.uint64, offset=job.timestamps.offset).reshape(-1, 2).T
        self._ticks = ends - starts
        return after


def settled(times):
    """The median of the later half, by when an idle GPU has woken up, and a text that shows its spread too."""
    low, middle, high = np.percentile(times[len(times) // 2 :], [10, 50, 90])
    return middle, f"{middle:6.3f} ms (spread {(high - low) / middle:3.0%})"


def measure(device, workload, side, milliseconds, variants):
    """Prints a row. Returns a ratio for each set of options, or None where the result is not the GLSL's."""
    pipeline = workload(side)
    staged = scene(pipeline)
    one_pass = min(device.time(staged.capture, staged.originals, 1, _FEWEST_RUNS)[0])
    passes = min(max(round(1 / one_pass), 1), _MOST_PASSES)
    runs = max(round(milliseconds / (passes * one_pass)), _FEWEST_RUNS)
    times, expected = device.time(staged.capture, staged.originals, passes, runs)
    if expected.memory.regions == staged.capture.memory.regions:
        sys.exit(f"{workload.__name__}: the GLSL changes nothing")
    original, text = settled(times)
    row, ratios = f"{workload.__name__:18} {passes:4} passes  GLSL {text}", []
    for options in variants:
        translations = translate_stages(staged.capture, options)
        times, found = device.time(staged.capture, translations, passes, runs)
        wrong = differences(expected, found, pipeline.tolerance or None, most=1)
        model, (ours, text) = translations["cs" if pipeline.comp else "ps"].lane_model, settled(times)
        row += f" | {model:11} {text} {ours / original:5.2f}x" + "".join(f" WRONG: {line}" for line in wrong)
        ratios.append(None if wrong else ours / original)
    print(row, flush=True)
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [workload.__name__ for workload in ORDINARY + CROSS_LANE]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="WORKLOAD")
    parser.add_argument("--device", help="a number, or part of a name (default: lavapipe)")
    parser.add_argument("--side", type=int, default=2048, choices=[32 << n for n in range(7)], help="size of the data")
    parser.add_argument("--milliseconds", type=float, default=400, help="for how long each side is run over and over")
    parser.add_argument(
        "--also", action="append", default=[], type=json.loads, metavar="JSON", help="a column with options changed"
    )
    args, failed = parser.parse_args(), False
    with Stopwatch(args.device) as device:
        print(f"{device.info.name}, {device.info.driver}", flush=True)
        variants = [device.options(**changes) for changes in ({}, *args.also)]
        for title, workloads in (("compute and pixel", ORDINARY), ("cross-lane", CROSS_LANE)):
            chosen = [each for each in workloads if each.__name__ in args.only]
            rows = [measure(device, each, args.side, args.milliseconds, variants) for each in chosen]
            if any(None in row for row in rows):
                print(f"{title}: no mean, since a result is wrong\n")
                failed = True
            elif rows:
                means = ", ".join(f"{geometric_mean(column):.2f}x" for column in zip(*rows, strict=True))
                print(f"{title}, geometric mean of {len(rows)}: {means}\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
