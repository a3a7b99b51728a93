"""The NumPy functions for Fourier transforms."""

from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.fft import Fourier


def run_fourier(op: Fourier, x: HostArray) -> HostArray:
    return np.asarray(getattr(np.fft, op.kind)(x, op.length, 1, op.norm), op.storage.dtype)


RUNNERS: dict[Any, Any] = {Fourier: run_fourier}
