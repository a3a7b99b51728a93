"""Kernels for the primitives that gather and scatter by index."""

from ..job import VariantTable

VARIANTS: VariantTable = {}
