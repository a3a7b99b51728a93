"""Kernels that move a verdict between an array and a check's status words."""

from .._graph.primitives import Passed, Require
from .job import Job, Launch, Op, Variant
from .kernel import Kernel


def _launch(job: Job[Op], template: str) -> list[Launch]:
    kernel = Kernel(template, job.caps)
    for operand in job.operands:
        kernel.read("condition", operand)
        kernel.set(offset=operand.view.offset)
    kernel.write("verdict", job.result, job.result.storage.per_word)
    kernel.use_status()
    return [kernel.launch(1)]


REQUIRE_VARIANTS: tuple[Variant[Require], ...] = (
    Variant("require", "One thread.", lambda job: _launch(job, "checks/require")),
)
PASSED_VARIANTS: tuple[Variant[Passed], ...] = (
    Variant("passed", "One thread.", lambda job: _launch(job, "checks/passed")),
)
