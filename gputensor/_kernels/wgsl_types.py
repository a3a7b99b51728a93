"""How a dtype appears in WGSL.

Between ops an element is its *bits*: a u32, or a vector of them. Each op decodes those to a *value*
of the dtype's compute type, and encodes its result again. So narrow integers wrap and float16
rounds after every op, and moving data never disturbs a bit.
"""

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType

_VALUE_TYPES = {"i64": "vec2<u32>", "u64": "vec2<u32>", "c64": "vec2<f32>", "c128": "vec2<f64>"}


def words_type(words: int) -> str:
    return "u32" if words <= 1 else f"vec{words}<u32>"


def bits_type(dtype: DType) -> str:
    return words_type(dtype.itemsize // 4)


def compute_type(dtype: DType) -> str:
    """The suffix of the library functions that work on this dtype, such as `add_i32`."""
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{max(32, 8 * dtype.itemsize)}"


def value_type(dtype: DType) -> str:
    return _VALUE_TYPES.get(compute_type(dtype), compute_type(dtype))


def encode(value: str, dtype: DType) -> str:
    return f"encode_{dtype}({value})"


def decode(bits: str, dtype: DType, target: DType | None = None) -> str:
    """The value of `bits`, converted to the compute type of `target` if one is given."""
    value = f"decode_{dtype}({bits})"
    return value if target is None else convert(value, dtype, target)


def convert(value: str, dtype: DType, target: DType) -> str:
    source, wanted = compute_type(dtype), compute_type(target)
    if source == wanted:
        return value
    if target == dtypes.float16 and source == "f64":
        return f"half_from_f64({value})"  # By way of the nearest f32 it would round twice.
    return f"{wanted}_from_{source}({value})"


def recode(bits: str, dtype: DType, target: DType) -> str:
    return bits if dtype == target else encode(decode(bits, dtype, target), target)


def literal_bits(data: bytes) -> str:
    words = np.frombuffer(data.ljust(4, b"\0"), "<u4")
    return f"{words_type(len(words))}({', '.join(f'{word:#x}u' for word in words)})"
