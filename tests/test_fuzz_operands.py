"""Each call of the fuzzer's table, with one operand that a fault has voided or that is on another device."""

import random

import numpy as np
import pytest
from fuzzing import programs, table
from fuzzing.data import values
from fuzzing.stepwise import Stepwise

import gputensor as gt
from gputensor._core import dtypes
from gputensor._engine import selection

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

SEEDS = 6


@pytest.fixture(scope="module")
def calls():
    """Steps, each with its operands' values. They are drawn on `cpu`, which compiles nothing."""
    drawn, has_float64 = [], gt.zeros(()).device.has_float64
    usable = [dtype for dtype in dtypes.ALL if has_float64 or dtype not in dtypes.SINGLE_OF_DOUBLE]
    with pytest.MonkeyPatch.context() as patch, np.errstate(all="ignore"):
        patch.setattr(selection, "_default", [selection.resolve_device("cpu")])
        for entry in table.ENTRIES:
            for seed in range(SEEDS):
                rng, run = random.Random(seed), Stepwise(True)
                if programs.add_step(rng, run, rng.sample(usable, len(usable)), entry):
                    step = run.steps[-1]
                    operands = {name: np.array(run.mirror[name]) for name in step.names - set(step.results)}
                    if all(x.size and x.dtype in usable for x in operands.values()):
                        drawn.append((step, operands))
    assert len(drawn) > len(table.ENTRIES)
    return drawn


def outcome(step, operands, name, change, device=None):
    """The step's results, if its operand `name` goes through `change` first."""
    scope = {other: gt.asarray(x, device=device) for other, x in operands.items()}
    scope |= {name: change(scope[name]), "xp": gt, "values": values}
    exec(step.text, scope)
    return {result: scope[result] for result in step.results}


def depends_on(step, operands, name, result):
    """`zeros_like(x)` does not depend on the elements of `x`, nor does an empty `trace`."""
    changes = (lambda x: x, lambda x: (x == 0).astype(x.dtype))
    one, other = (outcome(step, operands, name, change, "cpu")[result] for change in changes)
    return one.tobytes() != other.tobytes()


def test_a_fault_in_any_operand_reaches_every_result_that_depends_on_it(webgpu, calls):
    void = gt.asarray([True])[gt.asarray([9])][0]
    gt.evaluate(void)
    gt.synchronize()
    missed = []
    for step, operands in calls:
        for name in operands if step.results else ():
            try:
                results = outcome(step, operands, name, lambda x: gt.where(void, x, x))
            except IndexError:
                continue  # It read the operand back.
            for result, x in results.items():
                # The verdict is looked at, as a read would compile a kernel for each call.
                is_readable = isinstance(x, gt.Array) and not any(c.error for c in x._cell.node.checks)
                if is_readable and depends_on(step, operands, name, result):
                    missed.append(f"{result} misses a fault in {name}: {step.text}")
    assert not missed, "\n".join(missed)


def test_no_call_takes_operands_from_two_devices(webgpu, calls):
    accepted = []
    for step, operands in calls:
        for name in operands if len(operands) > 1 else ():
            try:
                outcome(step, operands, name, lambda x: x.to_device("cpu"))
            except ValueError as error:
                assert "to_device" in str(error), step.text
            else:
                accepted.append(f"{name} in {step.text}")
    assert not accepted, "\n".join(accepted)
