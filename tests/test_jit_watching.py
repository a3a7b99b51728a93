"""However a jitted function reaches a Python value, it sees a change to it."""

import array
import collections
import contextvars
import dataclasses
import functools
import itertools
import logging
import os
import sys
import types
import weakref
from typing import NamedTuple

import numpy as np
import pytest

import gputensor as gt


class Base:
    rate = 1

    def scaled(self):
        return self.rate


class Derived(Base):
    def scaled(self):
        return super().scaled()

    def __float__(self):
        return float(self.rate)


@dataclasses.dataclass(slots=True)
class Settings:
    rate: float = 1
    steps: int = 0


class Forwarding:
    def __init__(self, values):
        self.values = values

    def __getattr__(self, name):
        return self.values[name]


class Tagged(list):
    rate = 1


class Record(NamedTuple):
    def scaled(self):
        return Base.rate


def with_default(rate=1):
    return rate


def imported():
    from watched_settings import rate

    return rate


@functools.singledispatch
def dispatched(value):
    return 0


dispatched.register(int, lambda value: Base.rate)

# What `o` is, how the function reads a number from it, and a statement that changes that number to 3.
CASES = [
    ("Space()", "getattr(o, 'rate', 1)", "o.rate = 3"),
    ("Space(w1=1)", "getattr(o, f'w{len([0])}')", "o.w1 = 3"),
    ("Space(rate=1)", "sum(vars(o).values())", "o.rate = 3"),
    ("Settings()", "dataclasses.astuple(o)[0]", "o.rate = 3"),
    ("Settings()", "1 if o == Settings() else 3", "o.steps = 1"),
    ("Derived()", "o.rate", "patch.setattr(Derived, 'rate', 3, raising=False)"),
    ("Derived()", "o.scaled()", "o.rate = 3"),
    ("Derived()", "float(o)", "o.rate = 3"),
    ("Forwarding({'rate': 1})", "o.rate", "o.values['rate'] = 3"),
    ("Tagged()", "o.rate", "o.rate = 3"),
    ("Record()", "o.scaled()", "patch.setattr(Base, 'rate', 3)"),
    ("dispatched", "o(0)", "patch.setattr(Base, 'rate', 3)"),
    ("with_default", "o()", "patch.setattr(o, '__defaults__', (3,))"),
    ("with_default", "o()", "patch.setattr(o, '__code__', (lambda rate: 3).__code__)"),
    ("imported", "o()", "module.rate = 3"),
    ("None", "int(os.environ['WATCHED_RATE'])", "patch.setenv('WATCHED_RATE', '3')"),
    ("1", "globals()['o']", "o = 3"),
    ("array.array('f', [1])", "o[0]", "o[0] = 3"),
    ("collections.ChainMap({'rate': 1})", "o['rate']", "o['rate'] = 3"),
    ("types.MappingProxyType(table)", "o['rate']", "table['rate'] = 3"),
    ("table.get", "o('rate')", "table['rate'] = 3"),
    ("weakref.ref(held := Derived())", "o().rate", "held.rate = 3"),
    ("contextvars.ContextVar('rate', default=1)", "o.get()", "o.set(3)"),
    ("np.ma.array([1]), np.ma.masked", "3 if o[0][0] is o[1] else 1", "o[0][0] = o[1]"),
    ("np.array([Derived()])", "o[0].rate", "o[0].rate = 3"),
    ("np.ones(1, [('rate', 'int8')])[0]", "int(o['rate'])", "o['rate'] = 3"),
    ("itertools.chain([1, 1], itertools.repeat(3))", "next(o)", "pass"),
]
LIBRARIES = (array, collections, contextvars, itertools, os, weakref)


@pytest.mark.parametrize(("made", "read", "change"), CASES)
def test_a_change_is_seen(webgpu, monkeypatch, made, read, change):
    module = types.ModuleType("watched_settings")
    module.rate = 1
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setenv("WATCHED_RATE", "1")
    names = dict(globals(), Space=types.SimpleNamespace, table={"rate": 1}, patch=monkeypatch, module=module)
    exec(f"o = {made}", names)
    jitted, x = gt.jit(eval(f"lambda x: x * ({read})", names)), gt.ones(1)
    before = [jitted(x).item(), jitted(x).item()]
    exec(change, names)
    assert [*before, jitted(x).item(), jitted(x).item()] == [1, 1, 3, 3]


def test_what_cannot_reach_the_result_does_not_stop_replays(webgpu):
    settings, log, rng, runs = Settings(), logging.getLogger(__name__), gt.random.default_rng(0), []

    @gt.jit
    def function(x):
        runs.append(1)
        log.debug("recording")
        return x * settings.rate * np.pi + rng.random(1)

    for _ in range(3):
        function(gt.ones(1))
        settings.steps += 1
    assert len(runs) == 1


def test_containers_beside_numpy_arguments_take_the_functions_changes():
    @gt.jit
    def function(state, history):
        state["twice"] = state["x"] * 2
        history.append(state["x"] + 1)

    x, history = np.ones(1, "float32"), []
    for value in (1, 2, 3):
        x[0], state = value, {"x": x}
        function(state, history)
        assert state["x"] is x and state["twice"].item() == 2 * value
    assert [y.item() for y in history] == [2, 3, 4]


def test_a_write_to_overlapping_numpy_arguments_is_refused():
    x = np.zeros(3, "float32")
    with pytest.raises(ValueError, match="overlaps another"):
        gt.jit(lambda a, b: a.__iadd__(1) + b)(x[1:], x[:-1])
    assert not x.any()
