"""Kernels for the primitives that scan, search and sort."""

from ..._graph.ordering import Compact, CountByTiles, CountKeys, Scan, Search, Sort, Tally
from ..job import VariantTable
from .compact import COMPACT_VARIANTS, COUNT_VARIANTS
from .count_keys import COUNT_KEYS_VARIANTS
from .scan import SCAN_VARIANTS
from .search import SEARCH_VARIANTS
from .sort import SORT_VARIANTS
from .tally import TALLY_VARIANTS

VARIANTS: VariantTable = {
    Compact: COMPACT_VARIANTS,
    CountByTiles: COUNT_VARIANTS,
    CountKeys: COUNT_KEYS_VARIANTS,
    Scan: SCAN_VARIANTS,
    Search: SEARCH_VARIANTS,
    Sort: SORT_VARIANTS,
    Tally: TALLY_VARIANTS,
}
