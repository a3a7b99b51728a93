"""Kernels for `Convolve`, transposed or not.

The fast variants multiply by zero where a tap falls outside the input. In an ordinary convolution
that is the definition. In a transposed one such a tap is absent, and an infinite weight would make
a NaN of it. So until the host knows that the filter is finite, the general kernel follows the fast
one, and returns at once if it is.
"""

from collections.abc import Callable
from functools import lru_cache

from ..._core.capabilities import Capabilities
from ..._core.view import MEMO_SIZE
from ..._graph.spatial import Convolve, Packing
from ..job import Job, Launch, Variant, choose
from . import blocks, direct, general, implicit_gemm, patch, rows, winograd

_Rule = Callable[[Convolve, Capabilities], bool]


def _packed(
    name: str, note: str, build: Callable[[Job[Convolve]], list[Launch]], applies: _Rule, wins: _Rule
) -> Variant[Convolve]:
    """A fast variant, which reads a packed filter."""
    return Variant(
        name,
        note,
        lambda job: build(job) + (general.build(job) if "is_finite" in job.op.operands else []),
        applies=lambda op, caps: _may_pack(op) and applies(op, caps),
        wins=wins,
    )


def _may_pack(op: Convolve) -> bool:
    """Whether the call came with a packed filter, or is still asking which one to bring."""
    return not op.operands or "packed" in op.operands


CONVOLVE_VARIANTS: tuple[Variant[Convolve], ...] = (
    _packed(
        "patch",
        "Few filters and many channels: sums stay in registers, and a workgroup loads each input once.",
        patch.build,
        patch.applies,
        patch.wins,
    ),
    _packed(
        "rows",
        "Depthwise with channels last, where a pixel fills no whole sectors: a warp stores a run of a row.",
        rows.build,
        rows.applies,
        rows.wins,
    ),
    _packed(
        "direct",
        "Few filters or channels, as in a depthwise layer, or a small layer: a thread loads its own inputs.",
        direct.build,
        blocks.applies,
        direct.wins,
    ),
    _packed(
        "winograd",
        "Many channels, and 2 or 3 taps to an output on each axis: transforms save over half the products.",
        winograd.build,
        winograd.applies,
        winograd.wins,
    ),
    _packed(
        "gemm",
        "Many filters: one tiled matrix product for each group of stride phases, with no zeros inserted.",
        implicit_gemm.build,
        implicit_gemm.applies,
        implicit_gemm.wins,
    ),
    Variant(
        "general",
        "One output at a time, from the filter as given: for huge single filters, and those not finite.",
        general.build,
    ),
)
_PACKINGS = {
    "patch": patch.packing,
    "rows": rows.packing,
    "direct": direct.packing,
    "winograd": winograd.packing,
    "gemm": implicit_gemm.packing,
}


@lru_cache(MEMO_SIZE)
def filter_packing(op: Convolve, caps: Capabilities) -> Packing | None:
    """The packed filter that the variant for `op` reads, if it reads one."""
    packing = _PACKINGS.get(choose(CONVOLVE_VARIANTS, op, caps).name)
    return packing(op, caps) if packing else None
