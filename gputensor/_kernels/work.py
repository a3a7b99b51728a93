"""How long a launch takes a weak card, counted in float32 multiply-adds.

A desktop resets a GPU that spends about two seconds on one submit. So a submit holds no more than
`Capabilities.submit_work`, and a longer launch is cut into ranges of its workgroups.
"""

from math import prod

from .._core import dtypes
from .._core.dtypes import DType
from .._graph.primitives import CHEAP_FUNCTIONS
from .job import Expression, Operand

#: WebGPU does not tell how many cores a device has. Assuming many costs a small one little.
CORES = 132
_BYTE = 8
#: An access to a place that the data chooses, which moves a whole line of the cache.
SCATTERED = 64 * _BYTE
#: An instruction or two with the addressing around it, and a function such as `sin`.
CHEAP_OP = 8
COSTLY_OP = 128
_DOUBLE = 8


def arithmetic(count: int, dtype: DType) -> int:
    """Of so many multiply-adds in this dtype."""
    return count * (_DOUBLE if dtype in dtypes.SINGLE_OF_DOUBLE else 1) * (4 if dtype.kind == "c" else 1)


def traffic(operand: Operand) -> int:
    """Of moving each element once. What a broadcast repeats comes from the cache."""
    return operand.view.unrepeated_size * operand.storage.itemsize * _BYTE


def evaluation(expression: Expression) -> int:
    ops = sum(
        arithmetic(CHEAP_OP if term.function in CHEAP_FUNCTIONS else COSTLY_OP, term.operand_dtypes[0])
        for term in expression.terms
    )
    return prod(expression.shape) * (ops + CHEAP_OP * len(expression.loads))


def groups_in_a_piece(groups: int, work: int, budget: int) -> int:
    """As many as the budget allows, in whole waves: a part of a wave takes as long as all of it."""
    most, wave = max(1, groups * budget // work), 2 * CORES
    return most - most % wave if most > wave else most
