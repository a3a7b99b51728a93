"""Random programs give NumPy's results, wherever they are flushed. tests/fuzzing makes and judges them."""

import functools
import inspect
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fuzzing import programs, table
from fuzzing.conditions import THRESHOLDS, dirty_buffers, thresholds_in_use
from fuzzing.stepwise import Stepwise

import gputensor as gt
from gputensor._core import dtypes

NOT_FUZZED = {
    "they compute no elements": """
        broadcast_shapes can_cast finfo iinfo iscomplexobj isdtype isrealobj isscalar may_share_memory ndim
        result_type shape size device dtype itemsize nbytes storage strides
    """,
    "the fuzzer runs and reads its programs with them": """
        evaluate jit shares_memory stats synchronize numpy
    """,
    "they manage or inspect devices": "devices explain free_memory profile",
    "their elements are not defined": "empty empty_like",
    "they only move whole arrays in or out": """
        from_dlpack from_pickle from_wgpu from_wgpu_device to_wgpu to_wgpu_device item to_device
        is_integer tobytes tofile tolist
    """,
    "NumPy computes them, on the host": """
        frombuffer fromfile fromiter genfromtxt load asarray_chkfinite asmatrix loadtxt nditer nested_iters
        roots
    """,
    "it runs the user's WGSL": "kernel",
}


@pytest.fixture
def dirty(device):
    with dirty_buffers(device):
        yield


def failures(seeds, steps=programs.STEPS):
    return "\n\n".join(filter(None, (programs.check(seed, steps) for seed in seeds)))


@pytest.mark.parametrize("family", range(1, 9))
def test_random_programs_match_numpy(device, dirty, family):
    first = family * programs.FAMILY
    # The cpu device compiles nothing, so it has time for more.
    seeds = range(first * 8, first * 8 + 128) if device.name == "cpu" else range(first, first + 4)
    assert not (report := failures(seeds)), report


@pytest.mark.parametrize("family", range(0, 3 * programs.PLAIN_EVERY, programs.PLAIN_EVERY))
def test_long_programs_of_views_and_writes_match_numpy(dirty, family):
    first = family * programs.FAMILY
    assert not (report := failures(range(first, first + 2), steps=25)), report


def test_each_public_function_is_fuzzed_or_has_a_reason():
    text = " ".join(entry.template for entry in table.ENTRIES) + " xp.pack_filter"  # Drawn in layers.py.
    fuzzed = set(re.findall(r"xp\.((?:linalg\.|fft\.)?\w+)", text))
    public = {
        prefix + name
        for prefix, module in (("", gt), ("linalg.", gt.linalg), ("fft.", gt.fft))
        for name in getattr(module, "__all__", dir(module))
        if name[0].islower() and inspect.isroutine(getattr(module, name))
    }
    members = {name for name in dir(gt.Array) if not name.startswith("_")}
    missing = (public - fuzzed) | (members - set(re.findall(r"[})]\.(\w+)", text)))
    assert missing == set(" ".join(NOT_FUZZED.values()).split())


def test_every_template_makes_a_step_that_passes(device):
    """A template that NumPy always refuses would silently test nothing."""
    if device.name != "cpu":
        pytest.skip("it would compile a kernel for every entry")

    def runs(entry, seed):
        rng = random.Random(seed)
        return programs.add_step(rng, Stepwise(True), rng.sample(dtypes.ALL, len(dtypes.ALL)), entry)

    with np.errstate(all="ignore"):
        idle = [entry.template for entry in table.ENTRIES if not any(runs(entry, seed) for seed in range(20))]
    assert not idle


def test_the_thresholds_that_are_scaled_down_exist(webgpu):
    assert {name for _, name in thresholds_in_use()} == THRESHOLDS.keys()


def test_a_recycled_buffer_holds_garbage(webgpu, dirty):
    gt.evaluate(gt.zeros(64, "uint32"))
    lease, words = webgpu._pool.take(256), np.zeros(64, np.uint32)
    webgpu._transfers.download(lease.buffer, 0, words.view(np.uint8))
    assert words.all()


@pytest.mark.parametrize("name", ["sin", "sum"])
def test_a_small_error_is_found_and_shrunk_to_a_script(monkeypatch, name):
    right = getattr(gt, name)
    entries = [entry for entry in table.FUNCTIONS if entry.template.startswith(f"xp.{name}(")]
    family = programs.Family([dtypes.float32] * 2 + [dtypes.bool_], table.ARITHMETIC[:1], entries, [], False)
    monkeypatch.setattr(programs, "family_of", lambda number: family)
    monkeypatch.setattr(gt, name, functools.wraps(right)(lambda *a, **k: right(*a, **k) * (1 + 2e-6)))
    script = next(filter(None, map(programs.check, range(5))))
    assert "is wrong in" in script and script.count(f"xp.{name}(") == 1
    exec(script, {})


@pytest.mark.once
def test_the_command_counts_its_programs():
    command = [sys.executable, "-m", "fuzzing", "--count", "3", "--steps", "2"]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and done.stdout.startswith("3 programs of 2 steps from seed 0, 0 failed")
