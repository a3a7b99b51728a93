"""What many tests share."""

import contextlib
import dataclasses
import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gputensor as gt
from gputensor._core import dtypes
from gputensor._engine.selection import resolve_device

ROOT = Path(__file__).parents[1]


def device_dtypes(kinds="biufc"):
    """The names of the dtypes of these kinds that the device under test has."""
    missing = () if resolve_device(None).has_float64 else dtypes.SINGLE_OF_DOUBLE
    return [dtype.name for dtype in dtypes.ALL if dtype.kind in kinds and dtype not in missing]


def skip_without_float64(expression, *functions):
    """For the functions of other libraries that ask for float64 whatever the device has."""
    if not resolve_device(None).has_float64 and any(f".{name}(" in expression for name in functions):
        pytest.skip("needs a device with float64")


def forced(*variants):
    """Use these kernel variants wherever they apply. The cpu device has none."""
    device = resolve_device(None)
    return contextlib.nullcontext() if device.name == "cpu" else device.overriding(forced=frozenset(variants))


@contextlib.contextmanager
def counting():
    """Gives a `Stats` that, after the block, holds what the block added to each counter."""
    gt.synchronize()
    before, added = gt.stats(), gt.Stats()
    yield added
    for name, value in dataclasses.asdict(gt.stats()).items():
        setattr(added, name, value - getattr(before, name))


def run_python(program):
    """In a process of its own, for what could abort or hang."""
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)


def script(path):
    """A file outside the package, such as an example, as a module."""
    spec = importlib.util.spec_from_file_location(Path(path).stem, ROOT / path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_equal(got, want):
    """The same shape, dtype and values. NaN equals NaN."""
    np.testing.assert_array_equal(np.asarray(got), want, strict=True)


def assert_same_bits(got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert got.tobytes() == want.tobytes()


def assert_same_as_numpy(program):
    """`program(xp)` returns a tuple of arrays, and must give the same with either namespace."""
    for got, want in zip(program(gt), program(np), strict=True):
        assert_equal(got, np.asarray(want))


def listed(text):
    """The expressions in a table of them, which semicolons or lines divide."""
    return [call.strip() for line in text.splitlines() for call in line.split(";") if call.strip()]


def whole_numbers(rng, shape, dtype="float32"):
    """Small whole numbers, whose sums of products are exact in any order."""
    return rng.integers(0 if np.dtype(dtype).kind in "bu" else -4, 5, shape).astype(dtype)


def random_bits(rng, shape, dtype):
    """Any bit pattern: NaNs with payloads, subnormals, and integers that need all their words."""
    if np.dtype(dtype) == bool:
        return rng.random(shape) < 0.5
    nbytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return rng.integers(0, 256, nbytes, np.uint8).view(dtype).reshape(shape)
