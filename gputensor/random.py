"""Random numbers, made on the device where they are read.

`default_rng` gives a generator with the methods of NumPy's. The other functions are NumPy's older
names, and share one generator. The numbers are not NumPy's, and floats are float32 by default.
"""

from __future__ import annotations

from collections.abc import Callable, MutableSequence
from math import prod
from typing import Any

import numpy as np

from ._api import (
    creation,
    cumulative,
    indexed,
    manipulation,
    mapping,
    searching,
    sorting,
    transcendental,
    writing,
)
from ._api.arguments import as_axis, as_device_dtype
from ._api.draw_arguments import (
    Parameter,
    Size,
    as_operand,
    as_parameter,
    as_population,
    as_probabilities,
    as_whole_parameter,
    float_for,
    given_verdict,
    integer_limits,
    is_text,
    require_all,
    shape_for,
)
from ._api.draws import Stream
from ._api.host_data import read_back
from ._api.recording import copy_of, device_of, filled
from ._array import Array
from ._core import dtypes
from ._core.dtypes import DType
from ._core.storage import storage_of
from ._core.view import Shape
from ._engine.device import Device
from ._engine.selection import resolve_device

__all__ = [
    "Generator", "RandomState", "choice", "default_rng", "exponential", "normal", "permutation", "rand",
    "randint", "randn", "random", "random_sample", "seed", "shuffle", "standard_exponential",
    "standard_normal", "uniform",
]  # fmt: skip

#: The distributions of NumPy's generator that have no kernel.
_ON_HOST = frozenset(
    """beta binomial chisquare dirichlet f gamma geometric gumbel hypergeometric laplace logistic lognormal
    logseries multinomial multivariate_hypergeometric multivariate_normal negative_binomial
    noncentral_chisquare noncentral_f pareto permuted poisson power rayleigh standard_cauchy standard_gamma
    standard_t triangular vonmises wald weibull zipf""".split()  # noqa: SIM905
)
#: Probabilities are added as multiples of this, exactly, so that none is lost beside a large total.
_PROBABILITY_UNIT = 2.0**-62
#: A sample this many times smaller than its population is found among repeated draws, not by a shuffle.
_SPARSE = 16


class Generator:
    """A stream of draws from Philox4x32-10. Each call of a method takes the next, whatever its size.

    With `size=None` a result has the shape of its parameters, so that of numbers is a 0-d array.
    """

    def __init__(self, seed: Any = None, *, device: Device | str | None = None) -> None:
        self._stream = Stream(seed, "default_rng")
        self._device = None if device is None else resolve_device(device)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(Philox4x32-10)"

    def __getattr__(self, name: str) -> Callable[..., Array]:
        """NumPy's other distributions. NumPy draws them on the host, seeded by one draw of this stream."""
        if name not in _ON_HOST:
            raise AttributeError(f"gputensor's {type(self).__name__} has no attribute {name!r}")

        def draw(*arguments: Any, **options: Any) -> Array:
            if "out" in options:
                raise TypeError(f"{name}: takes no out; assign its result")
            given = (*arguments, *options.values())
            device = self._device_for(name, *given)
            # The seed is read from the device, so that no recording can take the result for a constant.
            host = np.random.default_rng(self._stream.bits(device, (2,)).numpy())
            values = np.asarray(
                getattr(host, name)(
                    *map(read_back, arguments), **{k: read_back(v) for k, v in options.items()}
                )
            )
            is_default = values.dtype == dtypes.float64 and "dtype" not in options
            return creation.as_array(values, device, name, float_for(device, given) if is_default else None)

        return draw

    def random(self, size: Size = None, dtype: Any = None) -> Array:
        """Floats from 0 up to, and never reaching, 1. They have the same bits on every device."""
        device, shape, dtype, _ = self._arguments("random", size, dtype)
        return self._stream.floats(device, "uniform", shape, dtype)

    def standard_normal(self, size: Size = None, dtype: Any = None) -> Array:
        """Normal floats of mean 0 and variance 1."""
        device, shape, dtype, _ = self._arguments("standard_normal", size, dtype)
        return self._stream.floats(device, "normal", shape, dtype)

    def standard_exponential(self, size: Size = None, dtype: Any = None) -> Array:
        """Exponential floats of mean 1."""
        device, shape, dtype, _ = self._arguments("standard_exponential", size, dtype)
        return self._stream.floats(device, "exponential", shape, dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None, *, dtype: Any = None) -> Array:
        """Floats from `low` up to, and never reaching, `high`."""
        op = "uniform"
        device, shape, dtype, (low, high) = self._arguments(op, size, dtype, low=low, high=high)
        largest = float(np.finfo(dtype).max)
        are_finite = (low >= -largest) & (high <= largest) & (high / 2 - low / 2 <= largest / 2)
        rule = f"low <= high, with both and their distance finite in {dtype}"
        verdict = require_all((low <= high) & are_finite, op, rule, low=low, high=high)
        low, high = as_operand(low, device, dtype), as_operand(high, device, dtype)
        values = self._stream.floats(device, "uniform", shape, dtype) * (high - low) + low
        # Rounding gives each end half a share of the values, so together they make a whole one.
        return given_verdict(verdict, mapping.apply(mapping.WHERE, values < high, values, low))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, dtype: Any = None) -> Array:
        """Normal floats of mean `loc` and standard deviation `scale`."""
        op = "normal"
        device, shape, dtype, (loc, scale) = self._arguments(op, size, dtype, loc=loc, scale=scale)
        verdict = require_all(scale >= 0, op, "scale >= 0", scale=scale)
        values = self._stream.floats(device, "normal", shape, dtype)
        return given_verdict(
            verdict, values * as_operand(scale, device, dtype) + as_operand(loc, device, dtype)
        )

    def exponential(self, scale: Any = 1.0, size: Size = None, *, dtype: Any = None) -> Array:
        """Exponential floats of mean `scale`."""
        op = "exponential"
        device, shape, dtype, (scale,) = self._arguments(op, size, dtype, scale=scale)
        verdict = require_all(scale >= 0, op, "scale >= 0", scale=scale)
        values = self._stream.floats(device, "exponential", shape, dtype)
        return given_verdict(verdict, values * as_operand(scale, device, dtype))

    def integers(
        self, low: Any, high: Any = None, size: Size = None, dtype: Any = None, endpoint: bool = False
    ) -> Array:
        """Integers from `low` to before `high`, or with `endpoint` to `high`, all exactly as likely.

        With one bound they start from 0. They are the same on every device, and int64 by default.

        >>> gt.random.default_rng(1).integers(1, 7, 8).tolist()
        [6, 5, 6, 4, 4, 6, 1, 1]
        """
        op = "integers"
        low, high = (0, low) if high is None else (low, high)
        low, high = as_whole_parameter(low, "low", op), as_whole_parameter(high, "high", op)
        device, shape = self._device_for(op, low, high), shape_for(op, size, low, high)
        dtype = dtypes.as_dtype(int if dtype is None else dtype, op)
        least, most, rule = integer_limits(dtype, bool(endpoint))
        is_valid = (low <= high if endpoint else low < high) & (low >= least) & (high <= most)
        verdict = require_all(is_valid, op, rule, low=low, high=high) if prod(shape) else None
        lowest = as_operand(low, device, dtypes.uint64)
        highest = as_operand(high, device, dtypes.uint64) - (0 if endpoint else 1)
        return given_verdict(verdict, self._stream.integers(device, lowest, highest, shape, dtype))

    def permutation(self, x: Any, axis: int = 0) -> Array:
        """A copy of `x` with its slices along `axis` in random order. An integer stands for its `arange`."""
        if is_text(x):
            return _taken_on_host(x, self.permutation(np.shape(x)[axis]), axis)
        device = self._device_for("permutation", x)
        population, count, axis = as_population(x, axis, device, "permutation")
        order = self._order(device, count)
        return order if population is None else indexed.gather(population, order, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the slices along `axis` of an array, ours or NumPy's, or a list's items, in random order."""
        op = "shuffle"
        if isinstance(x, Array | np.ndarray):
            axis = as_axis(axis, x.ndim, op)
            order = self._order(self._device_for(op, x), x.shape[axis])
            if isinstance(x, Array):
                writing.assign(x, indexed.gather(x, order, axis), op)
            else:
                x[...] = x.take(order.numpy(), axis)
        elif isinstance(x, MutableSequence):
            as_axis(axis, 1, op)
            items = list(x)
            for place, source in enumerate(self._order(self._device_for(op), len(x)).tolist()):
                x[place] = items[source]
        else:
            raise TypeError(
                f"{op}: changes an array or a list in place, got {type(x).__name__}; use permutation"
            )

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample of the slices of `a` along `axis`, with the probabilities `p`.

        An integer stands for its `arange`. A sample is in the order drawn, whatever `shuffle` says.

        >>> gt.random.default_rng(1).choice([10, 20, 30], 4, p=[0, 1, 0]).tolist()
        [20, 20, 20, 20]
        """
        if is_text(a):
            return _taken_on_host(a, self.choice(np.shape(a)[axis], size, replace, p), axis)
        op = "choice"
        device, shape = self._device_for(op, a, p), shape_for(op, size)
        population, count, axis = as_population(a, axis, device, op)
        wanted = prod(shape)
        if wanted > count and not (replace and count):
            manner = " with replace=False" if count else ""
            raise ValueError(f"{op}: cannot take {wanted} from a population of {count}{manner}")
        p, verdict = (None, None) if p is None else as_probabilities(p, count, 0 if replace else wanted)
        if not wanted or (replace and p is None):
            picks = self._stream.integers(device, 0, count - 1, shape, dtypes.int64)
        elif replace:
            ends = cumulative.cumulative_sum(as_operand(p / _PROBABILITY_UNIT, device, dtypes.uint64))
            spots = self._stream.integers(device, 0, ends[-1] - 1, shape, dtypes.uint64)
            picks = searching.search(ends[:-1], spots, "right")
        else:
            picks = self._distinct(device, count, wanted) if p is None else self._race(device, p)[:wanted]
            picks = copy_of(manipulation.reshape(picks, shape))
        return given_verdict(
            verdict, picks if population is None else indexed.gather(population, picks, axis)
        )

    def _order(self, device: Device, count: int) -> Array:
        keys = self._stream.bits(device, (count,))
        if count <= device.most_elements(storage_of(keys.dtype)):
            return sorting.argsort(keys)
        # The same order, from one word of the keys at a time.
        order = sorting.argsort(copy_of(keys, dtypes.uint32))
        return indexed.gather(
            order, sorting.argsort(indexed.gather(copy_of(keys >> 32, dtypes.uint32), order))
        )

    def _distinct(self, device: Device, count: int, wanted: int) -> Array:
        """`wanted` different integers below `count`."""
        if count < _SPARSE * wanted:
            return self._order(device, count)[:wanted]
        # A draw is a repeat with a chance below 1/16, so these fall short with a chance below 2**-190.
        draws = self._stream.integers(device, 0, count - 1, (2 * wanted + 64,), dtypes.int64)
        ascending, sources = sorting.sorted_along(draws, 0, False, "both", "choice")
        is_repeat = filled(device, draws.shape, False, dtypes.bool_)
        indexed.scatter(is_repeat, sources[1:], ascending[1:] == ascending[:-1], is_unique=True)
        return indexed.gather(draws, sorting.argsort(is_repeat)[:wanted])

    def _race(self, device: Device, p: Parameter) -> Array:
        """Exponential clocks with the rates `p` ring in the order of draws without replacement."""
        with np.errstate(divide="ignore"):
            log_rates = transcendental.log(p) if isinstance(p, Array) else np.log(p)
        times = self._stream.floats(device, "exponential", p.shape, dtypes.float32)
        return sorting.argsort(transcendental.log(times) - as_operand(log_rates, device, dtypes.float32))

    def _device_for(self, op: str, *parameters: Any) -> Device:
        found = device_of(op, *parameters)
        if found and self._device and found is not self._device:
            raise ValueError(
                f"{op}: the generator is on {self._device} and an array on {found}; move it with to_device"
            )
        return resolve_device(found or self._device)

    def _arguments(
        self, op: str, size: Size, dtype: Any, **given: Any
    ) -> tuple[Device, Shape, DType, list[Parameter]]:
        """The device, shape, dtype and parameters of a draw."""
        parameters = [as_parameter(value, name, op) for name, value in given.items()] if given else []
        device = self._device_for(op, *parameters)
        if dtype is None:
            dtype = float_for(device, given.values())
        elif (dtype := as_device_dtype(dtype, device, op)) not in (dtypes.float32, dtypes.float64):
            raise TypeError(
                f"{op}: dtype must be float32 or float64, got {dtype}; convert the result with astype"
            )
        for position, x in enumerate(parameters):
            # The checks must not overflow in a parameter's own dtype.
            is_on_host = isinstance(x, np.ndarray)
            parameters[position] = x.astype(dtypes.float64) if is_on_host else as_operand(x, device, dtype)
        return device, shape_for(op, size, *parameters), dtype, parameters


def _taken_on_host(population: Any, picks: Array, axis: int) -> Array:
    return np.take(population, picks.numpy(), axis)  # type: ignore[return-value]


class RandomState(Generator):
    """A generator that also has the methods of NumPy's older one."""

    random_sample = Generator.random

    def seed(self, seed: Any = None) -> None:
        """Start again, as a new generator with this seed would."""
        self._stream.restart(seed, "seed")

    def rand(self, *shape: int) -> Array:
        """`random`, with the sizes as arguments."""
        return self.random(shape)

    def randn(self, *shape: int) -> Array:
        """`standard_normal`, with the sizes as arguments."""
        return self.standard_normal(shape)

    def randint(self, low: Any, high: Any = None, size: Size = None, dtype: Any = None) -> Array:
        """`integers`: from `low` to before `high`."""
        return self.integers(low, high, size, dtype)


def default_rng(seed: Any = None, *, device: Device | str | None = None) -> Generator:
    """A generator for `seed`, or without one for a key from the operating system. A generator is passed on.

    >>> rng = gt.random.default_rng(7)
    >>> x, y = rng.random(10**6), rng.random(10**6)
    >>> round(4 * float(gt.mean(x * x + y * y < 1)), 2)
    3.14
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and resolve_device(device) is not seed._device_for("default_rng"):
        raise ValueError(f"default_rng: the generator is not on {device}; make another from a seed")
    return seed


_shared = RandomState()
choice = _shared.choice
exponential = _shared.exponential
normal = _shared.normal
permutation = _shared.permutation
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = random_sample = _shared.random
seed = _shared.seed
shuffle = _shared.shuffle
standard_exponential = _shared.standard_exponential
standard_normal = _shared.standard_normal
uniform = _shared.uniform


def __getattr__(name: str) -> Any:
    if name == "SeedSequence":
        return np.random.SeedSequence
    if name not in _ON_HOST:
        raise AttributeError(f"module 'gputensor.random' has no attribute {name!r}")
    return getattr(_shared, name)
