"""The primitives that run a user's WGSL."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._core.dtypes import DType
from .._core.storage import Storage
from .._core.view import Shape
from .primitives import Map, Primitive


class UserFunction(str):
    """The name of a user's elementwise function, which carries its WGSL to the kernels that call it.

    The name ends in a digest of that WGSL, so equal names mean equal code.
    """

    #: As the user wrote it.
    own_name: str
    #: Declares `<name>_<type of the first operand>`, as the library would.
    code: str


@dataclass(frozen=True)
class UserMap(Map):
    """A `Map` whose function is a `UserFunction` without loops."""

    #: The same function on NumPy arrays.
    on_host: Callable[..., Any] | None


@dataclass(frozen=True)
class UserLoop(Primitive):
    """Like `UserMap`, for a function with a loop.

    Fused kernels also compute on the garbage past an array's end, and on that a loop might never finish.
    """

    function: UserFunction
    operand_dtypes: tuple[DType, ...]
    on_host: Callable[..., Any] | None

    takes_epilogue = True


@dataclass(frozen=True)
class UserShader(Primitive):
    """`(*written, *read, *words)`: a whole compute shader. Each result starts out as one of `written`.

    The arrays are dense from the start of their buffers. The words are scalars, and fill its uniform.
    """

    name: str
    #: With the entry point `main`, and the bindings numbered as the operands are.
    code: str
    other_results: tuple[tuple[Shape, Storage], ...]
    buffers: int
    workgroups: tuple[int, int, int]
    #: Takes the operands as NumPy arrays, and writes to the first ones.
    on_host: Callable[..., Any] | None

    overwrites = True

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return self.other_results
