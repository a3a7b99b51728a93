"""The same steps as scripts that leave more to the planner: lazy, flushed here and there, or jitted."""

import random
import textwrap


def _chance(seed, *subject):
    """From 0 to 1. It depends on no other step, so it stays as it is while a program shrinks."""
    return random.Random(repr((seed, subject))).random()


def _with_drops(steps, seed):
    """Each step's lines, and the variables left at the end. A dropped value need not be stored."""
    last_use = {name: step for step in steps for name in sorted(step.names)}
    dropped = [
        name
        for name, step in last_use.items()
        if name not in (*step.results, step.written) and _chance(seed, "drop", name) < 0.7
    ]
    lines = [[step.text, *(f"del {name}" for name in dropped if last_use[name] is step)] for step in steps]
    return lines, [name for name in last_use if name not in dropped]


def _joined(lines, indent=0):
    return textwrap.indent("\n".join(line for group in lines for line in group), "    " * indent)


def lazy(steps, waiting, seed):
    """Like each schedule, it gives a script and the variables to read after it."""
    lines, kept = _with_drops(steps, seed)
    return _joined(lines), sorted(kept, key=lambda name: _chance(seed, "read", name))


def flushed(steps, waiting, seed):
    lines, kept = _with_drops(steps, seed)
    for step, group in zip(steps, lines):
        name, chance = min(step.names, key=lambda name: _chance(seed, name)), _chance(seed, step.text)
        flushes = [f"xp.evaluate({name})", f"{name}.numpy()", "xp.evaluate()", "xp.synchronize()"]
        if chance < 0.3:
            group.insert(1, flushes[int(chance * 1000) % len(flushes)])
    return _joined(lines), kept


def jitted(steps, waiting, seed):
    """A run of steps is recorded on reversed inputs, and replayed on the real ones."""
    steps = sorted(steps, key=lambda step: not step.is_input)
    lines, kept = _with_drops(steps, seed)
    inside = [not step.is_input and step not in waiting and _chance(seed, step.text) > 0.2 for step in steps]
    if True not in inside:
        return _joined(lines), kept
    start = inside.index(True)
    stop = [*inside, False].index(False, start)

    def alive(end):
        later = set(kept).union(*(step.names for step in steps[end:]))
        return [name for step in steps[:end] for name in step.results if name in later]

    arguments, results = ", ".join(alive(start)), "".join(f"{name}, " for name in alive(stop))
    for step, group in zip(steps, lines):
        if step.is_input:
            group[0] = step.text.removesuffix("))") + ", order))"
    return (
        f"@xp.jit\ndef middle({arguments}):\n{_joined(lines[start:stop], 1)}\n    return ({results})\n"
        f"def start(order):\n{_joined(lines[:start], 1)}\n    return middle({arguments})\n"
        "try:\n    start(-1)\nexcept (IndexError, ValueError):\n    pass  # Reversed inputs may not suit.\n"
        f"({results}) = start(1)\n{_joined(lines[stop:])}"
    ), kept
