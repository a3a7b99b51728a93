"""An entry of the table of calls."""

from collections.abc import Callable
from dataclasses import dataclass

from .rules import Rule

#: Kinds of dtype, and ranks.
ANY, REAL, WHOLE = "biufc", "biuf", "biu"
AXES, MATRICES = range(1, 7), range(2, 7)


@dataclass(frozen=True)
class Entry:
    template: str
    rule: Rule
    #: The dtype kinds of its operands, and the ranks of `x`.
    kinds: str
    ranks: range
    needs: Callable
    #: Whether it is a statement that writes to `x`.
    writes: bool


def calls(rule, kinds, text, names="FN", *, ranks=range(7), needs=lambda x: True, writes=False):
    """An entry for each line of `text`, and for each of `names` in place of FN."""
    lines = [line.strip() for line in text.strip().splitlines()]
    return [
        Entry(line.replace("FN", name), rule, kinds, ranks, needs, writes)
        for line in lines
        if line
        for name in names.split()
    ]
