"""Kernels for the primitives that scan, search and sort."""

from ..._graph.ordering import ArgReduce, Average, Compact, Scan, Search
from ..job import VariantTable
from ..reduce import REDUCE_VARIANTS
from .scan import COMPACT_VARIANTS, SCAN_VARIANTS
from .search import SEARCH_VARIANTS

VARIANTS: VariantTable = {
    ArgReduce: REDUCE_VARIANTS,
    Average: REDUCE_VARIANTS,
    Compact: COMPACT_VARIANTS,
    Scan: SCAN_VARIANTS,
    Search: SEARCH_VARIANTS,
}
