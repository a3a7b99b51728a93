"""Kernels for Fourier transforms."""

from ..._graph.fft import Fourier
from ..job import VariantTable
from .transform import FOURIER_VARIANTS

VARIANTS: VariantTable = {Fourier: FOURIER_VARIANTS}
