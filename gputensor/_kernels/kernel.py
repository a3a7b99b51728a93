"""Assembling one dispatch: its bindings, its run-time parameters and its template's constants."""

from __future__ import annotations

import struct
from collections.abc import Hashable
from math import gcd
from typing import NamedTuple

import numpy as np

from .._core.capabilities import MAX_GROUPS_PER_AXIS, MAX_THREADS, Capabilities
from .._core.dtypes import DType
from .._core.shader import Shader
from .._core.storage import VECTOR_BYTES, WORD_BYTES, Storage
from .._core.view import ceil_div
from .job import STATUS, Launch, Operand
from .render import render
from .work import groups_in_a_piece, traffic

#: Threads in a workgroup, unless a kernel says otherwise.
THREADS = MAX_THREADS
#: Lavapipe silently ends the loops of a thread after 65535 trips in all. Kernels stay below this.
MAX_TRIPS = 60_000


class Binding(NamedTuple):
    """A buffer as `lib/buffers` declares it, with `<name>_load` and `<name>_store` functions."""

    name: str
    storage: Storage
    is_written: bool
    #: How many elements the `_run` functions move. Their index must be aligned to the cell.
    run: int
    #: "cells", "atomic" (words), "halves" (native float16), or "staged": cells that a whole
    #: workgroup stores together, thread `i` giving run `i`.
    form: str

    @property
    def cell_bytes(self) -> int:
        """The size of one access."""
        return max(WORD_BYTES, gcd(self.run * self.storage.itemsize, VECTOR_BYTES))

    @property
    def has_whole_words(self) -> bool:
        return self.run % self.storage.per_word == 0


class Kernel:
    """Parameters reach the template as `p.<name>`; only constants make a new shader."""

    def __init__(self, template: str, caps: Capabilities) -> None:
        self.template = template
        self.caps = caps
        self._bindings: list[Binding] = []
        self._slots: list[int] = []
        # Adding a zero that the compiler cannot see stops it from contracting and reassociating.
        self._parameters = {"zero": 0}
        self._divisors: list[str] = []
        self._scalars: list[tuple[str, Storage]] = []
        self._scalar_slots: list[int] = []
        self._has_status = False
        #: Fused expressions, as `lib/fused` renders them.
        self.fused: list[Hashable] = []
        #: Bindings and fused expressions count themselves. A kernel adds what its loops do. See `work`.
        self.work = 0

    def read(self, name: str, operand: Operand, run: int = 1, *, form: str = "cells") -> None:
        self._bind(Binding(name, operand.storage, False, run, form), operand)

    def write(self, name: str, operand: Operand, run: int = 1, *, form: str | None = None) -> None:
        """Runs that share a word with another thread's are written atomically."""
        shares_words = run % operand.storage.per_word != 0
        form = form or ("atomic" if shares_words else "cells")
        self._bind(Binding(name, operand.storage, True, run, form), operand)

    def use_status(self) -> None:
        """Give the template `status[p.status + i]`: the atomic words of this job's check, at first 0."""
        self._has_status = True

    def set(self, **parameters: int) -> None:
        self._parameters.update(parameters)

    def set_divisors(self, **divisors: int) -> None:
        """Parameters that also get `over_<name>(n)` and `peel_<name>(&n)`, for `n` below 2**31."""
        for name, divisor in divisors.items():
            self._divisors.append(name)
            self._parameters[name] = divisor
            if self.caps.int64:
                shift = (divisor - 1).bit_length()
                self._parameters[f"{name}_magic"] = (2**shift - divisor << 32) // divisor + 1
                self._parameters[f"{name}_shift"] = shift

    def set_real(self, name: str, value: float, dtype: DType) -> None:
        """A float of the dtype's precision, as the words `<name>0` and, for a double, `<name>1`."""
        words = np.array([value], np.finfo(dtype).dtype).view(np.uint32).tolist()
        self.set(**{f"{name}{number}": word for number, word in enumerate(words)})

    def set_scalar(self, name: str, operand: Operand) -> None:
        """A scalar that the plan fills in on each run; the template gets its bits from `<name>()`."""
        self._scalars.append((name, operand.storage))
        self._scalar_slots.append(operand.slot)

    def launch(self, groups: int, **constants: Hashable) -> Launch:
        """The template guards against the few groups too many that a large grid has."""
        parameters, pieces = self._parameters, self._pieces(groups)
        if pieces:
            parameters = {"first_group": 0, "all_groups": groups, **parameters}
        words = len(parameters) + self._has_status
        words += sum(ceil_div(storage.itemsize, WORD_BYTES) for _, storage in self._scalars)
        has_immediates = words * WORD_BYTES <= self.caps.immediate_bytes
        context: dict[str, Hashable] = {
            "THREADS": THREADS,
            "bindings": tuple(self._bindings),
            "parameters": tuple(parameters),
            "divisors": tuple(dict.fromkeys(self._divisors)),
            "scalars": tuple(self._scalars),
            "fused": tuple(self.fused),
            "has_status": self._has_status,
            "has_immediates": has_immediates,
            "has_int64": self.caps.int64,
            **constants,
        }
        written = [binding.is_written for binding in self._bindings] + [True] * self._has_status
        source = render(self.template, tuple(context.items()))
        values = [value & 0xFFFFFFFF for value in parameters.values()]
        return Launch(
            Shader(self.template, source, tuple(written), words * WORD_BYTES, has_immediates),
            tuple(self._slots + [STATUS] * self._has_status),
            struct.pack(f"<{len(values)}I", *values),
            tuple(self._scalar_slots),
            self._has_status,
            _grid(groups),
            self.work / self.caps.submit_work,
            pieces,
        )

    def _pieces(self, groups: int) -> tuple[tuple[int, tuple[int, int]], ...]:
        if self.work <= self.caps.submit_work or groups == 1:
            return ()
        size = groups_in_a_piece(groups, self.work, self.caps.submit_work)
        size -= size % min(size, MAX_GROUPS_PER_AXIS)  # Only the last may have groups to spare.
        return tuple((first, _grid(min(size, groups - first))) for first in range(0, groups, size))

    def _bind(self, binding: Binding, operand: Operand) -> None:
        self._bindings.append(binding)
        self._slots.append(operand.slot)
        self.work += traffic(operand)


def _grid(groups: int) -> tuple[int, int]:
    rows = ceil_div(groups, MAX_GROUPS_PER_AXIS)
    return ceil_div(groups, rows), rows
