"""Which device is chosen, what is said when there is none, and using one from several threads."""

import os
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import assert_equal, listed, run_python

import gputensor as gt
from gputensor._core.capabilities import Capabilities
from gputensor._engine import selection
from gputensor._webgpu.adapter import Adapter


@pytest.fixture
def machine(monkeypatch):
    """Pretend to be a new process on a machine with adapters of these kinds."""

    def with_adapters(*kinds, **environment):
        adapters = [Adapter(None, f"some {kind}", kind, "Vulkan") for kind in kinds]
        monkeypatch.setattr("gputensor._webgpu.adapter._adapters", lambda: adapters)
        monkeypatch.setattr(selection, "_opened", {})
        monkeypatch.setattr(selection, "_default", [])
        monkeypatch.setattr(selection, "capabilities_of", lambda adapter: Capabilities(float64=True))
        monkeypatch.setattr(
            "gputensor._engine.webgpu_device.WebGpuDevice",
            lambda name, adapter, caps: SimpleNamespace(name=name, kind=adapter.kind, caps=caps),
        )
        for name in ("GPUTENSOR_DEVICE", "GPUTENSOR_PROFILE"):
            monkeypatch.setenv(name, environment.get(name, ""))

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield with_adapters


def test_the_default_is_the_best_hardware_gpu(machine):
    machine("CPU", "IntegratedGPU", "DiscreteGPU")
    assert [device.name for device in gt.devices()] == ["gpu:0", "gpu:1", "cpu", "software"]
    assert selection.resolve_device(None).kind == "DiscreteGPU"
    assert selection.resolve_device("gpu") is selection.resolve_device("gpu:0") is gt.devices()[0]
    assert selection.resolve_device("gpu:1").kind == "IntegratedGPU"


@pytest.mark.parametrize(("kinds", "reason"), [((), "found none"), (("CPU",), "only a software one")])
def test_with_no_gpu_the_default_is_cpu_with_one_warning_that_says_why(machine, kinds, reason):
    machine(*kinds)
    with pytest.warns(RuntimeWarning, match=f"{reason}.*GPUTENSOR_DEVICE=cpu") as caught:
        x = gt.ones(2) + gt.asarray([1.0, 2.0])
    assert len(caught) == 1
    assert (str(x.device), x.tolist()) == ("cpu", [2, 3])


def test_asking_for_cpu_gives_no_warning(machine):
    machine()
    assert (gt.ones(2, device="cpu") + np.float32([1, 2])).tolist() == [2, 3]
    machine("DiscreteGPU", GPUTENSOR_DEVICE="cpu")
    assert str(gt.ones(2).device) == "cpu"


@pytest.mark.parametrize(
    ("kinds", "name", "advice"),
    [
        (["CPU"], "gpu", "this machine has cpu, software"),
        (["DiscreteGPU"], "gpu:1", "this machine has gpu:0, cpu"),
        (["DiscreteGPU"], "software", "mesa-vulkan-drivers"),
    ],
)
def test_a_device_asked_for_by_name_is_never_replaced(machine, kinds, name, advice):
    machine(*kinds, GPUTENSOR_DEVICE=name)
    for device in (name, None):
        with pytest.raises(RuntimeError, match=advice):
            gt.zeros(1, device=device)


@pytest.mark.parametrize("name", ["cuda", "GPU", "gpu:", "gpu:-1", "cpu:0", "", 0])
def test_a_bad_device_name_gets_the_good_ones(name):
    with pytest.raises(ValueError, match=f'"gpu:N", "software" or "cpu", got {name!r}'):
        gt.zeros(1, device=name)


def test_the_baseline_profile_withholds_every_feature(machine):
    machine("DiscreteGPU", GPUTENSOR_PROFILE="baseline")
    assert selection.resolve_device(None).caps == Capabilities()


def test_a_misspelt_profile_is_an_error(machine):
    machine("DiscreteGPU", GPUTENSOR_PROFILE="basline")
    with pytest.raises(ValueError, match=r"GPUTENSOR_PROFILE.*'basline'"):
        gt.zeros(1)


def test_importing_and_using_cpu_touch_no_driver():
    result = run_python(
        "import sys, gputensor as gt\n"
        "assert not gt._engine.selection.opened_devices()\n"
        "assert gt.ones(3, device='cpu').sum().item() == 3\n"
        "assert 'wgpu' not in sys.modules"
    )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_is_told_to_spawn_and_both_exit_cleanly_with_work_pending(webgpu):
    result = run_python(
        "import os, gputensor as gt\n"
        "x = gt.asarray([1.0])\n"
        "if os.fork() == 0:\n"
        "    try: x.tolist()\n"
        "    except RuntimeError as error: print(error)\n"
        "else:\n"
        "    assert os.wait()[1] == 0\n"
        "    for step in range(11): gt.evaluate(x + step)\n"
    )
    assert result.returncode == 0, result.stderr
    assert "spawn" in result.stdout


def test_arrays_move_between_devices_only_when_told(webgpu):
    here, there = gt.asarray(np.int32([1, 2])), gt.asarray(np.int32([10, 20]), device="cpu")
    with pytest.raises(ValueError, match="to_device"):
        here + there
    assert_equal(here + there.to_device(webgpu), np.int32([11, 22]))
    assert (here.to_device("cpu") + there).device is there.device


@pytest.mark.parametrize(
    "call",
    listed("""
    insert(here, 1, there); cov(here, aweights=there); putmask(here, there > 0, 1); full_like(here, there)
    pad(here, 1, constant_values=there[0]); pad(here, 1, constant_values=(there[0], 1))
    histogram(here, there); histogram(here, 2, (0, there[0])); histogram2d(here, here, [there, there])
    quantile(here, there); nanpercentile(here, [there[0]]); gradient(here, there[0])
    delete(here, places); insert(here, places, 1); insert(here, 1, [there[0]]); nanmax(here, initial=there[0])
    gcd(here.astype(int), places); negative.at(here, places); place(here, there > 0, 1)
    asarray(here * 1j).__setattr__("imag", there); putmask(here, [there[0] > 0] * 2, 1)
    concat([here, [there[0]]], dtype="float32"); repeat(here, [places[0]] * 2); isin(here, [there[0]])
    """),
)
def test_no_function_moves_an_operand_unasked(webgpu, call):
    elsewhere = {"there": gt.ones(2, device="cpu"), "places": gt.arange(2, device="cpu")}
    with pytest.raises(ValueError, match="to_device"):
        eval(f"gt.{call}", {"gt": gt, "here": gt.ones(2), **elsewhere})


def test_a_device_that_is_named_takes_a_fill_value_from_anywhere(webgpu):
    assert gt.full_like(gt.ones(2), gt.asarray(3, device="cpu"), device=webgpu).tolist() == [3, 3]


def test_a_pickled_device_is_the_same_device(device):
    assert pickle.loads(pickle.dumps(device)) is device


def test_threads_share_a_device():
    shared = gt.asarray(np.zeros((4, 9), np.int8))

    def work(row):
        x = gt.asarray(np.full(9, row, np.int8))
        for step in range(1, 31):
            x = x + 1
            shared[row] += 1
            assert x.tolist() == [row + step] * 9

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert_equal(shared, np.full((4, 9), 30, np.int8))


@pytest.mark.parametrize(
    "call",
    ["x.sum(initial=s)", "x + [s, s]", "gt.where(x > 0, [s, s], x)", "x[:] = [s, s]", "gt.put(x, 0, [s])"],
)
def test_an_array_of_another_device_is_refused_in_a_list_or_as_an_initial_value(webgpu, call):
    with pytest.raises(ValueError, match="to_device"):
        exec(call, {"gt": gt, "x": gt.ones(2), "s": gt.ones((), device="cpu")})
