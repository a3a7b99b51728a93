"""What the harness knows of a program."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Program(NamedTuple):
    #: `run(xp, *arrays)` returns an array or a tuple of them, and leaves its arguments as they were.
    run: Callable
    #: `inputs(rng, n)` makes the NumPy arrays for a run whose main array has about n * n elements.
    inputs: Callable
    #: The relative L2 error allowed against a peer.
    tolerance: float = 1e-4
    #: It assigns to slices, which JAX's arrays do not allow.
    writes: bool = False

    @property
    def name(self):
        return self.run.__name__


def uniform(rng, shape, low=-1.0, high=1.0):
    return rng.random(shape, np.float32) * (high - low) + low
