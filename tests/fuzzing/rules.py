"""How near to NumPy's a result has to be, and for which operands that is promised."""

from dataclasses import dataclass

import numpy as np

#: How often the operands are nudged before an error counts as more than rounding explains.
_NUDGES = 24


@dataclass(frozen=True)
class Rule:
    """Integer and boolean results are exact under every rule."""

    #: The error allowed, in epsilons of the exact result. With 0 it must be NumPy's result.
    epsilons: float = 0
    #: Whether -0 differs from +0.
    signs: bool = False
    #: Whether values are only moved, so that subnormals survive.
    moves: bool = False
    #: Whether the order of operations is free. `epsilons` then also multiplies the change in the exact
    #: result when the operands move by an epsilon, so the bound is wide only where the problem is ill-posed.
    reorders: bool = False
    #: Whether the error goes with the largest element, rather than with each.
    normwise: bool = False


MOVED = Rule(signs=True, moves=True)
ROUNDED = Rule(signs=True)
EQUAL = Rule()
ULPS = Rule(4)
SUMMED = Rule(4, reorders=True)
#: Products add their terms one after another, so their error grows with the root of the depth.
SERIAL = Rule(32, reorders=True)
NORMWISE = Rule(8, reorders=True, normwise=True)
#: The bound that docs/linalg.md gives for what rests on eigenvalues or singular values.
SPECTRAL = Rule(32, reorders=True, normwise=True)


def _parts(x):
    return np.stack([x.real, x.imag]) if x.dtype.kind == "c" else np.asarray(x)


def is_subnormal(x):
    """Some devices flush these. float16's are normal in its float32 arithmetic."""
    if x.dtype.kind not in "fc" or x.dtype == "float16":
        return np.zeros(x.shape, bool)
    tiny = (_parts(x) != 0) & (abs(_parts(x)) < np.finfo(x.dtype).smallest_normal)
    return tiny.any(0) if x.dtype.kind == "c" else tiny


def finite(x):
    return np.isfinite(x).all()


def moderate(x):
    """No order of a few sums and products overflows or underflows."""
    if x.dtype.kind not in "fc":
        return True
    sizes = abs(_parts(x)[np.isfinite(_parts(x)) & (_parts(x) != 0)].astype("float64"))
    return ((sizes > 2.0**-20) & (sizes < (64 if x.dtype == "float16" else 2.0**20))).all()


def tame(x):
    return finite(x) and moderate(x)


def multipliable(x):
    """Nor does any product of the elements."""
    if x.dtype.kind not in "fc":
        return True
    sizes = abs(x[np.isfinite(x) & (x != 0)].astype("complex128"))
    return abs(np.log2(sizes)).sum() < 100


def tame_if_complex(x):
    return x.dtype.kind != "c" or tame(x)


def tame_single(x):
    """NumPy has no float16 linalg, and some of its float16 transforms round early."""
    return tame(x) and x.dtype != "float16"


def filled(x):
    """NumPy's quantiles of nothing have shapes and dtypes of their own."""
    return x.size and tame(x)


def fits_float32(x):
    return tame(x) and (abs(x.astype("float64")) <= 2**24).all()


def summable(x):
    return moderate(x) and tame_if_complex(x)


def factors(x):
    return multipliable(x) and tame_if_complex(x)


def same(got, want, signs=True):
    """Elementwise. NaN equals NaN, whatever its bits."""
    if got.dtype.kind == "c":
        return same(got.real, want.real, signs) & same(got.imag, want.imag, signs)
    if got.dtype.kind != "f":
        return got == want
    is_same = (got == want) & ((np.signbit(got) == np.signbit(want)) | (not signs))
    return is_same | (np.isnan(got) & np.isnan(want))


def right_elements(rule, got, want, exact, epsilon):
    """Which elements of `got` pass.

    `want` is NumPy's result. `exact(nudge)` computes it in a wider dtype, from operands that are each
    off by up to `nudge` times their size.
    """
    want = want.astype(got.dtype)
    is_right = same(got, want, rule.signs)
    if not rule.moves:
        is_right |= is_subnormal(want) & same(got, _flushed(want), signs=False)
    if is_right.all() or not rule.epsilons or got.dtype.kind not in "fc":
        return is_right

    info, centre = np.finfo(got.dtype), exact(0)
    is_right |= same(got, centre.astype(got.dtype), signs=False)
    # An overflow is as far off as the largest number would be, unless the result is beyond that too.
    error = np.where(np.isinf(got), abs(np.nan_to_num(got) - centre), abs(got - centre))
    floor = info.smallest_subnormal if got.dtype == "float16" else info.smallest_normal
    spread = np.zeros(got.shape)
    for _ in range(_NUDGES if rule.reorders else 1):
        scale = np.nan_to_num(epsilon * abs(centre) + spread, nan=0, posinf=0)
        is_right |= error <= rule.epsilons * (scale.max() if rule.normwise else scale) + floor
        if is_right.all():
            break
        spread = np.fmax(spread, abs(exact(epsilon) - centre))
    return is_right


def _flushed(x):
    parts = [np.where(is_subnormal(part), 0, part) for part in (x.real, x.imag)]
    return parts[0] + 1j * parts[1] if x.dtype.kind == "c" else parts[0]


def expected_dtype(numpys, sources, has_float64):
    """gputensor's dtype where NumPy gives `numpys`, from the dtypes that a step reads or names."""
    is_wide = any(dtype.itemsize >= {"f": 8, "c": 16}.get(dtype.kind, 4) for dtype in sources)
    if numpys == "float16" and "float16" not in sources:
        return np.dtype("float32")
    if numpys in ("float64", "complex128") and not (is_wide and has_float64):
        if numpys.kind == "c":
            return np.dtype("complex64")
        is_half = "float16" in sources and np.result_type(*sources) == "float16"
        return np.dtype("float16" if is_half else "float32")
    return numpys
