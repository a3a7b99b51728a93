"""Fourier transforms and random numbers. At the large size each handles about 2**24 elements."""

from functools import cache

import numpy as np
from case import Case, values

_COMPLEX = ("complex64",)
_REAL = ("float32",)


def _half_spectra(rng, n, dtype):
    """Their first and last points are real. NumPy ignores any imaginary parts there, and cuFFT does not."""
    spectra = values(rng, (max(1, n * n // 513), 513), dtype)
    spectra.imag[:, [0, -1]] = 0
    return spectra


INPUTS = {
    "half_spectra": _half_spectra,
    "half_spectrum": lambda rng, n, dtype: np.fft.rfft2(values(rng, (n, n), "float32")).astype(dtype),
}


def _case(name, call, dtypes=_COMPLEX):
    return Case(f"fft.{name}", call, dtypes, has_own_target=True)


def _batch(name, length, dtypes=_COMPLEX):
    """The function on as many lines of this length as the input has, or on all of a shorter input."""

    def call(xp, flat):
        columns = min(length, len(flat))
        return getattr(xp.fft, name)(flat[: len(flat) // columns * columns].reshape(-1, columns))

    return _case(f"{name} {length}", call, dtypes)


def _whole(name, dtypes):
    return _case(name, lambda xp, x: getattr(xp.fft, name)(x), dtypes)


def _frequencies(name):
    return Case(
        f"fft.{name}",
        lambda xp, n, device: getattr(xp.fft, name)(n * n, device=device),
        _REAL,
        peers={"cupy": lambda xp, n: getattr(xp.fft, name)(n * n)},
        has_own_target=True,
    )


@cache
def _rng(xp):
    return xp.random.default_rng(0)


def _draw(name, call, in_torch, dtypes=_REAL, **peers):
    return Case(
        f"random.{name}", call, dtypes, {"torch": in_torch, **peers}, tolerance=None, has_own_target=True
    )


def _normal(name, times, dtypes):
    return _draw(
        name,
        lambda xp, n, dtype: _rng(xp).standard_normal(times * n * n, dtype),
        lambda xp, n, dtype, device: xp.randn(times * n * n, dtype=dtype, device=device),
        dtypes,
        cupy=lambda xp, n, dtype: xp.random.standard_normal(times * n * n, dtype),
    )


def _pi(name, times):
    def inside(x, y):
        return (x * x + y * y < 1).sum()

    return _draw(
        name,
        lambda xp, n, dtype: inside(*(_rng(xp).random(times * n * n, dtype) for _ in "xy")),
        lambda xp, n, device: inside(*(xp.rand(times * n * n, device=device) for _ in "xy")),
        cupy=lambda xp, n, dtype: inside(*(xp.random.random(times * n * n, dtype) for _ in "xy")),
    )


_FFT_CASES = [
    *(_batch("fft", 2**power) for power in (4, 6, 8, 10, 12, 13, 14, 16, 18, 20, 22, 24)),
    *(_batch("fft", length) for length in (100, 1000, 3000, 44100, 101, 1009, 10007)),
    _batch("ifft", 1024),
    *(_batch("rfft", length, _REAL) for length in (1024, 8192, 2**16, 2**20, 1000)),
    _case("irfft 1024", lambda xp, half_spectra: xp.fft.irfft(half_spectra)),
    _case("hfft 1024", lambda xp, half_spectra: xp.fft.hfft(half_spectra)),
    _case("irfft2", lambda xp, half_spectrum: xp.fft.irfft2(half_spectrum)),
    _case("irfftn", lambda xp, half_spectrum: xp.fft.irfftn(half_spectrum)),
    _case("fft columns", lambda xp, x: xp.fft.fft(x, axis=0)),
    _case("fft2 stack", lambda xp, flat, n: xp.fft.fft2(flat.reshape(16, n // 4, n // 4))),
    _batch("fft", 1024, ("complex128",)),
    *(_whole(name, _COMPLEX) for name in ("fft2", "ifft2", "fftn", "ifftn")),
    *(_whole(name, _REAL) for name in ("rfft2", "rfftn", "ihfft", "fftshift", "ifftshift")),
    *map(_frequencies, ("fftfreq", "rfftfreq")),
]

_RANDOM_CASES = [
    _draw(
        "random",
        lambda xp, n, dtype: _rng(xp).random(n * n, dtype),
        lambda xp, n, dtype, device: xp.rand(n * n, dtype=dtype, device=device),
        cupy=lambda xp, n, dtype: xp.random.random(n * n, dtype),
    ),
    _draw(
        "standard_exponential",
        lambda xp, n, dtype: _rng(xp).standard_exponential(n * n, dtype),
        lambda xp, n, dtype, device: xp.empty(n * n, dtype=dtype, device=device).exponential_(),
        cupy=lambda xp, n, dtype: xp.random.standard_exponential(n * n, dtype),
    ),
    _draw(
        "randint",
        lambda xp, n: xp.random.randint(-1000, 1000, n * n, "int64"),
        lambda xp, n, device: xp.randint(-1000, 1000, (n * n,), device=device),
        ("int64",),
    ),
    _draw(
        "permutation",
        lambda xp, n: xp.random.permutation(n * n),
        lambda xp, n, device: xp.randperm(n * n, device=device),
        ("int64",),
    ),
    # 2**24 draws are so short that they also time the host.
    _normal("standard_normal", 1, ("float32", "float64")),
    _normal("standard_normal 8 times as many", 8, _REAL),
    _pi("random pi", 1),
    _pi("random pi from 8 times as many", 8),
]

CASES = _FFT_CASES + _RANDOM_CASES
