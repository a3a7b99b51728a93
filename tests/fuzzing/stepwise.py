"""Running a program a step at a time, on the device and on a mirror of its arrays in NumPy."""

import numpy as np

import gputensor as gt

from .data import values
from .steps import TARGET, Expectation, Mismatch, Unfit, compiled, require_equal, run_on_numpy


class Stepwise:
    """The mirror holds the device's own values, and its arrays alias each other as NumPy decides."""

    def __init__(self, has_float64):
        self.has_float64 = has_float64
        self.mirror = {}
        self.steps = []
        #: The steps that wait for the device, which `jit` refuses.
        self.waiting = set()
        #: For each float result that depends on the order of operations: its step's number, its name, its
        #: value, and what it was checked against.
        self.sums = []
        self._views = set()
        self._scope = {"xp": gt, "values": values}

    def run(self, step):
        expected = Expectation(step, self.mirror, self.has_float64)
        self.steps.append(step)
        try:
            before = gt.stats().readbacks
            exec(compiled(step.text), self._scope)
            if gt.stats().readbacks > before:
                self.waiting.add(step)
            # Reads are what long runs wait for, and `finish` reads an input anyway.
            read = expected.results if step.is_input else self._scope
            results = {name: np.asarray(read[name]) for name in expected.results}
        except Exception as error:
            if "this device has no float64" in str(error) and any(map(_exceeds_float32, expected.operands)):
                self.steps.pop()
                raise Unfit(str(error)) from error
            raise Mismatch(f"raised {error!r}") from error
        for name, got in results.items():
            expected.check(name, got)
            if step.rule.reorders and got.dtype.kind in "fc":
                self.sums.append((len(self.steps) - 1, name, got, expected))
            if name == step.written:
                self.mirror[name][...] = got
            else:
                self.mirror[name] = self._mirrored(name, got, expected.results[name])
                self._check_aliases(name)

    def finish(self):
        """No step may have changed more than it should."""
        for name, want in self.mirror.items():
            if name not in self._views:
                require_equal(f"at the end, {name}", np.asarray(self._scope[name]), np.asarray(want))

    def evaluate(self, expression):
        return run_on_numpy(expression.replace(TARGET, ""), self.mirror, "eval")

    def new_names(self, count):
        return tuple(f"v{len(self.mirror) + at}" for at in range(count))

    def _mirrored(self, name, got, want):
        array = self._scope[name]
        if any(np.may_share_memory(want, other) for other in self.mirror.values()):
            self._views.add(name)
            return want
        if not isinstance(want, np.ndarray) or gt.isscalar(array):
            return got[()]
        # Whether a later reshape is a view depends on the order in memory, which is not promised.
        order = np.argsort([-abs(stride) for stride in array.strides], stable=True)
        mirrored = got.transpose(order).copy().transpose(np.argsort(order))
        mirrored.flags.writeable = want.flags.writeable
        return mirrored

    def _check_aliases(self, name):
        if np.isscalar(self.mirror[name]) and not gt.isscalar(self._scope[name]):
            raise Mismatch(f"{name} must be a scalar, which `+=` replaces")
        for other, x in self.mirror.items():
            if other != name and isinstance(x, np.ndarray) and x.flags.writeable:
                is_shared = np.shares_memory(self.mirror[name], x)
                if is_shared != gt.shares_memory(self._scope[name], self._scope[other]):
                    raise Mismatch(f"{name} must {'' if is_shared else 'not '}be a view of {other}")


def _exceeds_float32(x):
    return x.dtype.kind in "iu" and (abs(x.astype("float64")) > 2**24).any()
