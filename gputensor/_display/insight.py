"""Seeing what runs: `explain` beforehand, and `profile` while it does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._api.recording import device_of
from .._array import Array
from .._engine.device import Device
from .._engine.profiling import KernelTime, Times, timing
from .._engine.reports import KernelReport, pending_kernels
from .._engine.selection import resolve_device
from . import markup
from .markup import MUTED, bytes_text, counted, tag

__all__ = ["explain", "profile"]

_COLUMNS = ("ms", "%", "calls", "GB/s", "kernel")


class Explanation:
    """What `explain` returns. It prints as a list of kernels, and a notebook also folds in their WGSL."""

    def __init__(self, device: Device, kernels: list[KernelReport], others: int) -> None:
        self.kernels = kernels
        if kernels:
            self._summary = f"{counted(len(kernels), 'kernel')} on {device}"
            self._summary += f", beside {others:,} for other pending arrays" * bool(others)
        else:
            reason = "it is computed already" if device.fuses else "the cpu device runs each op at once"
            self._summary = f"Nothing to run: {reason}"

    @property
    def wgsl(self) -> str:
        """The source of every dispatch, in order."""
        return "\n".join(
            f"// {number}. {kernel}\n{source}"
            for number, kernel in enumerate(self.kernels, 1)
            for source in kernel.wgsl
        )

    def __repr__(self) -> str:
        lines = [self._summary]
        for number, kernel in enumerate(self.kernels, 1):
            lines += [f"{number}. {kernel}", f"   {_cost(kernel)}", f"   {kernel.variant}: {kernel.why}"]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        items = [
            tag(
                "li",
                tag("b", kernel),
                tag("span", f" \N{MIDDLE DOT} {_cost(kernel)}", style=MUTED),
                tag("div", f"{kernel.variant}: {kernel.why}"),
                markup.folded("WGSL", markup.code("\n".join(kernel.wgsl))),
            )
            for kernel in self.kernels
        ]
        return str(markup.panel(self._summary, tag("ol", *items, style="margin:4px 0") if items else None))


def _cost(kernel: KernelReport) -> str:
    return f"{counted(len(kernel.wgsl), 'dispatch')}, {bytes_text(kernel.nbytes)} read and written"


def explain(x: Array, /, *others: Array) -> Explanation:
    """The kernels that would compute the arrays now. Nothing is run or compiled.

    The result prints each kernel with the ops fused into it, its variant and why that was chosen. Its
    `kernels` has the same as named tuples, and its `wgsl` is their source.

    >>> x = gt.asarray([1.0, 2.0])
    >>> len(gt.explain(gt.sum(x * x + 1)).kernels) <= 1  # All fused; none on "cpu", where nothing waits.
    True
    """
    arrays = (x, *others)
    for array in arrays:
        if not isinstance(array, Array):
            raise TypeError(
                f"explain: takes gputensor arrays, one to an argument, got {type(array).__name__}"
            )
    device = resolve_device(device_of("explain", *arrays))
    return Explanation(device, *pending_kernels(device, [array._cell for array in arrays]))


class Profile:
    """What `profile` gives. It prints as a table, and is complete once the block has ended."""

    def __init__(self, device: Device, times: Times, clock: str) -> None:
        self._device, self._times = device, times
        #: How the times were taken.
        self.clock = clock

    @property
    def rows(self) -> list[KernelTime]:
        """Each has `kernel`, `calls`, `seconds` and `gigabytes_per_second`. The slowest is first."""
        return sorted(self._times.values(), key=lambda row: -row.seconds)

    @property
    def seconds(self) -> float:
        """The time in kernels, which leaves out transfers and the gaps between them."""
        return sum(row.seconds for row in self.rows)

    def __repr__(self) -> str:
        lines = [_COLUMNS, *self._cells()]
        widths = [max(len(line[column]) for line in lines) for column in range(len(_COLUMNS) - 1)] + [0]
        return "\n".join([self._summary(), *("  ".join(map(str.rjust, line, widths)) for line in lines)])

    def _repr_html_(self) -> str:
        return str(markup.panel(self._summary(), markup.table(_COLUMNS, self._cells())))

    def _summary(self) -> str:
        calls = counted(sum(row.calls for row in self.rows), "kernel")
        return f"{calls} in {1e3 * self.seconds:.3f} ms on {self._device} ({self.clock})"

    def _cells(self) -> list[tuple[str, ...]]:
        total = self.seconds or 1.0
        return [
            (
                f"{1e3 * row.seconds:.3f}",
                f"{100 * row.seconds / total:.0f}",
                f"{row.calls:,}",
                f"{row.gigabytes_per_second:,.1f}",
                f"{row.kernel} [{row.kernel.variant}]",
            )
            for row in self.rows
        ]


@contextmanager
def profile(device: Device | str | None = None) -> Iterator[Profile]:
    """Time each kernel that the block runs on a device, by default the default one.

    Earlier work is finished first, and what the block leaves pending is run at its end. The result prints as
    a table of time and GB/s, and has `rows` and `seconds`.

    >>> x = gt.asarray(np.ones(1000, np.float32))
    >>> with gt.profile() as p:
    ...     y = gt.sqrt(x)
    >>> [(str(row.kernel), row.calls, row.kernel.nbytes) for row in p.rows]
    [('Map (1000,) float32 with sqrt', 1, 8000)]
    """
    target, times = resolve_device(device), Times()
    with timing(target, times) as clock:
        yield Profile(target, times, clock)
