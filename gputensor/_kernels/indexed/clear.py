"""Zeroing a scratch table."""

from ..._core.capabilities import Capabilities
from ..._core.storage import VECTOR_BYTES, WORD_BYTES
from ..._core.view import ceil_div
from ..job import Launch, Operand
from ..kernel import THREADS, Kernel


def clear(table: Operand, caps: Capabilities, marks: Operand | None = None) -> Launch:
    """With `marks`, only if the first word of that is not 0."""
    kernel = Kernel("indexed/clear", caps)
    kernel.write("table", table, VECTOR_BYTES // WORD_BYTES)
    if marks:
        kernel.read("marks", marks)
    kernel.set(words=table.view.size)
    groups = ceil_div(table.view.size * WORD_BYTES, THREADS * VECTOR_BYTES)
    return kernel.launch(groups, is_screened=marks is not None)
