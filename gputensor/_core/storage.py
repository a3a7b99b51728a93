"""How each dtype lies in a buffer of 32-bit words."""

from dataclasses import dataclass

from . import dtypes
from .dtypes import DType, HostArray

WORD_BYTES = 4
#: The widest load or store of a shader. Memory reaches its full rate only at this width.
VECTOR_BYTES = 16
#: Memory is read and written in pieces of this size, and a part of one costs as much as the whole.
SECTOR_BYTES = 32


@dataclass(frozen=True, eq=False)
class Storage:
    """One way to hold a dtype. There is one instance of each, so they compare by identity."""

    name: str
    dtype: DType
    #: The NumPy dtype with the same bytes as the buffer.
    host: DType

    @property
    def itemsize(self) -> int:
        return self.host.itemsize

    @property
    def per_word(self) -> int:
        """How many elements share a word, and so must be written by one thread or atomically."""
        return max(1, WORD_BYTES // self.itemsize)

    @property
    def per_vector(self) -> int:
        return VECTOR_BYTES // self.itemsize

    def __repr__(self) -> str:
        return self.name if self.name == self.dtype.name else f"{self.dtype} as {self.name}"


_WIDE_INTEGERS = (dtypes.int64, dtypes.uint64)
_FULL = {
    dtype: Storage("uint32x2" if dtype in _WIDE_INTEGERS else dtype.name, dtype, dtype)
    for dtype in dtypes.ALL
}
_ONE_WORD = {dtype: Storage("uint32", dtype, dtypes.uint32) for dtype in _WIDE_INTEGERS}


def storage_of(dtype: DType) -> Storage:
    """The form that holds every value of `dtype`."""
    return _FULL[dtype]


def storage_for_range(dtype: DType, lowest: int, highest: int) -> Storage:
    """The smallest form of `dtype` for values proven to lie in `[lowest, highest]`."""
    if dtype in _ONE_WORD and lowest >= 0 and highest < 2**32:
        return _ONE_WORD[dtype]
    return _FULL[dtype]


def storage_for_values(values: HostArray) -> Storage:
    if values.dtype in _ONE_WORD and values.size:
        # Read as unsigned, a negative value is huge, so one pass finds both kinds of misfit.
        return storage_for_range(values.dtype, 0, int(values.view(dtypes.uint64).max()))
    return _FULL[values.dtype]


def storage_for_moved(dtype: DType, *sources: Storage) -> Storage:
    """The form of a `dtype` result whose values all come unchanged from `sources`."""
    fit = all(source.host.kind in "bu" and source.itemsize <= WORD_BYTES for source in sources)
    return _ONE_WORD[dtype] if fit and dtype in _ONE_WORD else _FULL[dtype]
