"""From ONNX's attributes to the axes of a windowed primitive, for both kinds of device."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from .._api.arguments import as_int_or_ints
from .._core.view import MEMO_SIZE, Shape, ceil_div
from .._graph.spatial import Axis, image_shape, split_image_shape

AutoPad: TypeAlias = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
Ints: TypeAlias = int | Shape | None

_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
#: Kernels keep coordinates in 32 bits, and multiply two numbers below a dilated stride.
_MAX_COORDINATE = 2**30
_MAX_DILATED_STRIDE = 2**16


def as_attribute(value: Any, name: str, op: str) -> Ints:
    if value is None or type(value) is int:
        return value
    try:
        return as_int_or_ints(value, name, op)
    except TypeError:
        hint = '; for padding by rule, use auto_pad="SAME_UPPER"' * (
            name == "pads" and isinstance(value, str)
        )
        raise TypeError(
            f"{op}: {name} takes integers, got {value!r}; give one or a flat sequence{hint}"
        ) from None


def as_word(value: Any, words: tuple[str, ...], name: str, op: str) -> Any:
    """One of `words`, which ONNX gives as bytes."""
    word = value.decode(errors="replace") if isinstance(value, bytes) else value
    if not isinstance(word, str) or word not in words:
        choices = " or ".join(f'"{choice}"' for choice in words)
        raise ValueError(f"{op}: {name} must be {choices}, got {value!r}")
    return word


class Window(NamedTuple):
    """The attributes as the caller gave them, in a form that can be memoised."""

    op: str
    strides: Ints
    pads: Ints
    dilations: Ints
    auto_pad: str

    @staticmethod
    def of(op: str, strides: Any, pads: Any, dilations: Any = None, auto_pad: Any = "NOTSET") -> Window:
        strides, pads = as_attribute(strides, "strides", op), as_attribute(pads, "pads", op)
        dilations = None if dilations is None else as_attribute(dilations, "dilations", op)
        word = auto_pad if type(auto_pad) is str else as_word(auto_pad, _AUTO_PADS, "auto_pad", op)
        return _window(op, strides, pads, dilations, word)

    def per_axis(self, name: str, value: Ints, rank: int, least: int) -> Shape:
        """One value for each axis, by default the least allowed."""
        values = (least if value is None else value,) * rank if not isinstance(value, tuple) else value
        if len(values) != rank:
            what = "all begins, then all ends" if name == "pads" else "one for each spatial axis"
            raise ValueError(f"{self.op}: {name} must be an int or {rank} values, {what}; got {value}")
        if not all(least <= item <= _MAX_COORDINATE for item in values):
            raise ValueError(f"{self.op}: {name} must be from {least} to {_MAX_COORDINATE:,}, got {value}")
        return values

    def spans(self, kernel: Shape) -> list[tuple[Axis, int]]:
        """Each axis, without its sizes yet, and its end pad."""
        rank = len(kernel)
        strides = self.per_axis("strides", self.strides, rank, 1)
        dilations = self.per_axis("dilations", self.dilations, rank, 1)
        pads = self.per_axis("pads", self.pads, 2 * rank, 0)
        return [
            (Axis(0, 0, k, stride, dilation if k > 1 else 1, begin), end)
            for k, stride, dilation, begin, end in zip(kernel, strides, dilations, pads, pads[rank:])
        ]


@lru_cache(MEMO_SIZE)
def _window(op: str, strides: Ints, pads: Ints, dilations: Ints, auto_pad: str) -> Window:
    if as_word(auto_pad, _AUTO_PADS, "auto_pad", op) != "NOTSET" and pads is not None:
        raise ValueError(f"{op}: pass pads or auto_pad, not both; got pads={pads} and auto_pad={auto_pad!r}")
    return Window(op, strides, pads, dilations, auto_pad)


def image_of(op: str, shape: Shape, channels_last: bool, *, is_any: bool = False) -> tuple[int, int, Shape]:
    """The batch, channels and spatial size. With `is_any`, spatial axes may be many or empty."""
    if len(shape) >= 3:
        batch, channels, size = split_image_shape(shape, channels_last)
        if is_any or (len(size) <= 3 and all(size)):
            return batch, channels, size
    layout = "(N, ..., C)" if channels_last else "(N, C, ...)"
    axes = "at least 1 spatial axis" if is_any else "1 to 3 spatial axes of size at least 1"
    hint = ". One picture needs a batch axis, and a grey one a channel axis too" if len(shape) < 3 else ""
    raise ValueError(f"{op}: x must have shape {layout} with {axes}, got {shape}{hint}")


def spatial_output_shape(
    op: str, given: Ints, batch: int, channels: int, rank: int, channels_last: bool
) -> Shape:
    """The spatial part of an `output_shape` that is either just that or the whole shape."""
    shape = given if isinstance(given, tuple) else (given or 0,)
    if len(shape) == rank + 2:
        spatial = split_image_shape(shape, channels_last)[2]
        whole = image_shape(batch, channels, spatial, channels_last)
        if shape != whole:
            raise ValueError(f"{op}: output_shape {shape} has another batch or channel count than {whole}")
        shape = spatial
    if len(shape) != rank or min(shape) < 0:
        raise ValueError(
            f"{op}: output_shape must be {rank} spatial sizes or all {rank + 2} sizes, got {given}"
        )
    return shape


def sliding_axes(window: Window, size: Shape, kernel: Shape, ceil_mode: bool = False) -> tuple[Axis, ...]:
    """The axes of a convolution or a pool over an input of spatial `size`."""
    axes = []
    for n, (axis, end) in zip(size, window.spans(kernel)):
        if window.auto_pad.startswith("SAME"):
            windows = ceil_div(n, axis.stride)
            begin = _begin_of(max(0, (windows - 1) * axis.stride + axis.extent - n), window.auto_pad)
        else:
            begin, room = axis.begin, n + axis.begin + end - axis.extent
            windows = (ceil_div(room, axis.stride) if ceil_mode else room // axis.stride) + 1
            if ceil_mode and (windows - 1) * axis.stride >= n + begin:
                windows -= 1  # It would start in the end padding.
        axes.append(axis._replace(positions=n, windows=windows, begin=begin))
    require_positive(window, size, kernel, tuple(axis.windows for axis in axes))
    return within_reach(window.op, axes)


def spreading_axes(
    window: Window, size: Shape, kernel: Shape, output_padding: Ints, output_size: Shape | None
) -> tuple[Axis, ...]:
    """The axes of a transposed convolution of an input of spatial `size`."""
    op, spans = window.op, window.spans(kernel)
    dilations = window.per_axis("dilations", window.dilations, len(size), 1)
    extras = window.per_axis("output_padding", output_padding, len(size), 0)
    axes = []
    for number, (n, (axis, end), extra) in enumerate(zip(size, spans, extras)):
        uncropped, limit = (n - 1) * axis.stride + axis.extent, max(axis.stride, dilations[number])
        if extra >= limit:
            raise ValueError(
                f"{op}: output_padding must be below the stride or dilation, {limit}; got {extras}"
            )
        if axis.dilation > 1 and axis.stride > _MAX_DILATED_STRIDE:
            raise ValueError(
                f"{op}: with dilation, strides must be at most {_MAX_DILATED_STRIDE}, got {axis.stride}"
            )
        begin, positions = axis.begin, uncropped + extra - axis.begin - end
        if output_size is not None or window.auto_pad.startswith("SAME"):
            positions = n * axis.stride if output_size is None else output_size[number]
            if positions - uncropped >= limit:
                raise ValueError(
                    f"{op}: output_shape {output_size} is too large: on axis {number} the input reaches "
                    f"{uncropped} positions, so the size can be at most {uncropped + limit - 1}"
                )
            begin = _begin_of(max(0, uncropped + extra - positions), window.auto_pad)
        # A single input has no stride. As one of the kernel's size, the whole op is one matrix product.
        stride = axis.kernel if n == 1 and axis.dilation == 1 else axis.stride
        axes.append(axis._replace(positions=positions, windows=n, stride=stride, begin=begin))
    require_positive(window, size, kernel, tuple(axis.positions for axis in axes))
    return within_reach(op, axes)


def _begin_of(total: int, auto_pad: str) -> int:
    """Only SAME_UPPER has the odd element at the end."""
    return total // 2 if auto_pad == "SAME_UPPER" else ceil_div(total, 2)


def require_positive(window: Window, size: Shape, kernel: Shape, result: Shape) -> None:
    if min(result) < 1:
        given = {"strides": window.strides or 1, "pads": window.pads, "dilations": window.dilations}
        attributes = "".join(f", {name}={value}" for name, value in given.items() if value is not None)
        raise ValueError(
            f"{window.op}: spatial size {size} with kernel {kernel}{attributes} gives an output of size "
            f"{result}; every size must be at least 1"
        )


def within_reach(op: str, axes: list[Axis]) -> tuple[Axis, ...]:
    reach = max(max(axis.windows * axis.stride + axis.extent + axis.begin, axis.positions) for axis in axes)
    if reach >= 2 * _MAX_COORDINATE:
        raise ValueError(
            f"{op}: one axis would span {reach:,} positions; the limit is {2 * _MAX_COORDINATE:,}"
        )
    return tuple(axes)
