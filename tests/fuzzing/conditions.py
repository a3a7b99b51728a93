"""What programs run under: garbage in every buffer, and the paths that only large arrays would take."""

import contextlib
import functools
import itertools
import sys
from unittest import mock

import numpy as np

import gputensor as gt
from gputensor._engine.selection import resolve_device

_WORDS = 2**16
#: The library's thresholds, wherever these names are found, scaled down to the size of our programs.
THRESHOLDS = {
    # Kernels
    "SMALL_SIZE": 4, "_CACHED_SIZE": 64, "ENOUGH_THREADS": 16, "_PLENTY_OF_THREADS": 128, "_GROUPS": 1,
    "_FEWEST_FOR_RANGE": 16, "_CACHED_WORDS": 16,
    # Composed functions
    "_MAX_JOINED_SIZE": 8, "_MOST_SORTED": 8, "_SMALL_SELECTION": 8, "_FAR": 3, "_MAX_COMPARED_BINS": 2,
    "_MAX_GUARDS": 1,
    # Planning
    "_LAZY_SIZE": 4, "_LAZY_GROWTH": 2, "_MOST_HELD_LAZY": 2, "_LARGE": 8, "_MAX_REPEATS": 8,
    "MAX_FUSED_OPS": 5, "SHORTEST_CUT": 12, "LONGEST_CUT": 12, "SMALL_STEP_BYTES": 64,
}  # fmt: skip
_SUBMIT_WORK = 2**16


@functools.cache
def thresholds_in_use():
    modules = [module for name, module in sys.modules.items() if name.startswith("gputensor._")]
    return [(module, name) for module in modules for name in THRESHOLDS.keys() & vars(module).keys()]


def _clear_memos():
    for module, _ in thresholds_in_use():
        for function in vars(module).values():
            if hasattr(function, "cache_clear") and function.__module__ == module.__name__:
                function.cache_clear()


@contextlib.contextmanager
def altered(forced, as_if_large):
    """With these kernel variants wherever they apply, and perhaps with `THRESHOLDS`."""
    device, capabilities = resolve_device(None), {"forced": frozenset(forced)}
    with contextlib.ExitStack() as stack:
        if as_if_large:
            capabilities["submit_work"] = _SUBMIT_WORK
            _clear_memos()
            stack.callback(_clear_memos)
            for module, name in thresholds_in_use():
                stack.enter_context(mock.patch.object(module, name, THRESHOLDS[name]))
        if device.name != "cpu":
            stack.enter_context(device.overriding(**capabilities))
        yield


@contextlib.contextmanager
def dirty_buffers(device):
    """Every buffer that the pool hands out is first filled with garbage."""
    if device.name == "cpu":
        yield
        return
    rng = np.random.default_rng(0)
    words = rng.integers(0, 2**32, _WORDS, np.uint32)
    words[rng.random(_WORDS) < 0.5] = 2**32 - 1  # NaN in every float dtype, so even a product with 0 shows.
    garbage = gt.asarray(words, device=device)
    source, take, half = garbage._cell.node.data.buffer, device._pool.take, words.nbytes // 2
    stream = device._stream
    starts = itertools.cycle(range(0, 1024, 4))

    def take_dirty(nbytes):
        lease = take(nbytes)
        size = lease.buffer.nbytes
        for done in range(0, size, half):
            start, count = next(starts), min(half, size - done)
            # Whichever needs no submit of its own: processes that share a GPU queue for those.
            if stream._encoder is None:
                stream.write(lease.buffer, done, words.view(np.uint8)[start : start + count])
            else:
                stream.copy(source, start, lease.buffer, done, count)
        return lease

    with mock.patch.object(device._pool, "take", take_dirty):
        yield
