"""The part of the table with products, transforms, factorisations and the six spatial ops."""

from .entries import ANY, AXES, MATRICES, REAL, calls
from .rules import (
    MOVED,
    NORMWISE,
    SERIAL,
    SPECTRAL,
    SUMMED,
    summable,
    tame,
    tame_single,
)

PRODUCTS = [
    *calls(SERIAL, ANY, """
        {x} @ {like(x.shape[-1], size)}
        {x} @ {kin(*within(x.shape[:-2]), x.shape[-1], size)}
        {x} @ {kin(size, x.shape[-1])}.T
        xp.matmul({x}, {like(x.shape[-1])})
        xp.matmul({first(size, size)}, {kin(*batch, x.shape[-1], size)})
        xp.linalg.matmul({like(size, x.shape[0])}, {x})
    """, ranks=AXES, needs=summable),
    # Here NumPy makes no NaN of 0 times infinity, or adds before it multiplies.
    *calls(SERIAL, ANY, """
        xp.dot({x}, {like(x.shape[-1], size)})
        {x}.dot({like(x.shape[-1])})
        xp.inner({x}, {like(size, x.shape[-1])})
        xp.vdot({x}, {like(*x.shape)})
        xp.vecdot({x}, {like(*x.shape)}, axis={axis})
        xp.linalg.vecdot({x}, {like(x.shape[-1])})
        xp.tensordot({x}, {like(size, length)}, axes=([{axis}], [1]))
        xp.linalg.tensordot({x}, {like(*x.shape[-2:], size)}, axes={min(x.ndim, 2)})
        xp.outer({x}, {like(size)})
        xp.linalg.outer({like(size)}, {like(size)})
        xp.kron({x}, {like(*ns(1, 3, n(1, 2)))})
        xp.einsum({word('...i,ij->...j ...i,ij->j... ...i,ij->...')}, {x}, {kin(x.shape[-1], size)})
        xp.einsum({word('ii ij->i ij->ji ii->i')}, {first((k := size), k)}).copy()
        xp.convolve({first(*sizes(1))}, {like(size)}, {word('full same valid')})
        xp.correlate({first(*sizes(1))}, {like(size)}, {word('full same valid')})
        xp.linalg.multi_dot([{first(size, size)}, {kin(x.shape[1], (k := size))}, {kin(k, size)}])
    """, ranks=AXES, needs=tame),
    *calls(SUMMED, "iufc", "xp.FN({first(*batch, 3)}, {like(*x.shape)})", "cross linalg.cross", needs=tame),
]  # fmt: skip

NORM = "norm={word('backward ortho forward')}"
FFT = [
    *calls(NORMWISE, ANY, f"xp.fft.FN({{x}}, {{pick(None, None, size)}}, {{axis}}, {NORM})\n" * 2,
           "fft ifft irfft hfft", ranks=AXES, needs=tame_single),
    *calls(NORMWISE, REAL, f"xp.fft.FN({{x}}, {{pick(None, None, size)}}, {{axis}}, {NORM})\n" * 2,
           "rfft ihfft", ranks=AXES, needs=tame),
    *calls(NORMWISE, ANY, f"xp.fft.FN({{x}}, {{pick(None, (size, size))}}, {{some_axes(2)}}, {NORM})",
           "fft2 ifft2 irfft2 fftn ifftn irfftn", ranks=MATRICES, needs=tame_single),
    *calls(NORMWISE, REAL, f"xp.fft.FN({{x}}, {{pick(None, (size, size))}}, {{some_axes(2)}}, {NORM})",
           "rfft2 rfftn", ranks=MATRICES, needs=tame),
]  # fmt: skip

SQUARE, MATRIX = "{first(*batch, (k := size), k)}", "{first(*batch, size, size)}"
#: Far from singular, and positive definite in either triangle.
DOMINANT = f"({SQUARE} / (abs({{x}}).max() + 1) + xp.eye({{k}}, dtype={{x.dtype.name!r}}) * {{k}})"
LINALG = [
    *calls(NORMWISE, "fc", f"""
        xp.linalg.cholesky({DOMINANT}, upper={{flag}})
        xp.linalg.inv({DOMINANT})
        xp.linalg.solve({DOMINANT}, {{kin(*pick((k,), (k, size)))}})
        xp.linalg.slogdet({DOMINANT})
        xp.linalg.matrix_power({DOMINANT}, {{n(-2, 3)}})
        xp.linalg.matrix_rank({DOMINANT})
        xp.linalg.qr({DOMINANT}[..., :{{size}}], mode={{word('reduced complete')}})
    """, needs=tame_single),
    # Vectors are unique only up to their signs, so the factors are multiplied together again.
    *calls(SPECTRAL, "fc", f"""
        xp.matmul(*xp.linalg.qr({MATRIX}))
        xp.linalg.cond({DOMINANT}, {{pick(None, 1, 2)}})
        xp.linalg.pinv({DOMINANT}[..., :{{size}}])
        xp.linalg.lstsq({DOMINANT}[..., :{{size}}], {{kin(k)}})[0]
        xp.linalg.svdvals({MATRIX})
        (lambda u, s, v: (u * s[..., None, :]) @ v)(*xp.linalg.svd({MATRIX}, full_matrices=False))
        xp.linalg.eigvalsh({SQUARE}, {{word('L U')}})
        (lambda w, v: (v * w[..., None, :]) @ v.mT.conj())(*xp.linalg.eigh({SQUARE}))
        xp.linalg.eigvals({DOMINANT}).sum(-1)
        xp.linalg.eig({DOMINANT})[0].sum(-1)
        xp.linalg.matrix_norm({MATRIX}, keepdims={{flag}}, ord={{pick(1, -1, 2, word('fro nuc'), 'xp.inf')}})
    """, needs=tame_single),
    *calls(SERIAL, "fc", f"xp.linalg.det({DOMINANT} / {{k}})", needs=tame_single),
    *calls(SUMMED, ANY, """
        xp.linalg.vector_norm({x}, axis={axes}, keepdims={flag}, ord={pick(1, 2, 3, 'xp.inf', '-xp.inf')})
        xp.linalg.norm({x}, axis={axis_or_none})
    """, ranks=AXES, needs=tame),
]  # fmt: skip

SPATIAL = [
    *calls(SERIAL, REAL, """
        xp.conv({layer(transposed=False)})
        xp.conv_transpose({layer(transposed=True)})
    """ * 8, needs=tame),
    *calls(MOVED, REAL, """
        xp.max_pool({pooling}, return_indices={flag})
        xp.max_unpool({unpooling})
        xp.max_unpool(*xp.max_pool({pooling}, return_indices=True), {undoing})
    """ * 3),
    *calls(MOVED, ANY, """
        xp.depth_to_space({image((b := n(1, 4)) ** 2 * n(1, 3), size, size)}, {b}, {blocks})
        xp.space_to_depth({image(n(1, 5), (b := n(1, 4)) * n(1, 5), b * size)}, {b}, {blocks})
    """ * 3),
]  # fmt: skip
