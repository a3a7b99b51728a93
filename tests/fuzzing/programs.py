"""From a seed to a program, its verdict, and if it fails the shortest script that still does."""

import contextlib
import functools
import inspect
import random
import re
from dataclasses import dataclass, replace

import numpy as np

import gputensor as gt
from gputensor._core import dtypes
from gputensor._engine.selection import resolve_device
from gputensor._kernels.registry import VARIANTS

from . import schedules, table
from .data import values
from .layers import LayerDraw
from .stepwise import Mismatch, Step, Stepwise, Unfit, require_equal

#: So many seeds in a row share their dtypes and functions, and so most of their compiled kernels.
FAMILY = 16
#: One family in so many has only views, writes and arithmetic, which is where the planner can go wrong.
PLAIN_EVERY = 10
STEPS = 6
_TRIES = 8
_MAX_RESULTS = 4
#: Winograd's method has a wider error than the rules allow, and tests of its own.
_VARIANTS = sorted({variant.name for listed in VARIANTS.values() for variant in listed} - {"winograd"})


@dataclass(frozen=True)
class Family:
    dtypes: list
    arithmetic: list
    functions: list
    #: Kernel variants that would otherwise run only on large arrays.
    forced: frozenset


@functools.lru_cache(4)
def family_of(number):
    rng, missing = random.Random(f"family {number}"), ()
    if not resolve_device(None).has_float64:
        missing = dtypes.SINGLE_OF_DOUBLE
    weights = {"float32": 5, "int64": 3}
    shuffled = sorted(dtypes.ALL, key=lambda dtype: rng.expovariate(weights.get(dtype.name, 1)))
    return Family(
        [dtype for dtype in shuffled if dtype not in missing],
        rng.sample(table.ARITHMETIC, 3),
        rng.sample(table.WRITES if number % PLAIN_EVERY == 0 else table.FUNCTIONS, 5),
        frozenset(rng.sample(_VARIANTS, rng.choice([0, len(_VARIANTS) // 3]))),
    )


def add_step(rng, run, dtypes, entry):
    """Draw the entry's arguments and run it. Returns whether any of a few tries was fit to run."""
    for _ in range(_TRIES):
        with contextlib.suppress(Unfit):
            run.run(_step(LayerDraw(rng, run, dtypes, entry), run, entry))
            return True
    return False


def _step(draw, run, entry):
    text = draw.fill(entry.template)
    step = Step(text, entry.rule, tuple(draw.operands), (), draw.written, entry.needs)
    if entry.writes:
        return step
    result = run.evaluate(text)
    if isinstance(result, tuple | list):
        if not 0 < len(result) <= _MAX_RESULTS:
            raise Unfit("it has too many results, or none")
        names = run.new_names(len(result))
        return replace(step, marked=f"{', '.join(names)}, = {text}", results=names)
    if _takes_out(entry.template) and draw.chance(0.12) and run.dtype_for(step, result.dtype) == result.dtype:
        out = draw.like(*result.shape, kinds=result.dtype, writes=True)
        text = f"{text[:-1]}, out={out})"
        return replace(step, marked=text, operands=tuple(draw.operands), written=draw.written)
    names = run.new_names(1)
    return replace(step, marked=f"{names[0]} = {text}", results=names)


@functools.cache
def _takes_out(template):
    call = re.fullmatch(r"xp\.(\w+)\((?:[^()]|\{[^}]*\})*\)", template)
    return bool(call) and "out" in inspect.signature(getattr(gt, call[1])).parameters


def _generate(run, seed, length):
    rng, family = random.Random(seed), family_of(seed // FAMILY)
    groups = [table.VIEWS, table.WRITES, family.arithmetic, family.functions]
    for group in rng.choices(groups, [2, 2, 2, 4], k=length):
        add_step(rng, run, family.dtypes, rng.choice(group))


def _replay(run, steps):
    for step in steps:
        run.run(step)


def _failure(seed, fill):
    """The steps that `fill` runs. If they fail, also the script that does, and what is wrong."""
    run = Stepwise(resolve_device(None).has_float64)
    try:
        fill(run)
        run.finish()
    except Mismatch as error:
        return run.steps, "\n".join(f"{step.text}\nxp.evaluate()" for step in run.steps), str(error)
    for schedule in (schedules.lazy, schedules.jitted if seed % 2 else schedules.flushed):
        script, kept = schedule(run.steps, run.waiting, seed)
        scope = {"xp": gt, "values": values}
        try:
            exec(script, scope)
            for name in kept:
                require_equal(name, np.asarray(scope[name]), np.asarray(run.mirror[name]))
        except Exception as error:
            reads = "".join(f"\nprint({name!r}, {name}.numpy())" for name in kept)
            return run.steps, script + reads, f"{schedule.__name__}, unlike step by step: {error!r}"
    return run.steps, None, None


def _shrunk(seed, steps, script, problem):
    """Leave out each step that the failure can do without."""
    for step in steps[::-1]:
        fewer = [other for other in steps if other is not step]
        with contextlib.suppress(Unfit):
            attempt = _failure(seed, functools.partial(_replay, steps=fewer))
            if attempt[1]:
                steps, script, problem = attempt
    return script, problem


def check(seed, length=STEPS):
    """None if the seed's program passes. Else a script, which runs with tests/ on the path."""
    device, forced = resolve_device(None), family_of(seed // FAMILY).forced
    is_forced = forced and device.name != "cpu"
    with (
        np.errstate(all="ignore"),
        device.overriding(forced=forced) if is_forced else contextlib.nullcontext(),
    ):
        steps, script, problem = _failure(seed, functools.partial(_generate, seed=seed, length=length))
        if script is None:
            return None
        script, problem = _shrunk(seed, steps, script, problem)
    lines = [
        *(f"# {line}" for line in f"Seed {seed}: {problem}".splitlines()),
        "import gputensor as xp; from fuzzing.data import values",
    ]
    if is_forced:
        lines.append(f"import helpers; (forcing := helpers.forced(*{sorted(forced)})).__enter__()")
    return "\n".join([*lines, script])
