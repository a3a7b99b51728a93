"""Kernels around a user's WGSL."""

from .._core.capabilities import Capabilities
from .._core.dtypes import DType
from .._core.shader import Shader
from .._core.storage import WORD_BYTES, storage_of
from .._core.user_code import UNTRUSTED, ExactShader
from .._core.view import ceil_div, dense
from .._graph.user import UserFunction, UserLoop, UserMap, UserShader
from .elementwise import MAP_VARIANTS, evaluate
from .fused import add_head, add_tail, walk_of, word_lanes
from .job import Expression, Job, Launch, Operand, Term, Value, Variant, VariantTable, size_of
from .kernel import THREADS, Kernel


def trial_of(
    function: UserFunction, operand_dtypes: tuple[DType, ...], result: DType, caps: Capabilities
) -> Shader:
    """A shader that calls the function and does nothing else, so that any fault in it is the user's."""
    kernel = Kernel("user/trial", caps)
    kernel.write("sink", Operand(0, dense(()), storage_of(result)))
    return kernel.launch(1, user_function=function, operand_dtypes=operand_dtypes, result=result).shader


def shader_of(name: str, code: str, written: int, buffers: int, words: int) -> ExactShader:
    bindings = (True,) * written + (False,) * (buffers - written)
    # A shader without a uniform is bound one all the same, and that cannot be empty.
    return ExactShader(name, f"{code}\n{UNTRUSTED}\n", bindings, WORD_BYTES * max(words, 1), False)


def _loop(job: Job[UserLoop]) -> list[Launch]:
    op, size = job.op, size_of(job.op)
    loads = tuple((Value(f"a{n}", operand.storage.dtype), operand) for n, operand in enumerate(job.operands))
    result = Value("v0", op.storage.dtype)
    term = Term(result, op.function, tuple(value for value, _ in loads), op.operand_dtypes)
    head = Expression(op.shape, loads, (term,), (result,))
    kernel = Kernel("user/loop", job.caps)
    add_head(kernel, head, walk_of(head, 1))
    lanes = word_lanes(job.tail)
    add_tail(kernel, job.tail, lanes)
    kernel.set(size=size)
    return [kernel.launch(ceil_div(size, lanes * THREADS), lanes=lanes, result=result.dtype)]


def _shader(job: Job[UserShader]) -> list[Launch]:
    op = job.op
    arrays, words = job.operands[: op.buffers], job.operands[op.buffers :]
    launches, written = [], [job.result]
    for start, result in zip(arrays[1:], job.siblings):
        written.append(result or job.scratch(start.storage, *start.view.shape))
        launches += evaluate(Expression.loading(start)._replace(stores=(written[-1],)), job.caps)
    bound = [*written, *arrays[len(written) :]]
    shader = shader_of(op.name, op.code, len(written), op.buffers, len(words))
    shader.binding_bytes = tuple(operand.view.size * operand.storage.itemsize for operand in bound)
    slots, scalars = tuple(operand.slot for operand in bound), tuple(word.slot for word in words)
    padding = b"" if words else bytes(WORD_BYTES)
    return [*launches, Launch(shader, slots, padding, scalars, False, op.workgroups)]


_LOOP_NOTE = "The function has a loop, so it gets a kernel that calls it on real elements only."

VARIANTS: VariantTable = {
    UserLoop: (Variant("guarded", _LOOP_NOTE, _loop),),
    UserMap: MAP_VARIANTS,
    UserShader: (Variant("as_written", "A whole shader runs as it is, and nothing fuses into it.", _shader),),
}
