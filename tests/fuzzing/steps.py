"""One statement of a program, and what NumPy expects of it."""

import functools
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import reference, rules
from .data import values

TARGET = "$"
_MAX_ELEMENTS = 40_000
_DTYPE_NAME = re.compile(r"'((?:u?int|float|complex)\d+)'")


class Unfit(Exception):
    """NumPy refuses the step, or nothing is promised for its operands. Nothing has changed."""


class Mismatch(Exception):
    pass


@dataclass(frozen=True)
class Step:
    #: A statement, with `TARGET` before the variable where it is written to.
    marked: str
    rule: rules.Rule = rules.MOVED
    #: The variables that it computes with, as opposed to masks and indices.
    operands: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    written: str | None = None
    #: What each operand must pass.
    needs: Callable = lambda x: True

    @property
    def text(self):
        return self.marked.replace(TARGET, "")

    def on_numpy(self, variables):
        """What it makes or writes. It writes to a copy: NumPy does not always notice an overlap."""
        copies = {f"target_{self.written}": variables[self.written].copy()} if self.written else {}
        scope = run_on_numpy(self.marked.replace(TARGET, "target_"), variables | copies, "exec")
        return {name.removeprefix("target_"): scope[name] for name in (*self.results, *copies)}

    @property
    def is_input(self):
        return " = xp.asarray(values(" in self.marked

    @property
    def names(self):
        return set(re.findall(r"\bv\d+\b", self.text))


@functools.lru_cache(256)
def compiled(text, mode="exec"):
    return compile(text, "<program>", mode)


def run_on_numpy(text, variables, mode):
    """The value of an expression, or the variables after a statement."""
    scope = {"xp": reference.xp, "values": values, **variables}
    try:
        with warnings.catch_warnings(action="ignore"):
            value = eval(compiled(text, mode), scope)
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
        raise Unfit(repr(error)) from error
    return scope if mode == "exec" else value


def require_equal(name, got, want, is_right=None):
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        raise Mismatch(f"{name} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
    wrong = np.argwhere(~(rules.same(got, want) if is_right is None else is_right))
    if len(wrong):
        cases = [f"{at.tolist()} is {got[*at]!s}, not {want[*at]!s}" for at in wrong[:3]]
        raise Mismatch(f"{name} is wrong in {len(wrong)} of {got.size} elements: {'; '.join(cases)}")


def dtype_for(step, variables, numpys, has_float64):
    sources = [variables[name].dtype for name in step.operands]
    sources += map(np.dtype, _DTYPE_NAME.findall(step.text))
    return rules.expected_dtype(numpys, sources, has_float64)


class Expectation:
    """What a step must give, from the values that `variables` have now."""

    def __init__(self, step, variables, has_float64):
        if not (step.names - set(step.results)) <= variables.keys():
            raise Unfit("it uses a variable that no step makes")
        self._step, self._has_float64 = step, has_float64
        self._variables = {name: variables[name].copy() for name in step.names & variables.keys()}
        self.operands = [np.asarray(self._variables[name]) for name in step.operands]
        if not step.rule.moves and any(rules.is_subnormal(x).any() for x in self.operands):
            raise Unfit("an operand is subnormal")
        if not all(map(step.needs, self.operands)):
            raise Unfit("an operand is out of range")
        self.results = step.on_numpy(variables)
        if any(np.size(x) > _MAX_ELEMENTS for x in self.results.values()):
            raise Unfit("a result is too large")

    def check(self, name, got):
        want, is_right = np.asarray(self.results[name]), None
        dtype = dtype_for(self._step, self._variables, want.dtype, self._has_float64)
        if (got.shape, got.dtype) == (want.shape, dtype):
            dtypes = [dtype, *(x.dtype for x in self.operands)]
            epsilon = max((float(np.finfo(one).eps) for one in dtypes if one.kind in "fc"), default=0)
            exact = functools.partial(self._exact, name, np.random.default_rng(0))
            is_right = rules.right_elements(self._step.rule, got, want, exact, epsilon)
        require_equal(name, got, want.astype(dtype), is_right)

    def _exact(self, name, rng, nudge):
        rule, wide = self._step.rule, {}
        for operand, x in zip(self._step.operands, self.operands):
            x = x.astype(np.result_type(x, "float64"))
            if not rule.reorders:
                x = x.astype(np.result_type(x, np.longdouble))
            elif nudge:
                size = abs(x).max(initial=0) if rule.normwise else abs(x)
                noise = rng.uniform(-1, 1, (2, *x.shape)) * nudge * np.nan_to_num(size, posinf=0)
                x = x + (noise[0] + 1j * noise[1] if x.dtype.kind == "c" else noise[0])
            wide[operand] = np.asarray(x)
        try:
            return np.asarray(self._step.on_numpy(self._variables | wide)[name])
        except Unfit as error:
            raise Mismatch(f"{name} is not NumPy's, which has no exact result: {error}") from error
