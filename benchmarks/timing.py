"""Timing work that runs asynchronously."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

#: Under Vulkan a card needs about half a second of steady load to reach its clocks.
WARM_SECONDS = 0.7
_BATCH_SECONDS = 0.02
_BATCHES = 5


class Runner(NamedTuple):
    #: Starts the work and returns its result.
    call: Callable[[], object]
    #: Waits until all that was started is done.
    wait: Callable[[], object]


def _batch_seconds(runner: Runner, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        runner.call()
    runner.wait()
    return time.perf_counter() - start


def milliseconds(runner: Runner, warm_seconds: float = WARM_SECONDS) -> float:
    """The time of one call: the median over batches of calls, each batch ending in one wait."""
    for _ in range(2):  # These compile and pack.
        _batch_seconds(runner, 1)
    calls, warm = 1, time.perf_counter() + warm_seconds
    while True:
        seconds = _batch_seconds(runner, calls)
        if seconds < _BATCH_SECONDS / 2:
            calls = min(8 * calls, round(calls * _BATCH_SECONDS / seconds))
        elif time.perf_counter() > warm:
            break
    return 1e3 * statistics.median(_batch_seconds(runner, calls) for _ in range(_BATCHES)) / calls


def quick_milliseconds(runner: Runner, batch_seconds: float, batches: int = 2) -> float:
    """The time of one call that has run before, on a device that is warm: the best of a few short batches."""
    calls, seconds = 1, min(_batch_seconds(runner, 1) for _ in range(2))  # The first may allocate.
    while seconds < batch_seconds / 2:
        calls = round(calls * batch_seconds / seconds)
        seconds = _batch_seconds(runner, calls)
    return 1e3 * min(seconds, *(_batch_seconds(runner, calls) for _ in range(batches - 1))) / calls


def warm_up(runner: Runner, seconds: float = WARM_SECONDS) -> None:
    """Keep the device busy until it has reached its clocks."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        _batch_seconds(runner, 16)
