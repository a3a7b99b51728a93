"""The words that the table's templates use. Each draws an argument, and gives it as source text."""

from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from .steps import TARGET, Step, Unfit, compiled

_SIZES = [1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8]
#: Around the widths of vectors, tiles and workgroups.
_LONG_SIZES = [12, 16, 17, 31, 32, 33, 37, 64, 65, 100, 128, 255, 256, 257, 1000, 1024, 2049, 4100]
_MAX_INPUT = 9000


class Operand(NamedTuple):
    text: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def __str__(self):
        return self.text

    @property
    def ndim(self):
        return len(self.shape)

    @property
    def size(self):
        return prod(self.shape)


def subscript(items):
    def text(item):
        if not isinstance(item, slice):
            return "..." if item is ... else str(item)
        parts = ["" if part is None else str(part) for part in (item.start, item.stop, item.step)]
        return ":".join(parts).removesuffix(":1" if item.step == 1 else ":" * (item.step is None))

    return f"[{', '.join(map(text, items)) or '()'}]"


class Draw:
    """The arguments of one call. New inputs are added to the run as they are needed."""

    def __init__(self, rng, run, dtypes, entry):
        self._rng, self._run, self._dtypes, self._entry = rng, run, dtypes, entry
        self._bound = {}
        self.operands, self.written = [], None

    def fill(self, template):
        return eval(compiled(f'f"""{template}"""', "eval"), {"prod": prod, "subscript": subscript}, self)

    def __getitem__(self, word):
        if word in self._bound or not hasattr(type(self), word):
            return self._bound[word]
        return getattr(self, word)

    def __setitem__(self, word, value):
        self._bound[word] = value

    # Plain values

    def n(self, low, high):
        return self._rng.randint(low, high)

    def ns(self, low, high, count):
        return tuple(self.n(low, high) for _ in range(count))

    def pick(self, *options):
        return self._rng.choice(options)

    def word(self, options):
        return repr(self.pick(*options.split()))

    def chance(self, probability):
        return self._rng.random() < probability

    def maybe(self, text):
        """An optional argument."""
        return f", {text}" if self.chance(0.4) else ""

    @property
    def flag(self):
        return self.chance(0.5)

    @property
    def size(self):
        return self.pick(*_LONG_SIZES[:9]) if self.chance(0.12) else self.pick(*_SIZES)

    def sizes(self, rank):
        shape = [self.size for _ in range(rank)]
        if rank and self.chance(0.15):
            shape[self.n(0, rank - 1)] = 0 if self.chance(0.15) else self.pick(*_LONG_SIZES)
        while prod(shape) > _MAX_INPUT:
            shape[self.n(0, rank - 1)] = self.n(1, 3)
        return tuple(shape)

    @property
    def shape(self):
        return self.sizes(self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4, 5))

    @property
    def batch(self):
        return self.ns(1, 3, self.pick(0, 0, 1, 2))

    def dtype_of(self, kinds):
        """Mostly the first of these kinds among the program's dtypes."""
        fitting = [dtype for dtype in self._dtypes if dtype.kind in kinds]
        return fitting[min(self.pick(0, 0, 0, 0, 1, 1), len(fitting) - 1)]

    def dtype(self, kinds="biufc"):
        return repr(self.dtype_of(kinds).name)

    @property
    def cast(self):
        """A dtype to which C defines the conversion of `x`."""
        x = self.x  # Drawn first, so that it is the first operand.
        dtype = self.pick(*self._dtypes[:4])
        source = np.asarray(self._run.mirror[self.operands[0]])
        if x.dtype.kind == "c" and dtype.kind not in "bc":
            raise Unfit("it would drop the imaginary part")
        if x.dtype.kind == "f" and dtype.kind in "iu":
            info, source = np.iinfo(dtype), source.astype(np.longdouble)
            if not ((source > info.min - 1) & (source < info.max)).all():
                raise Unfit("the dtype cannot hold it")
        return repr(dtype.name)

    @property
    def scalar(self):
        """Every float dtype holds it exactly, since NumPy would otherwise compute with more digits."""
        options = [0, 1, 2, 3, 7, -1, -2, True]
        if self.x.dtype.kind in "iu":
            options += [31, 64, 100, np.iinfo(self.x.dtype).max, 2**40]
        if self.x.dtype.kind in "fc":
            options += [0.5, -1.5, 2.25, -0.0, 10.0]
        value = self.pick(*options)
        return f"({value})" if str(value).startswith("-") else str(value)

    # Axes of x

    @cached_property
    def axis(self):
        if not self.x.ndim:
            raise Unfit("it has no axis")
        return self.n(-self.x.ndim, self.x.ndim - 1)

    @property
    def length(self):
        return self.x.shape[self.axis]

    @cached_property
    def position(self):
        if not self.length:
            raise Unfit("an empty axis has no positions")
        return self.n(0, self.length - 1)

    @property
    def axis_or_none(self):
        return self.axis if self.x.ndim and self.chance(0.75) else None

    def some_axes(self, count):
        return tuple(self._rng.sample(range(self.x.ndim), min(count, self.x.ndim)))

    @property
    def axes(self):
        return self.some_axes(self.n(0, 3)) if self.chance(0.35) else self.axis_or_none

    def along(self, length):
        """The shape of `x`, with another length along `axis`."""
        return tuple(length if at == self.axis % self.x.ndim else n for at, n in enumerate(self.x.shape))

    @property
    def reshaped(self):
        shape, rest = [], self.x.size
        for _ in range(self.n(0, 3)):
            shape.append(self.pick(*(n for n in range(1, 9) if rest % n == 0)))
            rest //= shape[-1]
        shape.insert(self.n(0, len(shape)), self.pick(rest, -1))
        return tuple(shape)

    # Arrays

    @cached_property
    def x(self):
        """The main operand: mostly a recent variable, whole or in part."""
        entry = self._entry
        names = [
            name
            for name in self._candidates(entry.kinds, entry.writes)
            if self._run.mirror[name].ndim in entry.ranks
        ]
        if not names or self.chance(0.08):
            names = [self._input(self.sizes(self.pick(*entry.ranks[:2], *entry.ranks[1:5])), entry.kinds)]
        name = names[-1] if self.chance(0.6) else self.pick(*names)
        shape = self._run.mirror[name].shape
        if self.chance(0.25):
            shape = tuple(self.n(min(n, 1), n) for n in shape)
        return self._part_of(name, shape, entry.writes)

    def like(self, *shape, kinds=None, is_operand=True, writes=False):
        """An array of this shape: a part of a variable if one is large enough."""
        kinds = kinds or self._entry.kinds
        names = [name for name in self._candidates(kinds, writes) if self._holds(name, shape)]
        if names and self.chance(0.8):
            name = self.pick(*names)
        elif self.chance(0.3) and prod(shape) < 500:
            name = self._input(tuple(n * self.n(1, 2) + self.n(0, 2) for n in shape), kinds)
        else:
            name = self._input(shape, kinds)
        return self._part_of(name, shape, writes, is_operand)

    def first(self, *shape):
        """`x`, in this shape."""
        self.x = self.like(*shape)
        return self.x

    def within(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.chance(0.6):
            return shape
        return tuple(1 if self.chance(0.3) else n for n in shape[self.n(0, len(shape)) :])

    def kin(self, *shape):
        """An array with the dtype of `x`."""
        return self.like(*shape, kinds=self.x.dtype)

    @property
    def other(self):
        """An array that broadcasts to the shape of `x`."""
        return self.like(*self.within(self.x.shape))

    @property
    def y(self):
        return self.scalar if self.chance(0.25) else self.other

    def value(self, shape):
        """Something to write to a part of `x` of this shape."""
        if self.chance(0.25):
            return self.scalar
        kinds = {"b": "biuf", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}[self.x.dtype.kind]
        return self.like(*self.within(shape), kinds=kinds)

    def mask(self, shape):
        if self.chance(0.5):
            return f"({self.like(*shape, kinds='biuf', is_operand=False)} > 0)"
        return self.like(*shape, kinds="b", is_operand=False)

    @property
    def where(self):
        return f", where={self.mask(self.within(self.x.shape))}" if self.chance(0.2) else ""

    def index(self, length, *shape, negative=True):
        """Positions on an axis: uploaded, computed on the device, or a list."""
        if not length:
            raise Unfit("an empty axis has no positions")
        if self.chance(0.3) and length < 128 and shape:
            return f"({self.like(*shape, kinds='i', is_operand=False)} % {length})"
        low = -length if negative and self.flag else 0
        dtype = self.pick("int64", "int64", "int32", "int8" if length < 128 else "int32")
        return self._input(shape, np.dtype(dtype), range(low, length))

    # Keys for x

    def _slice(self, n):
        ends = [self.pick(None, self.n(-n - 1, n + 1)) for _ in range(2)]
        return self.pick(
            slice(None), slice(*ends, self.pick(None, -1, 2, -2, 3)), self._span(self.n(0, n), n)
        )

    def _span(self, count, n):
        """A slice that takes `count` of `n`."""
        if not count:
            return slice(0, 0)
        step = self.pick(*(step for step in (1, 1, 1, 2, 3) if (count - 1) * step < n))
        start = self.n(0, n - 1 - (count - 1) * step)
        last = start + (count - 1) * step
        if self.chance(0.85):
            return slice(start, last + 1, step)
        return slice(last, start - 1 if start else None, -step)

    def _keyed(self, items):
        """The key as text. `keyed` is then the shape that it selects."""
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            items.insert(self.n(0, len(items)), None)
        cut = self.n(0, len(items))
        items = self.pick(items, items, items[:cut], [..., *items[cut:]])
        self["keyed"] = self._run.evaluate(f"{self.x}{subscript(items)}").shape
        return subscript(items)

    def _basic_items(self):
        return [self.n(-n, n - 1) if n and self.chance(0.25) else self._slice(n) for n in self.x.shape]

    @property
    def key(self):
        return self._keyed(self._basic_items())

    @property
    def element(self):
        return subscript([self.n(-n, max(n - 1, 0)) for n in self.x.shape])

    @property
    def fancy(self):
        """A key with integer arrays, lists or a mask."""
        items, shape = self._basic_items(), self.x.shape
        if self.chance(0.3):
            start = self.n(0, len(shape) - 1)
            stop = self.n(start + 1, len(shape))
            items[start:stop] = [self.mask(shape[start:stop])]
            return self._keyed(items)
        common = self.sizes(self.pick(1, 1, 2))
        for axis in self.some_axes(self.pick(1, 1, 2, 3)):
            items[axis] = self.index(shape[axis], *self.within(common))
            if self.chance(0.15) and len(common) == 1 and common[0] < 9:
                items[axis] = list(self.ns(-shape[axis], shape[axis] - 1, common[0]))
        return self._keyed(items)

    # Variables

    def _candidates(self, kinds, writes):
        """`kinds` is a string of them, or one dtype."""
        return [
            name
            for name, x in self._run.mirror.items()
            if (x.dtype.kind in kinds if isinstance(kinds, str) else x.dtype == kinds)
            and (not writes or _is_writable(x))
            and self._entry.needs(np.asarray(x))
        ]

    def _holds(self, name, shape):
        outer = self._run.mirror[name].shape
        surplus = len(outer) - len(shape)
        return surplus >= 0 and all(n >= m for n, m in zip(outer, (1,) * surplus + shape))

    def _part_of(self, name, shape, writes, is_operand=True):
        whole, text = self._run.mirror[name], name
        if whole.shape != shape:
            surplus = whole.ndim - len(shape)
            items = [self.n(0, n - 1) for n in whole.shape[:surplus]]
            text += subscript([*items, *map(self._span, shape, whole.shape[surplus:]), ...])
        if is_operand:
            self.operands.append(name)
        if writes:
            self.written, text = name, TARGET + text
        return Operand(text, shape, whole.dtype)

    def _input(self, shape, kinds, style=None):
        dtype = self.dtype_of(kinds) if isinstance(kinds, str) else kinds
        (name,) = self._run.new_names(1)
        for _ in range(4):
            chosen = style or self.pick("small", "small", "smooth", "smooth", "edges")
            source = f"values({self.n(0, 999)}, {shape}, {dtype.name!r}, {chosen!r})"
            if self._entry.needs(self._run.evaluate(source)):
                self._run.run(Step(f"{name} = xp.asarray({source})", results=(name,)))
                return name
        raise Unfit("no input suits it")


def _is_writable(x):
    if not isinstance(x, np.ndarray) or any(stride == 0 and n > 1 for stride, n in zip(x.strides, x.shape)):
        return False
    return x.flags.writeable
