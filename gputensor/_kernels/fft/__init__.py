"""Kernels for Fourier transforms."""

from ..job import VariantTable

VARIANTS: VariantTable = {}
