"""Elementwise functions and casts."""

from case import FLOATS, INTEGERS, NUMBERS, Case, matrix

INPUTS = {"fraction": matrix(floats=(-0.99, 0.99))}

#: How a function is called, to keep its arguments in its domain.
_FORMS = {
    "x": lambda name: lambda xp, x: getattr(xp, name)(x),
    "positive": lambda name: lambda xp, positive: getattr(xp, name)(positive),
    "fraction": lambda name: lambda xp, fraction: getattr(xp, name)(fraction),
    "x, y": lambda name: lambda xp, x, y: getattr(xp, name)(x, y),
    "x, positive": lambda name: lambda xp, x, positive: getattr(xp, name)(x, positive),
}
_FUNCTIONS = [
    ("x", NUMBERS, "abs negative sign square"),
    ("x", FLOATS, "ceil floor round trunc isfinite isinf isnan signbit"),
    ("x", FLOATS, "exp expm1 sin cos tan atan sinh cosh tanh asinh"),
    ("x", INTEGERS, "bitwise_invert"),
    ("x", ("bool",), "logical_not"),
    ("positive", FLOATS, "sqrt reciprocal log log1p log2 log10 acosh"),
    ("fraction", FLOATS, "asin acos atanh"),
    ("x, y", NUMBERS, "add subtract multiply maximum minimum"),
    ("x, y", NUMBERS, "equal not_equal less less_equal greater greater_equal"),
    ("x, y", FLOATS, "atan2 copysign hypot logaddexp nextafter"),
    ("x, y", INTEGERS, "bitwise_and bitwise_or bitwise_xor"),
    ("x, y", ("bool",), "logical_and logical_or logical_xor"),
    ("x, positive", NUMBERS, "divide floor_divide remainder"),
    ("x, positive", INTEGERS, "bitwise_left_shift bitwise_right_shift"),
]

CASES = [
    *(Case(name, _FORMS[form](name), dtypes) for form, dtypes, names in _FUNCTIONS for name in names.split()),
    *(Case(name, _FORMS["x"](name), ("complex64",), is_view=True) for name in ("real", "imag", "conj")),
    Case("positive", _FORMS["x"]("positive"), is_view=True),
    Case("add a row", lambda xp, x, row: x + row),
    Case("add a column", lambda xp, x, row: x + row[:, None]),
    Case("add a scalar", lambda x: x + 3),
    Case("add shifted views", lambda x, y: x[1:, 1:] + y[:-1, :-1]),
    Case("multiply complex", lambda x, y: x * y, ("complex64",)),
    Case("pow", lambda xp, positive, x: xp.pow(positive, x), FLOATS),
    Case("pow of integers", lambda xp, x, positive: xp.pow(x, positive), INTEGERS),
    Case("pow cube", lambda x: x**3),
    Case("clip", lambda xp, x: xp.clip(x, 1, 100)),
    Case("where", lambda xp, mask, x, y: xp.where(mask, x, y)),
    Case("astype to int32", lambda xp, x: xp.astype(x, xp.int32)),
    Case("astype to float32", lambda xp, x: xp.astype(x, xp.float32), (*INTEGERS, "float16")),
]
