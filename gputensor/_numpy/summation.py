"""Einstein summation, as a chain of matrix products."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from itertools import combinations
from math import prod
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

import gputensor as gt

from .._array import Array
from .._core.view import MEMO_SIZE, Shape, View
from . import operands
from .matrices import diagonal_view
from .outputs import require_cast, with_out

__all__ = ["einsum"]

#: An axis is named by its letter, or if an ellipsis stands for it, by its place from the end of that.
Labels = list[str]


class _Term(NamedTuple):
    array: Array
    labels: Labels

    def arranged(self, labels: Labels) -> Array:
        """A view with these axes. Those that it lacks, and those left out, have size 1."""
        return self.array._with_view(_arranged(self.array._view, tuple(self.labels), tuple(labels)))


@lru_cache(MEMO_SIZE)
def _arranged(view: View, own: tuple[str, ...], labels: tuple[str, ...]) -> View:
    axes = dict(zip(own, zip(view.shape, view.strides)))
    pairs = [axes.get(label, (1, 0)) for label in labels]
    return View(tuple(n for n, _ in pairs), tuple(stride for _, stride in pairs), view.offset)


@with_out
def einsum(*arguments: Any, dtype: Any = None, optimize: Any = False) -> Array:
    """Multiply the operands along axes with one letter, and sum over the letters that the output lacks.

    Operands are taken in pairs, the pair with the smallest product first, whatever `optimize` says.

    >>> gt.einsum("ij,j->i", gt.asarray([[1, 2], [3, 4]]), gt.asarray([10, 1])).tolist()
    [12, 34]
    """
    subscripts, given = _as_text(arguments)
    arrays = operands.promoted("einsum", *given) if dtype is None else operands.several("einsum", *given)
    if dtype is not None:
        for x in arrays:
            require_cast(x.dtype, dtype, "same_kind", "einsum")
        arrays = [gt.asarray(x, dtype) for x in arrays]
    inputs, output, sizes = _parse(subscripts, tuple([x.shape for x in arrays]))
    terms = [_plain(x, labels, sizes) for x, labels in zip(arrays, inputs)]
    if len(terms) == 1:
        return _summed(terms[0], set(output)).arranged(output)[()]

    def needed(pair: tuple[int, int]) -> set[str]:
        return set(output).union(*(term.labels for at, term in enumerate(terms) if at not in pair))

    def result_size(pair: tuple[int, int]) -> int:
        return prod(sizes[label] for label in needed(pair) & {*terms[pair[0]].labels, *terms[pair[1]].labels})

    while len(terms) > 1:
        pair = min(combinations(range(len(terms)), 2), key=result_size) if len(terms) > 2 else (0, 1)
        product = _product(terms[pair[0]], terms[pair[1]], needed(pair), sizes)
        terms = [*(term for at, term in enumerate(terms) if at not in pair), product]
    return terms[0].arranged(output)[()]


def _as_text(arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The subscripts and the operands. NumPy also takes each operand followed by a list of numbers."""
    if len(arguments) < 2:
        raise ValueError("einsum: takes subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0].replace(" ", ""), arguments[1:]
    letters: dict[Any, str] = {**dict(enumerate(ascii_uppercase + ascii_lowercase)), Ellipsis: "..."}

    def spelled(numbers: Any) -> str:
        if not all(number in letters for number in numbers):
            raise ValueError(f"einsum: axes are numbered from 0 to 51, got {numbers}")
        return "".join(letters[number] for number in numbers)

    output = f"->{spelled(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(spelled, arguments[1::2])) + output, arguments[:-1:2]


@lru_cache(MEMO_SIZE)
def _parse(subscripts: str, shapes: tuple[Shape, ...]) -> tuple[list[Labels], Labels, dict[str, int]]:
    """The labels of each operand and of the output, and their sizes. Calls share them, so none is changed."""
    left, arrow, right = subscripts.partition("->")
    parts = left.split(",")
    if not all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", part) for part in [*parts, right]):
        raise ValueError(f"einsum: subscripts are letters and at most one ellipsis each, got {subscripts!r}")
    if len(parts) != len(shapes):
        raise ValueError(f"einsum: {subscripts!r} names {len(parts)} operands, got {len(shapes)}")
    inputs = [_labels(part, len(shape) - len(part.replace("...", ""))) for part, shape in zip(parts, shapes)]
    for part, labels, shape in zip(parts, inputs, shapes):
        if len(labels) != len(shape):
            raise ValueError(f"einsum: {part!r} does not name the axes of shape {shape}")
    counts = Counter(label for labels in inputs for label in labels)
    if not arrow:
        right = "..." + "".join(sorted(label for label, n in counts.items() if n == 1 and label.isalpha()))
    unnamed = sum(not label.isalpha() for label in counts)
    output = _labels(right, unnamed)
    if len(set(output)) < len(output) or not set(output) <= set(counts) or (unnamed and "..." not in right):
        raise ValueError(
            f"einsum: the output of {subscripts!r} must name input axes, each once, and keep an ellipsis"
        )
    return inputs, output, _sizes(shapes, inputs)


def _labels(part: str, unnamed: int) -> Labels:
    before, ellipsis, after = part.partition("...")
    return [*before, *(map(str, range(-unnamed, 0)) if ellipsis else ()), *after]


def _sizes(shapes: tuple[Shape, ...], inputs: list[Labels]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for shape, labels in zip(shapes, inputs):
        for label, n in zip(labels, shape):
            known, own = sizes.get(label, 1), shape[labels.index(label)]
            if n != own or (n != known and 1 not in (n, known)):
                name = label if label.isalpha() else "..."
                raise ValueError(f"einsum: axis {name!r} has sizes {known if n == own else own} and {n}")
            sizes[label] = known if n == 1 else n
    return sizes


def _plain(x: Array, labels: Labels, sizes: dict[str, int]) -> _Term:
    """A view in which each label comes once and has its full size."""
    while repeated := [label for label in labels if labels.count(label) > 1]:
        first, second = [axis for axis, label in enumerate(labels) if label == repeated[0]][:2]
        x = diagonal_view(x, 0, (first, second), "einsum")
        labels = [*(label for axis, label in enumerate(labels) if axis not in (first, second)), repeated[0]]
    full = [label for label, n in zip(labels, x.shape) if n == sizes[label]]
    return _Term(x if full == labels else _Term(x, labels).arranged(full), full)


def _summed(term: _Term, needed: set[str]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in needed]
    if not axes:
        return term
    return _Term(gt.sum(term.array, axes, term.array.dtype), [own for own in term.labels if own in needed])


def _product(a: _Term, b: _Term, needed: set[str], sizes: dict[str, int]) -> _Term:
    a, b = _summed(a, needed | set(b.labels)), _summed(b, needed | set(a.labels))
    batch = [label for label in a.labels if label in b.labels and label in needed]
    depth = [label for label in a.labels if label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    labels = batch + rows + columns
    if not depth:
        return _Term(a.arranged(labels) * b.arranged(labels), labels)

    def matrices(term: _Term, down: Labels, across: Labels) -> Array:
        shape = [sizes[label] for label in batch if sizes[label] != 1]
        shape += [prod(sizes[label] for label in group) for group in (down, across)]
        return gt.reshape(term.arranged(batch + down + across), shape)

    product = matrices(a, rows, depth) @ matrices(b, depth, columns)
    return _Term(gt.reshape(product, [sizes[label] for label in labels]), labels)
