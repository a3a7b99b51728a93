"""A whole transform, as steps.

A real signal of even length is transformed as half as many complex points, each a pair of samples.
A length with a large prime factor becomes a convolution of an easier length, by Bluestein's method.
"""

from itertools import product

from ..._core import dtypes
from ..._core.storage import storage_of
from ..._core.view import ceil_div, dense
from ..._graph.fft import Fourier
from ..elementwise import SMALL_SIZE
from ..job import Job, Launch, Operand, Variant
from ..kernel import THREADS, Kernel
from .factors import convolution_length, is_smooth, split
from .passes import Sink, Source, Step, run_step, set_circle, sink_into
from .tiles import fits_in_halves, longest_line

#: The most terms in one sum of the direct kernel.
_LONGEST_SUM = 32
#: Fewer of the very longest tiles would leave most of a card idle, and not repay their long compile.
_FEWEST_HALVED = 64


def line_bytes(op: Fourier) -> int:
    """What one line takes of a spare buffer."""
    points = op.length // 2 if op.kind in ("rfft", "irfft") and op.length % 2 == 0 else op.length
    points = points if is_smooth(points) else convolution_length(points)
    return points * dtypes.promote(op.storage.dtype, complex).itemsize


class _Transformer:
    """Gathers the launches of one job."""

    def __init__(self, job: Job[Fourier], is_tiled: bool) -> None:
        self._job = job
        self._is_tiled = is_tiled
        self._dtype = dtypes.promote(job.op.storage.dtype, complex)
        self._launches: list[Launch] = []
        self._spares: dict[int, list[Operand]] = {}
        self._tables: tuple[Operand, Operand] | None = None

    def launches(self) -> list[Launch]:
        """The lines go in as many batches as it takes for a spare buffer to hold one."""
        op, (operand,) = self._job.op, self._job.operands
        outer, kept, inner = op.shape
        lines = self._job.caps.binding_bytes // line_bytes(op)
        rows, columns = max(1, lines // inner), min(lines, inner)
        for row, column in product(range(0, outer, rows), range(0, inner, columns)):
            view = operand.view.narrow(0, row, min(rows, outer - row))
            view = view.narrow(2, column, min(columns, inner - column))
            sink = Sink(self._job.tail, kept, inner, row * kept * inner + column, swaps=op.is_inverse)
            self._batch(
                Source(operand._replace(view=view), swaps=op.is_inverse), sink._replace(scale=op.scale)
            )
        return self._launches

    def _batch(self, source: Source, sink: Sink) -> None:
        op = self._job.op
        length = op.length
        if op.kind == "rfft" and length % 2:
            self._transform(source, length, sink._replace(form="half"))
        elif op.kind == "rfft":
            self._even_rfft(source._replace(form="pairs", period=length), sink._replace(scale=op.scale / 2))
        elif op.kind == "irfft" and length % 2:
            self._transform(
                source._replace(form="hermitian", period=length), length, sink._replace(form="real")
            )
        elif op.kind == "irfft":
            source = source._replace(form="tangled", period=length)
            self._transform(source, length // 2, sink._replace(form="pairs", kept=length // 2))
        else:
            self._transform(source, length, sink)

    def _even_rfft(self, source: Source, sink: Sink) -> None:
        """Each result mixes two opposite points of the pairs' transform, which only a tile holds together."""
        half = source.period // 2
        if self._is_tiled and half > 1 and is_smooth(half):
            self._transform(source, half, sink._replace(form="untangled", period=source.period))
        else:
            packed = Source(self._transform(source, half), "untangled", source.period)
            self._step(packed, Step(half + 1, 1, 1), sink)

    def _transform(self, source: Source, length: int, sink: Sink | None = None) -> Operand:
        """Returns the buffer with the result, which without a sink is a spare one."""
        if not is_smooth(length):
            return self._bluestein(source, length, sink)
        done = 1
        for radix in self._radices(source, length):
            blocks = length // (done * radix)
            source = Source(self._step(source, Step(blocks, radix, done), sink if blocks == 1 else None))
            done *= radix
        return source.operand

    def _radices(self, source: Source, length: int) -> tuple[int, ...]:
        if not self._is_tiled:
            return split(length, _LONGEST_SUM)
        limits = (self._dtype.itemsize, self._job.caps.workgroup_bytes)
        lines, _, inner = source.operand.view.shape
        # Untangling takes a whole line in workgroup memory.
        may_halve = source.form != "pairs" and lines >= _FEWEST_HALVED and fits_in_halves(length, *limits)
        is_one_tile = inner == 1 and (length <= longest_line(False, *limits) or may_halve)
        return (length,) if is_one_tile else split(length, longest_line(True, *limits))

    def _step(self, source: Source, step: Step, sink: Sink | None) -> Operand:
        sink = sink or self._spare_sink(source, step.blocks * step.radix * step.done)
        self._launches.append(run_step(source, sink, step, self._dtype, self._job.caps, self._is_tiled))
        return sink.tail.stores[0]

    def _spare_sink(self, source: Source, length: int) -> Sink:
        """Steps go back and forth between two buffers."""
        outer, _, inner = source.operand.view.shape
        view, spares = dense((outer, length, inner)), self._spares.setdefault(length, [])
        usable = [one for one in spares if one.slot != source.operand.slot and one.view.size >= view.size]
        if not usable:
            spares.append(self._scratch(*view.shape))
        return sink_into((usable or spares)[-1]._replace(view=view))

    def _scratch(self, *shape: int) -> Operand:
        return self._job.scratch(storage_of(self._dtype), *shape)

    def _bluestein(self, source: Source, length: int, sink: Sink | None) -> Operand:
        """With c[k] = exp(-pi i k^2 / length), the transform of x is c * convolve(c * x, conj(c))."""
        padded = convolution_length(length)
        chirp, spectrum = self._tables = self._tables or self._chirp_and_spectrum(length, padded)
        signal = self._transform(source._replace(weights=chirp, weighted=length), padded)

        sink = sink or self._spare_sink(Source(signal), length)
        # Swapping is conjugating, but for a factor i. So the swaps that invert the second transform also
        # supply the conjugate of the chirp's spectrum, and undo the conjugate that a sink takes.
        filtered = Source(signal, swaps=True, weights=spectrum, weighted=padded)
        return self._transform(filtered, padded, sink._replace(swaps=not sink.swaps, weights=chirp))

    def _chirp_and_spectrum(self, length: int, padded: int) -> tuple[Operand, Operand]:
        chirp, spectrum = self._scratch(1, padded, 1), self._scratch(1, padded, 1)
        kernel = Kernel("fft/chirp", self._job.caps)
        kernel.write("chirp", chirp)
        kernel.set(length=length, padded=padded)
        set_circle(kernel, "period", 2 * length, self._dtype)
        self._launches.append(kernel.launch(ceil_div(padded, THREADS), dtype=self._dtype))
        self._transform(Source(chirp), padded, sink_into(spectrum)._replace(scale=1 / padded))
        return chirp, spectrum


FOURIER_VARIANTS: tuple[Variant[Fourier], ...] = (
    Variant(
        "tiled",
        "A workgroup transforms whole lines in registers, so most lengths take one trip through memory.",
        lambda job: _Transformer(job, True).launches(),
        wins=lambda op, caps: op.shape[0] * op.length * op.shape[2] > SMALL_SIZE,
    ),
    Variant(
        "direct",
        "A thread sums one point. One kernel serves all lengths, so small arrays rarely compile.",
        lambda job: _Transformer(job, False).launches(),
    ),
)
