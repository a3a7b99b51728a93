"""Every call that the fuzzer makes. A template is an f-string over the words of `drawing.Draw`."""

from .entries import ANY, AXES, MATRICES, REAL, WHOLE, calls
from .heavy_table import FFT, LINALG, PRODUCTS, SPATIAL
from .rules import (
    EQUAL,
    MOVED,
    NORMWISE,
    ROUNDED,
    SERIAL,
    SUMMED,
    ULPS,
    factors,
    filled,
    finite,
    fits_float32,
    moderate,
    summable,
    tame,
    tame_if_complex,
    tame_single,
)

UNARY = "xp.FN({x})"
BINARY = "xp.FN({x}, {y})\nxp.FN({y}, {x})"
OPERATOR = "{x} FN {y}\n{y} FN {x}"
IN_PLACE = "{x}{key} FN= {value(keyed)}"

VIEWS = [
    *calls(MOVED, ANY, "{x}{key}\n{x}{key}\n{x}{key}\n{x}{element}"),
    *calls(MOVED, ANY, """
        xp.permute_dims({x}, {some_axes(9)})
        xp.transpose({x})
        {x}.transpose({some_axes(9)})
        {x}.T
        xp.reshape({x}, {reshaped})
        {x}.reshape({reshaped}, order={word('C F')})
        xp.flip({x}, {pick(axis, axes)})
        xp.expand_dims({x}, {n(-1, x.ndim)})
        xp.broadcast_to({x}, {ns(1, 3, n(0, 1)) + x.shape})
        {x}.copy()
    """),
]  # fmt: skip

WRITES = [
    *calls(EQUAL, ANY, "{x}{key} = {value(keyed)}\n" * 4, writes=True),
    *calls(ROUNDED, ANY, "{x}{fancy} = {value(keyed)}\n" * 2, ranks=AXES, writes=True),
    *calls(ROUNDED, ANY, "{x}{(i := element)}, {x}{(j := element)} = {x}{j}, {x}{i}", writes=True),
    *calls(ROUNDED, ANY, IN_PLACE, "+ -", writes=True),
    *calls(ROUNDED, REAL, IN_PLACE, "*", writes=True),
]

ARITHMETIC = [
    *calls(ROUNDED, ANY, OPERATOR, "+ - =="),
    *calls(ROUNDED, REAL, OPERATOR, "* / <"),
    *calls(ROUNDED, ANY, "xp.where({mask(within(x.shape))}, {x}, {other})\n{x}.astype({cast})\n-{x}"),
    *calls(EQUAL, REAL, BINARY, "maximum minimum"),
]

ELEMENTWISE = [
    *calls(ROUNDED, ANY, UNARY, "negative positive isnan isinf isfinite logical_not"),
    *calls(ROUNDED, "iufc", UNARY, "conj conjugate"),
    *calls(ROUNDED, REAL, UNARY, "abs absolute square ceil floor trunc fix signbit isposinf isneginf"),
    *calls(ROUNDED, "f", UNARY, "fabs rint sqrt reciprocal modf nan_to_num"),
    *calls(EQUAL, "iuf", UNARY, "sign"),
    *calls(ROUNDED, "iuf", UNARY, "round"),
    *calls(ROUNDED, WHOLE, UNARY + "\n~{x}", "bitwise_invert bitwise_not invert"),
    *calls(ROUNDED, ANY, BINARY, "add subtract equal not_equal logical_and logical_or logical_xor"),
    *calls(ROUNDED, REAL, BINARY, "multiply divide true_divide remainder mod fmod"),
    *calls(ROUNDED, REAL, BINARY, "less less_equal greater greater_equal"),
    *calls(ROUNDED, REAL, BINARY, "floor_divide divmod", needs=finite),
    *calls(ROUNDED, "f", BINARY, "copysign heaviside"),
    *calls(EQUAL, "f", BINARY, "nextafter"),
    *calls(EQUAL, REAL, BINARY, "fmax fmin"),
    *calls(ROUNDED, WHOLE, BINARY, "bitwise_and bitwise_or bitwise_xor"),
    *calls(ROUNDED, WHOLE, BINARY, "bitwise_left_shift bitwise_right_shift left_shift right_shift"),
    *calls(ROUNDED, WHOLE, OPERATOR, "& | ^ << >>"),
    *calls(ROUNDED, REAL, OPERATOR, "% != <= > >="),
    *calls(ROUNDED, REAL, OPERATOR, "//", needs=finite),
    *calls(ULPS, ANY, UNARY, "exp expm1 log log1p log2 log10 sqrt sin cos tan", needs=tame_if_complex),
    *calls(ULPS, ANY, UNARY, "sinh cosh tanh asin acos atan asinh acosh atanh", needs=tame_if_complex),
    *calls(ULPS, REAL, UNARY, "arcsin arccos arctan arcsinh arccosh arctanh exp2 cbrt"),
    *calls(ULPS, REAL, UNARY, "deg2rad rad2deg radians degrees"),
    *calls(ULPS, "c", UNARY, "abs square sign reciprocal angle round", needs=tame),
    *calls(ULPS, "fc", OPERATOR, "* /", needs=tame),
    *calls(ULPS, REAL, BINARY, "atan2 arctan2 hypot"),
    *calls(ULPS, REAL, "xp.FN({x}, {other})", "pow power", needs=finite),
    *calls(ULPS, "iuf", OPERATOR, "**", needs=finite),
    *calls(SUMMED, "c", "{x} ** {pick(2, 3, -1, 0.5)}", needs=tame),
    *calls(SUMMED, REAL, "xp.logaddexp({x}, {y})\nxp.sinc({x})", needs=moderate),
    *calls(EQUAL, REAL, """
        xp.clip({x}, {y}, {y})
        {x}.clip({pick(None, 1)}, {pick(None, 3)})
        xp.isclose({x}, {y}, rtol=0.5, atol=0.25, equal_nan={flag})
        xp.select([{mask(x.shape)}, {mask(x.shape)}], [{x}, {other}], {n(0, 3)})
        xp.where({mask(x.shape)}, {x}, {n(0, 9)})
        xp.astype({x}, {cast})
        xp.FN.outer({first(size)}, {like(size)})
    """, "maximum"),
    *calls(ROUNDED, REAL, """
        xp.add({x}, {y}, dtype={dtype('if')}, casting='same_kind')
        {x} - values(0, (), {word('int8 uint16 float16 float32')}, 'small')[()]
        values(0, {within(x.shape)}, {word('int8 uint16 float16 float32')}, 'small') - {x}
        xp.nan_to_num({x}, nan=1, posinf=2, neginf=-3)
        xp.clip({x}, {other}, {other})
        xp.where({x}, {other}, {other})
    """),
    *calls(ULPS, REAL, "xp.angle({x}, deg={flag})", needs=lambda x: x.dtype != bool),
    *calls(EQUAL, "iuf", "xp.around({x}, {n(-2, 2)})\n{x}.round({n(0, 2)})",
           needs=lambda x: x.dtype != "float16" and (abs(x) < 99).all()),
    *calls(ROUNDED, ANY, "{x}.conj().copy()\n{x}.conjugate().copy()\n+{x}"),
    *calls(MOVED, "c", "{x}.real.copy()\n{x}.imag.copy()"),
    *calls(MOVED, ANY, "xp.real({x}).copy()\nxp.imag({x}).copy()"),
]  # fmt: skip

CREATION = [
    *calls(MOVED, ANY, "xp.FN({shape}, {dtype()})", "zeros ones"),
    *calls(MOVED, ANY, UNARY, "zeros_like ones_like copy array ravel"),
    *calls(MOVED, ANY, UNARY, "asarray asanyarray ascontiguousarray asfortranarray", ranks=AXES),
    *calls(MOVED, ANY, """
        xp.full({shape}, {n(0, 9)}, {dtype()})
        xp.full_like({x}, {n(0, 9)})
        xp.arange({n(0, 9)}, {n(0, 99)}, {n(1, 3)}, dtype={dtype('iuf')})
        xp.arange({n(-9, 99)}, {n(-9, 9)}, {n(-3, -1)})
        xp.eye({size}, {size}, k={n(-3, 3)}, dtype={dtype()})
        xp.identity({size}, {dtype()})
        xp.tri({size}, {size}, {n(-3, 3)}, {dtype()})
        xp.indices({ns(1, 5, n(1, 3))})
        xp.fromfunction(lambda i, j: i * 3 - j, ({size}, {size}), dtype={dtype('if')})
        xp.mgrid[{n(-3, 2)}:{n(2, 9)}:{n(1, 2)}, :{size}]
        xp.ogrid[{n(-3, 2)}:{n(2, 9)}:{n(1, 2)}, :{size}]
        xp.diag_indices({size}, 1)
        xp.tril_indices({size}, {n(-3, 3)}, {size})
        xp.triu_indices({size}, {n(-3, 3)}, {size})
        xp.meshgrid({like(size)}, {like(size)}, indexing={word('xy ij')})
        xp.diag({like(*sizes(n(1, 2)))}, {n(-2, 2)})
    """),
    *calls(NORMWISE, ANY, """
        xp.linspace({n(-9, 9)}, {n(-9, 9)}, {size}, endpoint={flag}, dtype={dtype('f')})
        xp.logspace({n(-3, 3)}, {n(-3, 3)}, {size}, endpoint={flag}, dtype={dtype('f')})
        xp.geomspace({n(1, 99)}, {n(1, 99)}, {size}, endpoint={flag}, dtype={dtype('f')})
        xp.bartlett({size}).astype("float32")
        (xp.blackman({size}) + 1).astype("float32")
        xp.hamming({size}).astype("float32")
        xp.hanning({size}).astype("float32")
        xp.kaiser({size}, {n(0, 14)}).astype("float32")
        xp.fft.fftfreq({size}, 0.5)
        xp.fft.rfftfreq({size}, 0.5)
    """),
]  # fmt: skip

MOVEMENT = [
    *calls(MOVED, ANY, UNARY, "squeeze atleast_1d atleast_2d atleast_3d"),
    *calls(MOVED, ANY, "{x}.FN()", "squeeze ravel flatten"),
    *calls(MOVED, ANY, UNARY, "matrix_transpose linalg.matrix_transpose fliplr flipud", ranks=MATRICES),
    *calls(MOVED, ANY, """
        {x}.mT
        xp.tril({x}, {n(-3, 3)})
        xp.triu({x}, {n(-3, 3)})
        xp.rot90({x}, {n(-1, 4)}, {some_axes(2)})
        xp.diagonal({x}, {n(-2, 2)}, *{some_axes(2)})
        {x}.diagonal({n(-2, 2)})
        xp.linalg.diagonal({x}, offset={n(-2, 2)})
        xp.swapaxes({x}, *{some_axes(2)})
        {x}.swapaxes(*{some_axes(2)})
        xp.moveaxis({x}, {some_axes(2)}, {some_axes(2)})
    """, ranks=MATRICES),
    *calls(MOVED, ANY, "{x}{fancy}\n" * 12, ranks=AXES),
    *calls(MOVED, ANY, """
        xp.unstack({x}, axis={axis})
        xp.broadcast_arrays({x}, {other})[1]
        xp.sliding_window_view({x}, {n(1, 3)}, {axis})
        xp.roll({x}, {n(-9, 9)}, {axis_or_none})
        xp.roll({x}, {ns(-9, 9, min(x.ndim, 2))}, {some_axes(2)})
        xp.fft.fftshift({x}, {axis_or_none})
        xp.fft.ifftshift({x}, {axis_or_none})
        xp.tile({x}, {ns(0, 3, n(1, 3))})
        xp.repeat({x}, {n(0, 3)}, {axis_or_none})
        {x}.repeat({index(4, length, negative=False)}, {axis})
        xp.resize({x}, {shape})
        xp.take({x}, {index(length, *sizes(n(0, 2)))}, {axis})
        {x}.take({index(99, size)}, {axis_or_none}, mode={word('wrap clip')})
        xp.take_along_axis({x}, {index(length, *along(size))}, {axis})
        xp.compress({mask((length,))}, {x}, {axis})
        {x}.compress({mask((length,))}, {axis})
        xp.extract({mask(x.shape)}, {x})
        {x}.flat[{index(x.size, size)}]
        {first(size, size)}[xp.ix_({index(x.shape[0], size)}, {index(x.shape[1], size)})]
        xp.split({x}, {sorted(ns(0, 6, 2))}, {axis})
        xp.array_split({x}, {n(1, 3)}, {axis})
        xp.hsplit({x}, [{n(0, 3)}])
        xp.vsplit({x}, [{n(0, 3)}])
        xp.dsplit({x}, [{n(0, 3)}])
        xp.delete({x}, {pick(n(-2, 2), list(ns(-2, 2, 2)), slice(1, None, 2))}, {axis_or_none})
        xp.insert({x}, {list(ns(-2, 2, 2))}, {kin(*along(2))}, {axis})
        xp.pad({x}, {ns(0, 4, 2)}, {word('constant edge reflect symmetric wrap')})
        xp.pad({x}, {n(0, 2)}, constant_values={n(0, 9)})
        xp.insert({x}, {n(-2, 2)}, {n(0, 9)}, {axis_or_none})
        xp.delete({x}, {mask((length,))}, {axis})
        xp.repeat({x}, {list(ns(0, 3, min(length, 9)))}, {axis})
        xp.take({x}, {index(x.size, size)})
        {x}.flat[{n(-9, 9)}::{pick(1, 2, -3)}]
        {x}.ravel({word('C F')})
        xp.require({x}, None, {word('C F O')})
        xp.pad({x}, {n(0, 2)}, constant_values={ns(0, 9, 2)})
    """, ranks=AXES),
    *calls(ROUNDED, ANY, """
        xp.concat([{x}, {like(*along(size))}], axis={axis})
        xp.concat([{x}, {kin(*along(size))}, {x}], axis={axis})
        xp.concatenate([{x}, {like(*shape)}], axis=None)
        xp.concatenate([{x}, {kin(*along(1))}] * {n(2, 9)}, {axis})
        xp.append({x}, {like(*along(size))}, {axis})
        xp.stack([{x}, {like(*x.shape)}], axis={n(-1, x.ndim)})
        xp.block([[{x}, {x}], [{like(*x.shape)}, {x}]])
        xp.r_[{x}, {like(*x.shape)}]
        xp.c_[{x}, {like(*x.shape)}]
    """, ranks=AXES),
    *calls(ROUNDED, ANY, "xp.FN([{x}, {like(*x.shape)}])", "hstack vstack dstack column_stack"),
]  # fmt: skip

MORE_WRITES = [
    *calls(ROUNDED, ANY, """
        {x}.fill({n(0, 9)})
        xp.copyto({x}, {value(x.shape)}{where})
        xp.put({x}, {index(x.size, size)}, {kin(size)})
        {x}.put({index(99, size)}, {n(0, 9)}, mode={word('wrap clip')})
        xp.putmask({x}, {mask(x.shape)}, {kin(size)})
        xp.put_along_axis({x}, {index(length, *(s := along(size)))}, {value(s)}, {axis})
        xp.fill_diagonal({x}, {n(0, 9)}, wrap={flag})
        {x}.flat[{index(x.size, (k := size))}] = {kin(k)}
        {x}[{mask(x.shape)}] = {scalar}
        {x}.flat[{n(-9, 9)}::{pick(1, 2, -3)}] = {kin(size)}
        xp.add({kin(*x.shape)}, {kin(*within(x.shape))}, out={x}, where={mask(within(x.shape))})
        xp.less({like(*x.shape, kinds='iuf')}, 1, out={x})
        {x}{fancy} += {value(keyed)}
    """, ranks=AXES, writes=True),
    *calls(ROUNDED, REAL, IN_PLACE, "/ // %", needs=finite, writes=True),
    *calls(ROUNDED, WHOLE, IN_PLACE, "& | ^ << >>", writes=True),
    *calls(ULPS, "iuf", "{x}[...] **= {n(0, 3)}", needs=finite, writes=True),
    *calls(EQUAL, REAL, "{x}.sort({axis})", ranks=AXES, writes=True),
    *calls(EQUAL, REAL, "xp.FN.at({x}, {index(x.shape[0], (k := size))}, {kin(*within((k, *x.shape[1:])))})",
           "maximum minimum fmax fmin", ranks=AXES, writes=True),
    *calls(EQUAL, WHOLE, "xp.FN.at({x}, {index(x.shape[0], (k := size))}, {kin(*within((k, *x.shape[1:])))})",
           "add subtract multiply bitwise_and bitwise_or", ranks=AXES, writes=True),
    *calls(SUMMED, "fc", "xp.add.at({x}, {index(x.shape[0], (k := n(1, 8)))}, {kin(k, *x.shape[1:])})",
           ranks=AXES, needs=summable, writes=True),
    *calls(SERIAL, "iufc", "{x}[...] @= {kin(x.shape[-1], x.shape[-1])}",
           ranks=MATRICES, needs=tame, writes=True),
]  # fmt: skip

REDUCE = "xp.FN({x}, {axes}, keepdims={flag})"
REDUCE_WHERE = "xp.FN({x}, {axes}, keepdims={flag}{where})"
METHOD = "{x}.FN({axis_or_none})"
REDUCTIONS = [
    *calls(SUMMED, ANY, (REDUCE_WHERE + "\n") * 3, "sum mean", needs=summable),
    *calls(SUMMED, ANY, REDUCE_WHERE, "nansum nanmean var std nanvar nanstd", needs=summable),
    *calls(SUMMED, ANY, METHOD, "sum mean var std cumsum", needs=summable),
    *calls(SUMMED, ANY, REDUCE_WHERE, "prod nanprod", needs=factors),
    *calls(SUMMED, ANY, METHOD, "prod cumprod", needs=factors),
    *calls(SUMMED, ANY, "xp.FN({x}, {axis_or_none})", "cumsum nancumsum", needs=summable),
    *calls(SUMMED, ANY, "xp.FN({x}, {axis_or_none})", "cumprod nancumprod", needs=factors),
    *calls(SUMMED, ANY, "xp.cumulative_prod({x}, axis={axis}, include_initial={flag})", needs=factors),
    *calls(SUMMED, ANY, """
        xp.cumulative_sum({x}, axis={axis}, include_initial={flag})
        xp.add.reduce({x}, {axis})
        xp.add.accumulate({x}, {axis})
        xp.trace({x}, {n(-2, 2)})
        {x}.trace()
        xp.linalg.trace({x}, offset={n(-2, 2)})
    """, ranks=AXES, needs=summable),
    *calls(SUMMED, "iuf", "xp.FN({x}, {axes}, initial=2)", "sum nansum", needs=summable),
    *calls(EQUAL, WHOLE, "xp.FN({x}, {axis_or_none}, {dtype('biu')})", "prod cumsum cumprod"),
    *calls(EQUAL, REAL, "xp.FN.reduce({x}, {axes})", "fmax fmin logical_and logical_or"),
    *calls(EQUAL, WHOLE, "xp.sum({x}, {axes}, {dtype('iu')}{maybe('initial=3')})"),
    *calls(EQUAL, ANY, REDUCE_WHERE + "\n" + METHOD, "all any"),
    *calls(EQUAL, ANY, "xp.count_nonzero({x}, axis={axes}, keepdims={flag})"),
    *calls(EQUAL, REAL, REDUCE, "max min amax amin nanmax nanmin ptp"),
    *calls(EQUAL, REAL, "xp.FN({x}, {axes}, initial=1{where})\n" + METHOD, "max min"),
    *calls(EQUAL, REAL, "xp.FN({x}, {axis_or_none}, keepdims={flag})", "argmax argmin nanargmax nanargmin"),
    *calls(EQUAL, REAL, METHOD, "argmax argmin"),
    *calls(EQUAL, REAL, "xp.FN.accumulate({x}, {axis})\nxp.FN.reduce({x}, {axis})", "maximum minimum"),
    *calls(ROUNDED, ANY, "xp.diff({x}, {n(1, 3)}, {axis})"),
    *calls(ROUNDED, ANY, "xp.diff({x}, axis={axis}, prepend={kin(*along(2))})"),
]  # fmt: skip

ORDERING = [
    *calls(MOVED, REAL, "xp.FN({x}, {axis}, descending={flag})\n" * 3, "sort argsort", ranks=AXES),
    *calls(EQUAL, REAL, UNARY, "unique unique_values unique_all unique_counts unique_inverse"),
    *calls(EQUAL, ANY, UNARY + "\n{x}.nonzero()", "nonzero argwhere flatnonzero where", ranks=AXES),
    *calls(EQUAL, REAL, "xp.FN({x}, {like(size)})", "union1d intersect1d setdiff1d isin", needs=finite),
    *calls(EQUAL, REAL, """
        {x}.argsort({axis}, stable=True)
        xp.unique({x}, True, True, True)
        xp.intersect1d({x}, {kin(size)}, return_indices=True)
        xp.isin({x}, {kin(*shape)}, invert={flag})
        xp.searchsorted(xp.sort({like(size)}), {x}, side={word('left right')})
        xp.sort({kin(*sizes(1))}).searchsorted({x})
        xp.searchsorted({(a := kin(size))}, {x}, sorter=xp.argsort({a}))
        xp.lexsort([{x}, {like(*x.shape)}], {axis})
        xp.partition({x}, {position}, {axis}).take({position}, {axis})
        xp.take_along_axis({x}, {x}.argpartition({position}, {axis}), {axis}).take({position}, {axis})
        (y := {x}.copy()).partition({position}, {axis}) or y.take({position}, {axis})
        xp.take_along_axis({x}, xp.argpartition({x}, {position}, {axis}), {axis}).take({position}, {axis})
        xp.bincount({index(size, *sizes(1), negative=False)}, minlength={n(0, 9)})
        xp.unravel_index({index(24, *sizes(n(1, 2)), negative=False)}, (2, 3, 4), order={word('C F')})
        xp.ravel_multi_index(({index(9, (k := size))}, {index(9, k)}), (3, 5), mode={word('wrap clip')})
        xp.asarray(xp.array_equal({x}, {pick(x, other)}, equal_nan={flag}))
        xp.asarray(xp.allclose({x}, {pick(x, other)}))
    """, ranks=AXES),
    *calls(EQUAL, REAL, """
        xp.unique({x}, True, True, True, axis={axis})
        xp.digitize({x}, xp.sort({like(size)})[::-1], right={flag})
        xp.digitize({x}, xp.sort({kin(size)}), right={flag})
        xp.histogram({x}, {pick(1, 4, 16)}, (-4, 4))[0]
        xp.histogram({x}, xp.sort({kin(n(2, 9))}))[0]
        xp.histogram2d({first(size)}, {like(*x.shape)}, 4, [(-4, 4), (0, 8)])[0].astype('int32')
    """, needs=tame),
    # NumPy rounds larger integers to floats first.
    *calls(EQUAL, REAL, "xp.histogram({x}, {n(1, 9)})[0]", needs=fits_float32),
]  # fmt: skip

STATISTICS = [
    *calls(SUMMED, "iuf", REDUCE, "median nanmedian", needs=moderate),
    *calls(NORMWISE, "iuf", """
        xp.FN({x}, {pick(0.0, 0.25, 0.5, 1.0)}, {axes}, method={word('linear lower higher nearest midpoint')})
    """, "quantile nanquantile percentile nanpercentile", needs=filled),
    *calls(NORMWISE, "f", """
        xp.FN({x}, xp.asarray([0.75, 0.0, 0.5], {x.dtype.name!r}), {axes}, keepdims={flag})
    """, "quantile nanquantile", needs=filled),
    *calls(EQUAL, "f", "xp.FN({x}, 0.5, {axes}, method={word('lower higher nearest')})",
           "quantile nanquantile"),
    *calls(EQUAL, REAL, "xp.pad({x}, {ns(0, 4, 2)}, {word('maximum minimum')}, stat_length={pick(None, 2)})",
           ranks=AXES),
    *calls(NORMWISE, "f", """
        xp.pad({x}, {ns(0, 4, 2)}, {word('mean median linear_ramp')})
        xp.gradient({x}, xp.arange({length}) ** 2, axis={axis}, edge_order={n(1, 2)})
        xp.trapezoid({x}, {kin(*pick((length,), x.shape))}, axis={axis})
        xp.histogram({x}, 4, (-4, 4), weights={kin(*x.shape)})[0]
        xp.cov({first(n(4, 9), size)}, {kin(*x.shape)}, False, aweights=abs({kin(x.shape[0])}) + 1)
        xp.interp({x}, xp.arange(3, dtype={x.dtype.name!r}), {kin(3)}, {pick('1, 2', 'period=4')})
    """, ranks=AXES, needs=tame_single),
    *calls(SUMMED, "iufc", """
        xp.average({x}, {axes}, returned={flag}, keepdims={flag})
        xp.var({x}, {axis}, ddof={int(length > 1)})
        xp.average({x}, {axis}, abs({kin(length)}) % 8 + 1)
        xp.trapezoid({x}, dx=0.5, axis={axis})
        xp.gradient({x}, 0.5, axis={axis}, edge_order={n(1, 2)})
        xp.polyval({kin(n(1, 3))}, {x})
        xp.vander({first(size)}, {n(0, 3)}, {flag})
    """, ranks=AXES, needs=tame),
    *calls(NORMWISE, "f", """
        xp.cov({first(size, n(2, 9))})
        xp.corrcoef({first(size, n(2, 9))})
        xp.unwrap({first(size, size)}, axis={axis})
        xp.bincount({index(size, (k := size), negative=False)}, {like(k)})
    """, needs=tame),
    *calls(NORMWISE, "f", "xp.interp({x}, xp.arange({(k := size)}, dtype={x.dtype.name!r}) - 2, {kin(k)})",
           needs=tame_single),
]  # fmt: skip

#: A program draws on the first three, and on a few entries of this.
FUNCTIONS = [
    *ELEMENTWISE, *CREATION, *MOVEMENT, *MORE_WRITES, *REDUCTIONS, *ORDERING, *STATISTICS, *PRODUCTS, *FFT,
    *LINALG, *SPATIAL,
]  # fmt: skip
ENTRIES = list(dict.fromkeys([*VIEWS, *WRITES, *ARITHMETIC, *FUNCTIONS]))
