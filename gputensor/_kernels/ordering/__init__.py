"""Kernels for the primitives that scan, search and sort."""

from ..._graph.ordering import ArgReduce, Average, Compact, CountByTiles, Scan, Search, Sort, Tally, Variance
from ..job import VariantTable
from ..reduce import REDUCE_VARIANTS
from .compact import COMPACT_VARIANTS, COUNT_VARIANTS
from .scan import SCAN_VARIANTS
from .search import SEARCH_VARIANTS
from .sort import SORT_VARIANTS
from .tally import TALLY_VARIANTS

VARIANTS: VariantTable = {
    ArgReduce: REDUCE_VARIANTS,
    Average: REDUCE_VARIANTS,
    Compact: COMPACT_VARIANTS,
    CountByTiles: COUNT_VARIANTS,
    Scan: SCAN_VARIANTS,
    Search: SEARCH_VARIANTS,
    Sort: SORT_VARIANTS,
    Tally: TALLY_VARIANTS,
    Variance: REDUCE_VARIANTS,
}
