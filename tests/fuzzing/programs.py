"""From a seed to a program, its verdict, and if it fails the shortest script that still does."""

import contextlib
import functools
import inspect
import random
import re
import textwrap
from dataclasses import dataclass, replace

import numpy as np

import gputensor as gt
from gputensor._core import dtypes
from gputensor._engine.selection import resolve_device
from gputensor._kernels.registry import VARIANTS

from . import rules, schedules, table
from .conditions import altered
from .data import values
from .layers import LayerDraw
from .steps import Mismatch, Step, Unfit, dtype_for, require_equal
from .stepwise import Stepwise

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
    forced: list
    as_if_large: bool


def _dealt(hand, count=5):
    """Functions are dealt out like cards, so that a few thousand programs in a row meet every entry."""
    deck, start = divmod(hand * count, len(table.FUNCTIONS))
    shuffled = random.Random(deck).sample(table.FUNCTIONS, len(table.FUNCTIONS))
    return (shuffled * 2)[start : start + count]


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
        table.WRITES if number % PLAIN_EVERY == 0 else _dealt(number - number // PLAIN_EVERY),
        rng.sample(_VARIANTS, rng.choice([0, len(_VARIANTS) // 3])),
        rng.random() < 0.5,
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
    operands = tuple(name for name in draw.operands if re.search(rf"\b{name}\b", text))
    step = Step(text, entry.rule, operands, (), draw.written, entry.needs)
    if entry.writes:
        return step
    result = run.evaluate(text)
    if isinstance(result, tuple | list):
        if not 0 < len(result) <= _MAX_RESULTS:
            raise Unfit("it has too many results, or none")
        names = run.new_names(len(result))
        return replace(step, marked=f"{', '.join(names)}, = {text}", results=names)
    is_numpys_dtype = dtype_for(step, run.mirror, result.dtype, run.has_float64) == result.dtype
    if is_numpys_dtype and _takes_out(entry.template) and draw.chance(0.12):
        out = draw.like(*result.shape, kinds=result.dtype, writes=True)
        text = f"{text[:-1]}, out={out})"
        return replace(step, marked=text, operands=(*operands, draw.written), written=draw.written)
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


def _executed(script):
    scope = {"xp": gt, "values": values}
    exec(script, scope)
    return scope


def _check_script(run, script, kept, schedule):
    scope = _executed(script)
    try:
        for name in kept:
            require_equal(name, np.asarray(scope[name]), np.asarray(run.mirror[name]))
    except Mismatch:
        if not _has_reordered_sum(run, schedule):
            _require_equal_but_for_sums(run, scope, kept)


def _require_equal_but_for_sums(run, scope, kept):
    """Probes can move the cut that reordered a sum. One that is still intact can be judged without them."""
    intact = {
        name: expected
        for _, name, stepwise, expected in run.sums
        if rules.same(np.asarray(run.mirror[name]), stepwise).all()
    }
    for name in kept:
        if name in intact:
            intact[name].check(name, np.asarray(scope[name]))
        else:
            require_equal(name, np.asarray(scope[name]), np.asarray(run.mirror[name]))


def _has_reordered_sum(run, schedule):
    """What is fused into a sum may change its order. The first that so differs must still pass its rule."""
    steps, probes = list(run.steps), [f"v{1000 + number}" for number in range(len(run.sums))]
    for probe, (position, name, stepwise, _) in reversed(list(zip(probes, run.sums))):
        # A copy moves the cuts of the tape, so it is made only of what is later changed.
        is_intact = rules.same(np.asarray(run.mirror[name]), stepwise).all()
        steps.insert(
            position + 1, Step(f"{probe} = {name}{'' if is_intact else '.copy()'}", results=(probe,))
        )
    scope = _executed(schedule(steps)[0])
    for probe, (_, name, stepwise, expected) in zip(probes, run.sums):
        got = np.asarray(scope[probe])
        if not rules.same(got, stepwise).all():
            expected.check(name, got)
            return True
    return False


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
        try:
            _check_script(run, script, kept, functools.partial(schedule, waiting=run.waiting, seed=seed))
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
    family = family_of(seed // FAMILY)
    with np.errstate(all="ignore"), altered(family.forced, family.as_if_large):
        steps, script, problem = _failure(seed, functools.partial(_generate, seed=seed, length=length))
        if script is None:
            return None
        script, problem = _shrunk(seed, steps, script, problem)
    return "\n".join(
        [
            textwrap.indent(f"Seed {seed}: {problem}", "# "),
            "import gputensor as xp; from fuzzing.conditions import altered; from fuzzing.data import values",
            f"with altered({family.forced}, as_if_large={family.as_if_large}):",
            textwrap.indent(script, "    "),
        ]
    )
