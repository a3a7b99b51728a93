"""The primitive of Fourier transforms."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .primitives import Primitive

Kind: TypeAlias = Literal["fft", "ifft", "rfft", "irfft"]
Norm: TypeAlias = Literal["backward", "ortho", "forward"]


@dataclass(frozen=True)
class Fourier(Primitive):
    """NumPy's function `kind` along the middle axis of any view of shape `(outer, given, inner)`.

    The operand has the result's precision, and no more elements than the transform reads. Those that
    it lacks are zeros. It is real for "rfft", complex for "irfft", and either for the others.
    """

    kind: Kind
    length: int
    norm: Norm

    takes_epilogue = True
    scratch_bindings = 2  # The two tables of Bluestein's method.

    @property
    def is_inverse(self) -> bool:
        return self.kind in ("ifft", "irfft")

    @property
    def scale(self) -> float:
        """The factor by which the plain sums are multiplied."""
        if self.norm == "ortho":
            return float(self.length**-0.5)
        return 1 / self.length if self.is_inverse == (self.norm == "backward") else 1.0
