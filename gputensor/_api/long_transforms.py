"""Fourier transforms of lines so long that the buffers between a kernel's steps would not fit.

With c[m] = exp(-pi i m^2 / length), the transform of x is c * convolve(c * x, conj(c)). Here that
convolution is cut into blocks, each of which takes transforms that do fit.
"""

from __future__ import annotations

from math import pi

import gputensor as gt

from .._array import Array
from .._core.storage import storage_of
from .._core.view import power_of_two_below
from .._graph.fft import Fourier
from . import elementwise, mapping


def transform_in_blocks(op: Fourier, source: Array) -> Array:
    """What `record(op, source)` would give."""
    (outer, kept, inner), given = op.shape, source.shape[1]
    dtype = mapping.to_complex(source.dtype)
    most = source._device.most_elements(storage_of(dtype)) // (outer * inner)
    padded = power_of_two_below(most)
    block = padded // 2

    def chirp(first: int, count: int, sign: int) -> Array:
        m = gt.arange(first, first + count, device=source._device)[:, None]
        # Whole turns go while the square is an integer. As a float it would have lost the angle.
        steps = (m * m + op.length) % (2 * op.length) - op.length
        angles = steps.astype(mapping.to_real(dtype)) * (sign * pi / op.length)
        return elementwise.make_complex(gt.cos(angles), gt.sin(angles))

    sign = 1 if op.is_inverse else -1
    if op.kind == "irfft":
        # The other half of the spectrum doubles the real part. Its first and middle points count as real.
        is_inner = gt.arange(0, 2 * given, 2, device=source._device)[:, None] % op.length != 0
        source = gt.where(is_inner, 2 * source, source.real)
    results = []
    for start in range(0, kept, block):
        spectrum: Array | int = 0
        for first in range(0, given, block):
            terms = source[:, first : first + block]
            signal = gt.fft.fft(terms * chirp(first, terms.shape[1], sign), padded, 1)
            spectrum = signal * gt.fft.fft(chirp(start - first - block + 1, padded, -sign), axis=0) + spectrum
        count = min(block, kept - start)
        sums = gt.fft.ifft(spectrum, axis=1)[:, block - 1 : block - 1 + count]  # type: ignore[arg-type]
        points = sums * chirp(start, count, sign) * op.scale
        results.append(points.real if op.kind == "irfft" else points)
    return gt.concat(results, axis=1)
