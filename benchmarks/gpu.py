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

# How often one dispatch or draw goes over the data, so that the GLSL takes an H200 a millisecond or more
_PASSES = {"triad": 28, "skinning": 40, "matrix_product": 4, "particles": 6, "histogram": 96, "terrain_shadows": 24}
_PASSES |= {"foliage": 2, "reduction": 64, "scan": 72, "compaction": 96}
_FEWEST_RUNS, _MOST_RUNS = 9, 4096
_WIDEST_SPREAD = 0.05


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
    """The median of the last third, since an idle GPU is slow to raise its clock, and whether that third is steady."""
    low, middle, high = np.percentile(times[-len(times) // 3 :], [10, 50, 90])
    return middle, high - low <= _WIDEST_SPREAD * middle


def measure(device, workload, side, seconds, variants):
    """Prints a row. Returns a ratio for each set of options, or None where it is not to be trusted."""
    pipeline, passes = workload(side), _PASSES.get(workload.__name__, 1)
    staged = scene(pipeline)
    probe, _ = device.time(staged.capture, staged.originals, passes, _FEWEST_RUNS)
    runs = min(max(round(1000 * seconds / probe.min()), _FEWEST_RUNS), _MOST_RUNS)
    times, expected = device.time(staged.capture, staged.originals, passes, runs)
    if expected.memory.regions == staged.capture.memory.regions:
        sys.exit(f"{workload.__name__}: the GLSL changes nothing")
    original, original_is_steady = settled(times)
    row, ratios = f"{workload.__name__:18} GLSL {original:6.3f} ms", []
    for options in variants:
        translations = translate_stages(staged.capture, options)
        times, found = device.time(staged.capture, translations, passes, runs)
        ours, is_steady = settled(times)
        faults = [f" WRONG: {line}" for line in differences(expected, found, pipeline.tolerance or None, most=1)]
        faults += [] if is_steady and original_is_steady else [" UNSTEADY"]
        model = translations["cs" if pipeline.comp else "ps"].lane_model
        row += f" | {model:11} {ours:6.3f} ms {ours / original:5.2f}x{''.join(faults)}"
        ratios.append(None if faults else ours / original)
    print(row, flush=True)
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [workload.__name__ for workload in ORDINARY + CROSS_LANE]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="WORKLOAD")
    parser.add_argument("--device", help="a number, or part of a name (default: lavapipe)")
    parser.add_argument("--side", type=int, default=2048, choices=[32 << n for n in range(7)], help="size of the data")
    parser.add_argument("--seconds", type=float, default=1.5, help="for how long the GLSL is run over and over")
    parser.add_argument(
        "--also", action="append", default=[], type=json.loads, metavar="JSON", help="a column with options changed"
    )
    args, failed = parser.parse_args(), False
    with Stopwatch(args.device) as device:
        print(f"{device.info.name}, {device.info.driver}", flush=True)
        variants = [device.options(**changes) for changes in ({}, *args.also)]
        for title, workloads in (("compute and pixel", ORDINARY), ("cross-lane", CROSS_LANE)):
            chosen = [each for each in workloads if each.__name__ in args.only]
            rows = [measure(device, each, args.side, args.seconds, variants) for each in chosen]
            if any(None in row for row in rows):
                print(f"{title}: no mean, since a row is wrong or unsteady\n")
                failed = True
            elif rows:
                means = ", ".join(f"{geometric_mean(column):.2f}x" for column in zip(*rows, strict=True))
                print(f"{title}, geometric mean of {len(rows)}: {means}\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
