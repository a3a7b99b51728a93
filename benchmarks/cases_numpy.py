"""NumPy's everyday names beyond the standard. PyTorch takes part where its spelling is given."""

import numpy as np
from case import FLOATS, INTEGERS, NUMBERS, Case, values

_SINGLE = ("float32",)
_WORDS = ("float32", "int64")


def _with_gaps(rng, n, dtype):
    x = values(rng, (n, n), dtype, floats=(0.999, 1.001))
    x.flat[::7] = np.nan
    return x


INPUTS = {
    "gappy": _with_gaps,
    "knots": lambda rng, n, dtype: np.linspace(-2, 2, 257, dtype=dtype),
    "taps": lambda rng, n, dtype: values(rng, 9, dtype),
    "codes": lambda rng, n, dtype: values(rng, n * n, dtype, integers=(0, 250)),
}


def _case(name, call, dtypes=NUMBERS, torch=None, **options):
    """`torch` is PyTorch's spelling, or True if it is NumPy's."""
    return Case(name, call, dtypes, {} if torch is True else {"torch": torch}, **options)


def _each(names, form, dtypes=NUMBERS, in_torch="", **options):
    """A case for each name, from `form(name)`. PyTorch spells those of `in_torch` as NumPy does."""
    shared = [_case(name, form(name), dtypes, True, **options) for name in in_torch.split()]
    return shared + [_case(name, form(name), dtypes, **options) for name in names.split()]


def _of_x(name):
    return lambda xp, x: getattr(xp, name)(x)


def _of_x_and_y(name):
    return lambda xp, x, y: getattr(xp, name)(x, y)


def _of_list(name):
    return lambda xp, x, y: getattr(xp, name)([x, y])


def _of_rows(name):
    return lambda xp, x: getattr(xp, name)(x, axis=1)


def _of_gappy_rows(name):
    return lambda xp, gappy: getattr(xp, name)(gappy, axis=1)


def _window(name):
    return lambda xp, n: getattr(xp, name)(16 * n)


def _of_side(name):
    return lambda xp, n: getattr(xp, name)(n)


def _halved(name):
    return lambda xp, n, flat: getattr(xp, name)(flat.reshape(n // 2, n // 2, 4), 2)


def _written(xp, x, name, *arguments, **options):
    target = xp.zeros_like(x)
    getattr(xp, name)(target, *arguments, **options)
    return target


_ELEMENTWISE = [
    *_each(
        "cbrt degrees radians fabs modf rint", _of_x, FLOATS, "deg2rad rad2deg exp2 sinc isposinf isneginf"
    ),
    *_each("", _of_x_and_y, FLOATS, "fmax fmin heaviside isclose"),
    *_each("", _of_x, ("complex64",), "angle"),
    _case("fmod", lambda xp, x, positive: xp.fmod(x, positive), torch=True),
    _case("divmod", lambda xp, x, positive: xp.divmod(x, positive)),
    _case("nan_to_num", lambda xp, gappy: xp.nan_to_num(gappy), FLOATS, True),
    _case("select", lambda xp, mask, x, y: xp.select([mask, x > 0], [x, y])),
    _case("polyval", lambda xp, taps, x: xp.polyval(taps, x), _SINGLE),
    Case("roots", lambda xp, taps: xp.sort(abs(xp.roots(taps))), _SINGLE, {"torch": None, "cupy": None}),
    _case("interp", lambda xp, x, knots: xp.interp(x, knots, knots), _SINGLE),
    _case("digitize", lambda xp, x, knots: xp.digitize(x, knots), _SINGLE),
]
_STATISTICS = [
    *_each("median ptp", _of_rows),
    *_each("nanmin nanmax nanargmin nanargmax nanmedian", _of_gappy_rows, _SINGLE),
    *_each("nanprod nancumsum nancumprod nanstd nanvar", _of_gappy_rows, _SINGLE, "nansum nanmean"),
    *_each("cumsum", _of_rows),
    *_each("", _of_x, _SINGLE, "cov corrcoef trapezoid"),
    *_each("gradient unwrap", _of_x, _SINGLE),
    _case("cumprod", lambda xp, factors: xp.cumprod(factors, 1), torch=True),
    _case("average", lambda xp, x, positive: xp.average(x, 1, positive), _SINGLE),
    _case("quantile", lambda xp, x: xp.quantile(x, 0.3, 1), _SINGLE, True),
    _case("percentile", lambda xp, x: xp.percentile(x, 30, 1), _SINGLE),
    _case("nanquantile", lambda xp, gappy: xp.nanquantile(gappy, 0.3, 1), _SINGLE, True),
    _case(
        "nanpercentile",
        lambda xp, gappy: xp.nanpercentile(gappy, 30, 1),
        _SINGLE,
        lambda xp, gappy: xp.nanquantile(gappy, 0.3, 1),
    ),
    _case("allclose", lambda xp, x: xp.asarray(xp.allclose(x, x)), _SINGLE, True),
    _case("array_equal", lambda xp, x: xp.asarray(xp.array_equal(x, x))),
    _case("bincount", lambda xp, codes: xp.bincount(codes), INTEGERS, True),
    _case("histogram", lambda xp, x: xp.histogram(x, 64, (-2, 2)), _SINGLE),
    _case("histogram2d", lambda xp, x, y: xp.histogram2d(x.ravel(), y.ravel(), 16, [(-2, 2)] * 2), _SINGLE),
]
_PRODUCTS = [
    _case("dot", lambda xp, flat: xp.dot(flat, flat), _WORDS, True, tolerance=1e-3),
    _case("vdot", lambda xp, flat: xp.vdot(flat, flat), _WORDS, True, tolerance=1e-3),
    _case("inner", lambda xp, x, row: xp.inner(x, row), _WORDS, True),
    _case("outer", lambda xp, row: xp.outer(row, row), torch=True),
    _case("kron", lambda xp, n, x, y: xp.kron(x[: n // 4, : n // 4], y[:4, :4]), torch=True),
    _case("einsum", lambda xp, x, y: xp.einsum("ij,ij->i", x, y), _WORDS, True),
    _case("cross", lambda xp, flat: xp.cross(flat.reshape(-1, 4)[:, :3], flat.reshape(-1, 4)[:, 1:]), _WORDS),
    _case("trace", lambda xp, x: xp.trace(x), torch=True),
    _case("convolve", lambda xp, flat, taps: xp.convolve(flat, taps, "same"), _SINGLE),
    _case("correlate", lambda xp, flat, taps: xp.correlate(flat, taps), _SINGLE),
    _case("vander", lambda xp, flat: xp.vander(flat[::4], 4), _SINGLE, True),
]
_CREATION = [
    # A window spans a frame, not a signal. CuPy's are float64, and gputensor's float32.
    *_each("bartlett blackman hamming hanning", _window, _SINGLE),
    *_each("identity tri", lambda name: lambda xp, n, dtype: getattr(xp, name)(n, dtype=dtype)),
    *_each("tril_indices triu_indices diag_indices", _of_side, ("int64",)),
    _case("kaiser", lambda xp, n: xp.kaiser(16 * n, 5), _SINGLE),
    _case("logspace", lambda xp, n, dtype: xp.logspace(0, 2, n * n, dtype=dtype), _SINGLE),
    _case("geomspace", lambda xp, n, dtype: xp.geomspace(1, 100, n * n, dtype=dtype), _SINGLE),
    _case("indices", lambda xp, n: xp.indices((n, n)), ("int64",)),
    _case(
        "fromfunction", lambda xp, n, dtype: xp.fromfunction(lambda i, j: i + j, (n, n), dtype=dtype), _WORDS
    ),
    _case("diag", lambda xp, row: xp.diag(row), torch=True),
    *_each("array copy", _of_x),
]
_MOVEMENT = [
    *_each("rot90 ascontiguousarray transpose", _of_x, in_torch="fliplr flipud ravel diagonal", is_view=True),
    *_each("split array_split", _halved, in_torch="hsplit vsplit dsplit", is_view=True),
    *_each("block", _of_list, in_torch="hstack vstack dstack column_stack"),
    _case("append", lambda xp, x, y: xp.append(x, y, 1)),
    _case("insert", lambda xp, x: xp.insert(x, 3, 7, 1)),
    _case("delete", lambda xp, x: xp.delete(x, 3, 1)),
    _case("resize", lambda xp, n, x: xp.resize(x, (n + 1, n + 1))),
    _case("pad", lambda xp, x: xp.pad(x, 2), torch=lambda xp, x: xp.nn.functional.pad(x, [2] * 4)),
    _case("pad reflect", lambda xp, x: xp.pad(x, 2, "reflect")),
    Case(
        "sliding_window_view",
        lambda xp, flat: xp.sliding_window_view(flat, 3),
        peers={"torch": lambda flat: flat.unfold(0, 3, 1), "cupy": None, "numpy": None},
        is_view=True,
    ),
    _case("copyto", lambda xp, x, mask: _written(xp, x, "copyto", x, where=mask)),
    _case("putmask", lambda xp, x, mask: _written(xp, x, "putmask", mask, x)),
    _case("put", lambda xp, flat, places: _written(xp, flat, "put", places, flat)),
    _case("fill_diagonal", lambda xp, x: _written(xp, x, "fill_diagonal", 7)),
]
_SEARCHING = [
    *_each("flatnonzero", _of_x, in_torch="argwhere"),
    _case("compress", lambda xp, x, counts: xp.compress(counts > 0, x, 1)),
    _case("extract", lambda xp, mask, x: xp.extract(mask, x)),
    _case("unique", lambda xp, labels: xp.unique(labels), torch=True),
    *_each(
        "intersect1d setdiff1d union1d",
        lambda name: lambda xp, labels, wanted: getattr(xp, name)(labels, wanted),
    ),
    # The order on each side of a partition is open, so only the pivot is compared.
    _case("partition", lambda xp, flat: xp.partition(flat, 99)[99:100]),
    _case("argpartition", lambda xp, flat: flat[xp.argpartition(flat, 99)[99:100]]),
    _case("lexsort", lambda xp, flat: xp.lexsort(flat.reshape(2, -1))),
    _case("unravel_index", lambda xp, n, places: xp.unravel_index(places, (n, n)), ("int64",), True),
    _case(
        "ravel_multi_index",
        lambda xp, n, columns: xp.ravel_multi_index((columns, columns), (n, n)),
        ("int64",),
    ),
]
CASES = [*_ELEMENTWISE, *_STATISTICS, *_PRODUCTS, *_CREATION, *_MOVEMENT, *_SEARCHING]
