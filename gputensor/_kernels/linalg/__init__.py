"""Kernels for matrix factorisations and solves."""

from ..job import VariantTable

VARIANTS: VariantTable = {}
