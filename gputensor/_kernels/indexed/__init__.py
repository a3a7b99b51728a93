"""Kernels for the primitives that gather and scatter by index."""

from ..._graph.indexed import Gather, Join, JoinRows, Scatter, TrustedGather
from ..job import VariantTable
from .gather import GATHER_VARIANTS
from .join import JOIN_ROWS_VARIANTS, JOIN_VARIANTS
from .scatter import SCATTER_VARIANTS

VARIANTS: VariantTable = {
    Gather: GATHER_VARIANTS,
    Join: JOIN_VARIANTS,
    JoinRows: JOIN_ROWS_VARIANTS,
    Scatter: SCATTER_VARIANTS,
    TrustedGather: GATHER_VARIANTS,
}
