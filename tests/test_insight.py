"""`explain`, `profile` and `python -m gputensor`."""

import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import assert_equal, counting

import gputensor as gt
from gputensor import __main__ as command


def ones(*shape):
    return gt.asarray(np.ones(shape, np.float32))


def test_explain_shows_the_plan_that_then_runs(webgpu):
    x = ones(5, 5, 7)
    with counting() as planning:
        y = gt.sum(gt.maximum(gt.sum(x * x, 2) + 1, 0), 1)
        plan = gt.explain(y)
        text, html = str(plan), plan._repr_html_()
    assert (planning.dispatches, planning.compiles, planning.submits) == (0, 0, 0)
    assert [(kernel.operation, kernel.fused) for kernel in plan.kernels] == [
        ("Reduce", ("multiply",)),
        ("Reduce", ("add", "maximum")),
    ]
    assert all(f"{kernel.variant}: {kernel.why}" in text for kernel in plan.kernels)
    assert "maximum_f32(" in plan.wgsl and "array&lt;" in html and "array<" not in html

    before = gt.stats().dispatches
    assert y.tolist() == [40] * 5
    assert gt.stats().dispatches - before == plan.wgsl.count("@compute")
    assert str(gt.explain(y)) == "Nothing to run: it is computed already"


def test_explain_leaves_out_what_other_arrays_wait_for(webgpu):
    gt.synchronize()
    a, b = ones(3) + 1, gt.sum(ones(4))
    assert [kernel.fused for kernel in gt.explain(a).kernels] == [("add",)]
    assert "beside 1 for other pending arrays" in str(gt.explain(a))
    assert len(gt.explain(a, b).kernels) == 2


def test_explain_says_that_nothing_waits_on_cpu_and_refuses_other_arrays():
    assert "runs each op at once" in str(gt.explain(gt.ones(3, device="cpu") + 1))
    with pytest.raises(TypeError, match=r"explain: .*ndarray"):
        gt.explain(np.ones(3))


def test_profile_counts_the_blocks_kernels_and_no_others():
    x = ones(1000)
    earlier = x * x
    with gt.profile() as p:
        for _ in range(3):
            gt.evaluate(x + 1)
        pending = gt.sum(x)
    gt.evaluate(x + 1)
    assert sorted((row.kernel.operation, row.calls, row.kernel.nbytes) for row in p.rows) == [
        ("Map", 3, 8000),
        ("Reduce", 1, 4004),
    ]
    assert (float(pending), float(earlier[0])) == (1000, 1)
    for row in p.rows:
        assert row.gigabytes_per_second == pytest.approx(row.calls * row.kernel.nbytes / row.seconds / 1e9)
        assert f"{1e3 * row.seconds:.3f}" in str(p) and str(row.kernel) in p._repr_html_()


def test_profile_times_follow_the_work(device):
    small, large = ones(1 << 15), ones(1 << 23)
    gt.evaluate(small + 1, large + 1)  # A driver may compile at the first dispatch.
    start = time.perf_counter()
    with gt.profile() as p:
        for _ in range(3):
            gt.evaluate(small + 1, large + 1)
    assert 0 < p.seconds < time.perf_counter() - start
    assert [row.kernel.shape for row in p.rows] == [large.shape, small.shape]
    assert p.rows[0].gigabytes_per_second < 20_000
    has_timestamps = device.fuses and "timestamp-query" in gt.to_wgpu_device().features
    assert p.clock.startswith("timestamps" if has_timestamps else "host clock")


def test_profile_counts_the_bytes_that_views_and_indices_touch():
    x, index = ones(10_000), gt.asarray(np.int32([5, 6]))
    with gt.profile() as p:
        kept = x[:10] + x[1:11], x[index]
        x[:4] = x[-4:] * 2
    nbytes = {row.kernel.operation: row.kernel.nbytes for row in p.rows if row.kernel.shape != (4,)}
    assert (nbytes["Map"], nbytes["Gather"], nbytes["Assign"]) == (4 * (11 + 10), 4 * 6, 4 * 8)
    assert kept[0].tolist() == [2] * 10


def test_profile_sees_replays_and_more_dispatches_than_a_query_set_holds(monkeypatch):
    monkeypatch.setattr("gputensor._webgpu.timestamps._QUERIES", 8)
    step, x = gt.jit(lambda x: x + 1), ones(3)
    with gt.profile() as p:
        for _ in range(11):
            x = step(x)
    assert [row.calls for row in p.rows] == [11]
    assert x.tolist() == [12] * 3


def test_a_profile_ends_with_its_block_whatever_happens():
    with pytest.raises(RuntimeError, match="do not nest"), gt.profile() as p, gt.profile():
        pass
    assert_equal(ones(3) + 1, np.float32([2, 2, 2]))
    assert p.rows == [] and "0 kernels" in str(p)


@pytest.mark.once
def test_the_command_checks_every_device():
    done = subprocess.run([sys.executable, "-m", "gputensor"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("check passed") == len(gt.devices())
    assert all(device.description in done.stdout for device in gt.devices())


def test_the_command_says_what_to_install_and_fails_on_a_wrong_result(monkeypatch, capsys):
    monkeypatch.setattr(command, "device_names", lambda: ["cpu"])
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("GPUTENSOR_DEVICE", "")
    assert command.main() == 0
    assert "apt install mesa-vulkan-drivers" in capsys.readouterr().out

    monkeypatch.setattr(gt, "sum", gt.max)
    monkeypatch.setenv("GPUTENSOR_DEVICE", "gpu:99")
    assert command.main() == 1
    output = capsys.readouterr().out
    assert "67 of 67 values are wrong" in output and 'there is no device "gpu:99"' in output
