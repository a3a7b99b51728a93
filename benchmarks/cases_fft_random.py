"""Fourier transforms and random numbers. At the large size each handles about 2**24 elements."""

from functools import cache

from case import Case

_COMPLEX = ("complex64",)
_REAL = ("float32",)


def _batch(name, length, dtypes=_COMPLEX, width=None):
    """The function on as many lines of `width` elements as the input has, if it has one."""

    def call(xp, flat):
        columns = min(width or length, len(flat))
        return getattr(xp.fft, name)(flat[: len(flat) // columns * columns].reshape(-1, columns))

    return Case(f"fft.{name} {length}", call, dtypes, has_own_target=True)


def _whole(name, dtypes):
    return Case(f"fft.{name}", lambda xp, x: getattr(xp.fft, name)(x), dtypes, has_own_target=True)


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


def _quarter_circle(x, y):
    return (x * x + y * y < 1).sum()


_FFT_CASES = [
    *(_batch("fft", 2**power) for power in (4, 6, 8, 10, 12, 13, 14, 16, 18, 20, 22, 24)),
    *(_batch("fft", length) for length in (100, 1000, 3000, 44100, 101, 1009, 10007)),
    _batch("ifft", 1024),
    *(_batch("rfft", length, _REAL) for length in (1024, 8192, 65536, 1000)),
    _batch("irfft", 1024, width=513),
    Case("fft.fft columns", lambda xp, x: xp.fft.fft(x, None, 0), _COMPLEX, has_own_target=True),
    Case(
        "fft.fft2 stack",
        lambda xp, flat, n: xp.fft.fft2(flat.reshape(16, n // 4, n // 4)),
        _COMPLEX,
        has_own_target=True,
    ),
    _batch("fft", 1024, ("complex128",)),
    *(_whole(name, _COMPLEX) for name in ("fft2", "ifft2", "fftn", "ifftn", "irfft2", "irfftn", "hfft")),
    *(_whole(name, _REAL) for name in ("rfft2", "rfftn", "ihfft", "fftshift", "ifftshift")),
    *map(_frequencies, ("fftfreq", "rfftfreq")),
]

_RANDOM_CASES = [
    _draw(
        "random",
        lambda xp, n, dtype: _rng(xp).random(n * n, dtype),
        lambda xp, n, dtype, device: xp.rand(n * n, dtype=dtype, device=device),
    ),
    _draw(
        "standard_normal",
        lambda xp, n, dtype: _rng(xp).standard_normal(n * n, dtype),
        lambda xp, n, dtype, device: xp.randn(n * n, dtype=dtype, device=device),
        ("float32", "float64"),
        cupy=lambda xp, n, dtype: xp.random.standard_normal(n * n, dtype),  # cuRAND, its faster generator
    ),
    _draw(
        "standard_normal 8 times as many",  # The case above is so short that it also times the host.
        lambda xp, n, dtype: _rng(xp).standard_normal(8 * n * n, dtype),
        lambda xp, n, dtype, device: xp.randn(8 * n * n, dtype=dtype, device=device),
        cupy=lambda xp, n, dtype: xp.random.standard_normal(8 * n * n, dtype),
    ),
    _draw(
        "standard_exponential",
        lambda xp, n, dtype: _rng(xp).standard_exponential(n * n, dtype),
        lambda xp, n, dtype, device: xp.empty(n * n, dtype=dtype, device=device).exponential_(),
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
    _draw(
        "random pi",
        lambda xp, n, dtype: _quarter_circle(*(_rng(xp).random(n * n, dtype) for _ in "xy")),
        lambda xp, n, device: _quarter_circle(*(xp.rand(n * n, device=device) for _ in "xy")),
    ),
]

CASES = _FFT_CASES + _RANDOM_CASES
