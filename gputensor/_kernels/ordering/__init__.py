"""Kernels for the primitives that scan, search and sort."""

from ..job import VariantTable

VARIANTS: VariantTable = {}
