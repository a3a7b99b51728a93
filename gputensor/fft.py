"""Fourier transforms of any length, along any axes.

The functions take the arguments of the Array API standard, and those of `numpy.fft` by position.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import inf, isfinite, prod
from typing import Any, get_args

from ._api import creation, elementwise, mapping, repeating
from ._api.arguments import as_axes, as_axis, as_device_dtype, as_int, as_ints
from ._api.long_transforms import transform_in_blocks
from ._api.recording import copy_of, filled, positions, record, with_view
from ._array import Array
from ._core import dtypes
from ._core.storage import storage_of
from ._core.view import MEMO_SIZE, Shape, View, dense, reshaped
from ._engine.device import Device
from ._engine.selection import resolve_device
from ._graph.fft import Fourier, Kind, Norm

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft",
    "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

#: Any buffer has room for such a line, so the device is not asked.
_SHORT_LINE = 4096
_Ints = Sequence[int] | None
_OPPOSITE_NORMS: dict[Norm, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The discrete Fourier transform along `axis`, which is first cut or padded with zeros to length `n`.

    >>> gt.fft.fft(gt.asarray([1.0, 2.0, 3.0, 4.0])).tolist()
    [(10+0j), (-2+2j), (-2+0j), (-2-2j)]
    """
    return _transform(x, "fft", [n], [axis], norm, "fft")


def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The inverse of `fft`. `norm` names the direction that divides by `n`; "ortho" shares that out."""
    return _transform(x, "ifft", [n], [axis], norm, "ifft")


def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The first `n // 2 + 1` points of the transform of a real signal. The others are their conjugates."""
    return _transform(x, "rfft", [n], [axis], norm, "rfft")


def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The real signal of length `n` whose `rfft` is `x`. Without `n`, the length is even.

    >>> gt.fft.irfft(gt.asarray([10, -2 + 2j, -2])).tolist()
    [1.0, 2.0, 3.0, 4.0]
    """
    return _transform(x, "irfft", [n], [axis], norm, "irfft")


def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The real transform of a signal of length `n` that has Hermitian symmetry, from its first half."""
    conjugate = elementwise.conj(_as_floating(x, "hfft"))
    return _transform(conjugate, "irfft", [n], [axis], _OPPOSITE_NORMS[_as_norm(norm, "hfft")], "hfft")


def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm | None = "backward") -> Array:
    """The inverse of `hfft`: the first `n // 2 + 1` points of the `ifft` of a real signal."""
    opposite = _OPPOSITE_NORMS[_as_norm(norm, "ihfft")]
    return elementwise.conj(_transform(x, "rfft", [n], [axis], opposite, "ihfft"))


def fftn(x: Array, /, s: _Ints = None, axes: _Ints = None, norm: Norm | None = "backward") -> Array:
    """`fft` along each of `axes`, by default all, at the lengths `s`. A length of -1 is the axis's own."""
    return _transform_axes(x, "fft", s, axes, norm, "fftn")


def ifftn(x: Array, /, s: _Ints = None, axes: _Ints = None, norm: Norm | None = "backward") -> Array:
    """The inverse of `fftn`."""
    return _transform_axes(x, "ifft", s, axes, norm, "ifftn")


def rfftn(x: Array, /, s: _Ints = None, axes: _Ints = None, norm: Norm | None = "backward") -> Array:
    """`rfft` along the last of `axes`, and `fft` along the others.

    >>> gt.fft.rfftn(gt.ones((4, 6, 10))).shape
    (4, 6, 6)
    """
    return _transform_axes(x, "rfft", s, axes, norm, "rfftn")


def irfftn(x: Array, /, s: _Ints = None, axes: _Ints = None, norm: Norm | None = "backward") -> Array:
    """The inverse of `rfftn`. `s` is the shape of the real result along `axes`."""
    return _transform_axes(x, "irfft", s, axes, norm, "irfftn")


def fft2(x: Array, /, s: _Ints = None, axes: _Ints = (-2, -1), norm: Norm | None = "backward") -> Array:
    """`fftn` of an image, or of each in a stack."""
    return _transform_axes(x, "fft", s, axes, norm, "fft2")


def ifft2(x: Array, /, s: _Ints = None, axes: _Ints = (-2, -1), norm: Norm | None = "backward") -> Array:
    """The inverse of `fft2`."""
    return _transform_axes(x, "ifft", s, axes, norm, "ifft2")


def rfft2(x: Array, /, s: _Ints = None, axes: _Ints = (-2, -1), norm: Norm | None = "backward") -> Array:
    """`rfftn` of a real image, or of each in a stack."""
    return _transform_axes(x, "rfft", s, axes, norm, "rfft2")


def irfft2(x: Array, /, s: _Ints = None, axes: _Ints = (-2, -1), norm: Norm | None = "backward") -> Array:
    """The inverse of `rfft2`."""
    return _transform_axes(x, "irfft", s, axes, norm, "irfft2")


def fftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: Device | str | None = None) -> Array:
    """The frequency of each point of an `fft` of `n` samples that are `d` apart.

    >>> gt.fft.fftfreq(4, 0.5).tolist()
    [0.0, 0.5, -1.0, -0.5]
    """
    return _frequencies(n, d, False, dtype, device, "fftfreq")


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: Device | str | None = None) -> Array:
    """The frequency of each point of an `rfft` of `n` samples that are `d` apart."""
    return _frequencies(n, d, True, dtype, device, "rfftfreq")


def fftshift(x: Array, /, axes: int | _Ints = None) -> Array:
    """Move the zero frequency to the middle of each of `axes`, by default all.

    >>> gt.fft.fftshift(gt.asarray([0, 1, 2, -2, -1])).tolist()
    [-2, -1, 0, 1, 2]
    """
    return _shifted(x, axes, 1, "fftshift")


def ifftshift(x: Array, /, axes: int | _Ints = None) -> Array:
    """The inverse of `fftshift`. They differ at odd lengths."""
    return _shifted(x, axes, -1, "ifftshift")


def _as_norm(norm: Norm | None, op: str) -> Norm:
    if norm is not None and norm not in get_args(Norm):
        raise ValueError(f'{op}: norm must be "backward", "ortho" or "forward", got {norm!r}')
    return norm or "backward"


def _as_floating(x: Any, op: str) -> Array:
    """`x` in single or double precision, as it would be promoted beside a complex number."""
    array = creation.as_array(x, None, op)
    if array.dtype.kind in "fc" and array.dtype != dtypes.float16:
        return array
    dtype = mapping.to_real(dtypes.promote(array.dtype, complex, has_float64=array._device.has_float64))
    return copy_of(mapping.to_float(array, dtype, op), dtype)


def _transform_axes(x: Any, kind: Kind, s: _Ints, axes: _Ints, norm: Norm | None, op: str) -> Array:
    x = creation.as_array(x, None, op)
    sizes = None if s is None else as_ints(s, "s", op)
    if axes is None:
        axes = range(x.ndim) if sizes is None else range(-len(sizes), 0)
    axes = [as_axis(axis, x.ndim, op) for axis in as_ints(axes, "axes", op)]
    if sizes is None:
        return _transform(x, kind, [None] * len(axes), axes, norm, op)
    if len(sizes) != len(axes):
        raise ValueError(f"{op}: s takes one length for each of the axes {tuple(axes)}, got {sizes}")
    return _transform(
        x, kind, [x.shape[axis] if n == -1 else n for n, axis in zip(sizes, axes)], axes, norm, op
    )


def _transform(
    x: Any, kind: Kind, lengths: Sequence[int | None], axes: Sequence[int], norm: Norm | None, op: str
) -> Array:
    """`kind` along the last of the axes, and the complex transform of its direction along the others."""
    array, norm = _as_floating(x, op), _as_norm(norm, op)
    if kind == "rfft" and array.dtype.kind == "c":
        raise TypeError(
            f"{op}: takes a real array, got {array.dtype}; take its real part, or use fft or fftn"
        )
    if not axes:
        if kind in ("rfft", "irfft"):
            raise ValueError(f"{op}: takes at least one axis, got none of an array of shape {array.shape}")
        return copy_of(array, mapping.to_complex(array.dtype))
    kinds: list[Kind] = ["ifft" if kind in ("ifft", "irfft") else "fft"] * (len(axes) - 1)
    steps = []
    for step_kind, n, axis in zip([*kinds, kind], lengths, axes):
        axis = as_axis(axis, array.ndim, op)
        given = array.shape[axis]
        length = as_int(n, "n", op) if n is not None else 2 * (given - 1) if step_kind == "irfft" else given
        if length < 1:
            raise ValueError(
                f"{op}: a transform has at least 1 point, got a length of {length} for axis {axis} of shape "
                f"{array.shape}; pass a positive length"
            )
        steps.append((step_kind, length, axis))
    for step_kind, length, axis in steps if kind == "irfft" else reversed(steps):
        array = _along(array, step_kind, length, axis, norm)
    return array


def _along(x: Array, kind: Kind, length: int, axis: int, norm: Norm) -> Array:
    dtype = mapping.to_complex(x.dtype)
    if kind == "irfft":
        x, dtype = x if x.dtype == dtype else copy_of(x, dtype), mapping.to_real(dtype)
    kept = length // 2 + 1 if kind == "rfft" else length
    read, lines, result = _views(x._view, axis, length // 2 + 1 if kind == "irfft" else length, kept)
    if not x.size:
        return filled(x._device, result.shape, 0, dtype)
    device, storage = x._device, storage_of(dtype)
    device.require_room(result.size, storage)
    source = with_view(x, read)
    source = source if reshaped(read, lines) else copy_of(source)
    op = Fourier((lines[0], kept, lines[2]), storage, kind, length, norm)
    is_long = length > _SHORT_LINE and not device.transforms_at_once(op)
    transform = transform_in_blocks if is_long else record
    return with_view(transform(op, with_view(source, source._view.split(lines))), result)


@lru_cache(MEMO_SIZE)
def _views(view: View, axis: int, needed: int, kept: int) -> tuple[View, Shape, View]:
    """What is read, with its axes in memory order; that as `(outer, given, inner)`; and the result's view.

    As in NumPy the result keeps the operand's order, so a transposed array costs nothing more.
    """
    order = list(range(len(view.shape)))
    if not view.is_contiguous:
        order.sort(key=lambda number: -(abs(view.strides[number]) or inf))
    read, place = view.narrow(axis, 0, min(needed, view.shape[axis])).permute(order), order.index(axis)
    before, after = read.shape[:place], read.shape[place + 1 :]
    result = dense((*before, kept, *after)).permute([order.index(number) for number in range(len(order))])
    return read, (prod(before), read.shape[place], prod(after)), result


def _frequencies(n: int, d: Any, is_half: bool, dtype: Any, device: Device | str | None, op: str) -> Array:
    target, n = resolve_device(device), as_int(n, "n", op)
    wanted = as_device_dtype(float if dtype is None else dtype, target, op)
    if wanted.kind != "f":
        raise TypeError(f"{op}: dtype must be real floating, got {wanted}")
    if isinstance(d, complex) or getattr(d, "ndim", 0) != 0 or not hasattr(d, "__float__"):
        raise TypeError(f"{op}: d takes a real number, got {d!r}")
    duration = n * float(d)
    if n < 1 or not duration or not isfinite(duration):
        raise ValueError(f"{op}: n must be at least 1, and d finite and not 0, got n={n} and d={d}")
    cycles = positions(target, (n // 2 + 1 if is_half else n,), dtypes.int32)
    if not is_half:
        cycles = mapping.apply(mapping.WHERE, cycles < (n + 1) // 2, cycles, cycles + -n)
    return copy_of(copy_of(cycles, dtypes.accumulator(wanted)) / duration, wanted)


def _shifted(x: Any, axes: int | _Ints, direction: int, op: str) -> Array:
    array = creation.as_array(x, None, op)
    numbers = as_axes(axes, array.ndim, op)
    return repeating.roll(array, [direction * (array.shape[axis] // 2) for axis in numbers], numbers)
