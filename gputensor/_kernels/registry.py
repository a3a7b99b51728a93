"""The variants of each primitive."""

from .._graph.primitives import Assign, Map, MatMul, Passed, Reduce, Require
from .._graph.reductions import ArgReduce, Average, Variance
from .._graph.spatial import Convolve, MaxPool, MaxUnpool
from . import fft, indexed, linalg, ordering, user
from .checks import PASSED_VARIANTS, REQUIRE_VARIANTS
from .conv import CONVOLVE_VARIANTS
from .elementwise import ASSIGN_VARIANTS, MAP_VARIANTS
from .job import VariantTable
from .matmul import MATMUL_VARIANTS
from .pool import POOL_VARIANTS
from .reduce import REDUCE_VARIANTS
from .unpool import UNPOOL_VARIANTS

VARIANTS: VariantTable = {
    **fft.VARIANTS,
    **indexed.VARIANTS,
    **linalg.VARIANTS,
    **ordering.VARIANTS,
    **user.VARIANTS,
    ArgReduce: REDUCE_VARIANTS,
    Assign: ASSIGN_VARIANTS,
    Average: REDUCE_VARIANTS,
    Convolve: CONVOLVE_VARIANTS,
    Map: MAP_VARIANTS,
    MatMul: MATMUL_VARIANTS,
    MaxPool: POOL_VARIANTS,
    MaxUnpool: UNPOOL_VARIANTS,
    Passed: PASSED_VARIANTS,
    Reduce: REDUCE_VARIANTS,
    Require: REQUIRE_VARIANTS,
    Variance: REDUCE_VARIANTS,
}
