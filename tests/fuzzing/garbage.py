"""Every buffer that the pool hands out is first filled with garbage."""

import contextlib
import itertools
from unittest import mock

import numpy as np

import gputensor as gt

_WORDS = 2**16


@contextlib.contextmanager
def dirty_buffers(device):
    if device.name == "cpu":
        yield
        return
    rng = np.random.default_rng(0)
    words = rng.integers(0, 2**32, _WORDS, np.uint32)
    words[rng.random(_WORDS) < 0.5] = 2**32 - 1  # NaN in every float dtype, so even a product with 0 shows.
    garbage = gt.asarray(words, device=device)
    source, take, half = garbage._cell.node.data.buffer, device._pool.take, words.nbytes // 2
    starts = itertools.cycle(range(0, 1024, 4))

    def take_dirty(nbytes):
        lease = take(nbytes)
        size = lease.buffer.nbytes
        for done in range(0, size, half):
            device._stream.copy(source, next(starts), lease.buffer, done, min(half, size - done))
        return lease

    with mock.patch.object(device._pool, "take", take_dirty):
        yield
