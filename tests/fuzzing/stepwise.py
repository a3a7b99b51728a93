"""Running a program a step at a time, on the device and on a mirror of its arrays in NumPy."""

import functools
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import gputensor as gt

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
        scope = _run_on_numpy(self.marked.replace(TARGET, "target_"), variables | copies, "exec")
        return {name.removeprefix("target_"): scope[name] for name in (*self.results, *copies)}

    @property
    def names(self):
        return set(re.findall(r"\bv\d+\b", self.text))


@functools.lru_cache(256)
def compiled(text, mode="exec"):
    return compile(text, "<program>", mode)


def _run_on_numpy(text, variables, mode):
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


class Stepwise:
    """The mirror holds the device's own values, and its arrays alias each other as NumPy decides."""

    def __init__(self, has_float64):
        self.has_float64 = has_float64
        self.mirror = {}
        self.steps = []
        #: The steps that wait for the device, which `jit` refuses.
        self.waiting = set()
        self._scope = {"xp": gt, "values": values}

    def run(self, step):
        want = self._expected(step)
        self.steps.append(step)
        try:
            before = gt.stats().readbacks
            exec(compiled(step.text), self._scope)
            if gt.stats().readbacks > before:
                self.waiting.add(step)
            got = {name: np.asarray(self._scope[name]) for name in want}
        except Exception as error:
            if "this device has no float64" in str(error) and self._needs_float64(step):
                self.steps.pop()
                raise Unfit(str(error)) from error
            raise Mismatch(f"raised {error!r}") from error
        for name in want:
            self._judge(step, name, got[name], np.asarray(want[name]))
        for name in want:
            self._adopt(name, got[name], want[name], is_new=name in step.results)

    def finish(self):
        """No step may have changed more than it should."""
        for name, want in self.mirror.items():
            require_equal(f"at the end, {name}", np.asarray(self._scope[name]), np.asarray(want))

    def evaluate(self, expression):
        return _run_on_numpy(expression.replace(TARGET, ""), self.mirror, "eval")

    def new_names(self, count):
        return tuple(f"v{len(self.mirror) + at}" for at in range(count))

    def dtype_for(self, step, numpys):
        sources = [self.mirror[name].dtype for name in step.operands]
        sources += map(np.dtype, _DTYPE_NAME.findall(step.text))
        return rules.expected_dtype(numpys, sources, self.has_float64)

    def _expected(self, step):
        """NumPy's value for each variable that the step makes or writes."""
        if not (step.names - set(step.results)) <= self.mirror.keys():
            raise Unfit("it uses a variable that no step makes")
        operands = [np.asarray(self.mirror[name]) for name in step.operands]
        if not step.rule.moves and any(rules.is_subnormal(x).any() for x in operands):
            raise Unfit("an operand is subnormal")
        if not all(map(step.needs, operands)):
            raise Unfit("an operand is out of range")
        want = step.on_numpy(self.mirror)
        if any(np.size(x) > _MAX_ELEMENTS for x in want.values()):
            raise Unfit("a result is too large")
        return want

    def _needs_float64(self, step):
        operands = [np.asarray(self.mirror[name]) for name in step.operands]
        return any(x.dtype.kind in "iu" and (abs(x.astype("float64")) > 2**24).any() for x in operands)

    def _judge(self, step, name, got, want):
        dtype = self.dtype_for(step, want.dtype)
        is_right = None
        if (got.shape, got.dtype) == (want.shape, dtype):
            dtypes = [dtype, *(self.mirror[operand].dtype for operand in step.operands)]
            epsilon = max((float(np.finfo(one).eps) for one in dtypes if one.kind in "fc"), default=0)
            rng = np.random.default_rng(0)
            exact = functools.partial(self._exact, step, name, rng)
            is_right = rules.right_elements(step.rule, got, want, exact, epsilon)
        require_equal(name, got, want.astype(dtype), is_right)

    def _exact(self, step, name, rng, nudge):
        wide = {}
        for operand in step.operands:
            x = np.asarray(self.mirror[operand])
            x = x.astype(np.result_type(x, "float64"))
            if not step.rule.reorders:
                x = x.astype(np.result_type(x, np.longdouble))
            elif nudge:
                size = abs(x).max(initial=0) if step.rule.normwise else abs(x)
                noise = rng.uniform(-1, 1, (2, *x.shape)) * nudge * np.nan_to_num(size, posinf=0)
                x = x + (noise[0] + 1j * noise[1] if x.dtype.kind == "c" else noise[0])
            wide[operand] = np.asarray(x)
        try:
            return np.asarray(step.on_numpy(self.mirror | wide)[name])
        except Unfit as error:
            raise Mismatch(f"{name} is not NumPy's, which has no exact result: {error}") from error

    def _adopt(self, name, got, want, is_new):
        if not is_new:
            self.mirror[name][...] = got
        elif not isinstance(want, np.ndarray) or (want.base is None and gt.isscalar(self._scope[name])):
            self.mirror[name] = got[()]
        elif any(np.may_share_memory(want, other) for other in self.mirror.values()):
            self.mirror[name] = want
        else:
            # Whether a later reshape is a view depends on the order in memory, which is not promised.
            order = np.argsort([-abs(stride) for stride in self._scope[name].strides], stable=True)
            self.mirror[name] = got.transpose(order).copy().transpose(np.argsort(order))
            self.mirror[name].flags.writeable = want.flags.writeable
        if is_new:
            self._check_aliases(name)

    def _check_aliases(self, name):
        for other, x in self.mirror.items():
            if other != name and isinstance(x, np.ndarray) and x.flags.writeable:
                is_shared = np.shares_memory(self.mirror[name], x)
                if is_shared != gt.shares_memory(self._scope[name], self._scope[other]):
                    raise Mismatch(f"{name} must {'' if is_shared else 'not '}be a view of {other}")
