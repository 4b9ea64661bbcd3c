"""How one translation is timed."""

import gc
import random
import time

import gcn2spv

REPEATS = 5
BASELINE_YARDSTICK = 3260
"""What `yardstick` gave while the manifest's times were measured."""

_generator = random.Random(1)
_FLOATS = [_generator.random() for _ in range(20_000)]


def microseconds(shader: gcn2spv.Shader, options: gcn2spv.Options | None = None) -> float:
    """The least thread CPU time of a few translations, each with the collection of its garbage."""
    gc.collect()
    gc.freeze()  # so that a collection visits only what the translation made
    times = []
    for _ in range(REPEATS):
        start = time.thread_time_ns()
        gcn2spv.translate(shader, options)
        gc.collect()
        times.append(time.thread_time_ns() - start)
    return min(times) / 1000


def yardstick() -> float:
    """Microseconds to sort 20,000 floats: the speed of this machine at this moment."""
    times = []
    for _ in range(3):
        start = time.thread_time_ns()
        sorted(_FLOATS)
        times.append(time.thread_time_ns() - start)
    return min(times) / 1000
