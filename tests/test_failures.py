"""A failure reaches the results that depend on it and no others, and never ends the process."""

import numpy as np
import pytest
from helpers import assert_equal, run_python

import gputensor as gt
from gputensor._webgpu import pool


def spoil_open_batch(device):
    """A copy from a buffer to itself, for which the driver rejects everything encoded beside it."""
    buffer = device._ledger.lease.buffer
    device._stream.copy(buffer, 0, buffer, 0, 4)


@pytest.mark.parametrize("steps", [1, 200])
def test_a_rejected_batch_raises_for_what_depends_on_it(webgpu, steps):
    x, written = gt.asarray(np.float32([1, 2])), gt.asarray(np.float32([3, 4]))
    earlier = x + 1
    gt.synchronize()
    spoil_open_batch(webgpu)
    written[0] = 7
    lost = x
    for _ in range(steps):
        lost = lost - lost.mean()
    for _ in range(2):
        for result in (lost, written, lost[::-1] * x):
            with pytest.raises(RuntimeError, match="the driver rejected"):
                result.numpy()
        assert_equal(earlier * x, np.float32([2, 6]))
    written[...] = 5
    assert_equal(written, np.float32([5, 5]))


def test_a_rejected_batch_spares_the_small_steps_that_are_encoded_with_its_dependents(webgpu):
    x = gt.asarray(np.float32([1, 2, 6]))
    gt.synchronize()
    spoil_open_batch(webgpu)
    lost = x + 1
    gt.synchronize()
    also_lost, spared = lost[:2] - lost.sum(), x - x.mean()
    gt.evaluate(also_lost, spared)
    assert_equal(spared, np.float32([-2, -1, 3]))
    with pytest.raises(RuntimeError, match="the driver rejected"):
        also_lost.numpy()


def test_failed_checks_do_not_pile_up(webgpu):
    written, void, bad = gt.zeros(4), gt.ones(4), gt.asarray([0, 1, 2, 9])
    for _ in range(20):
        written[bad] = 1
        void = void + void[bad]
        gt.synchronize()
    assert len(written._cell.node.skipped_writes) <= 2
    assert len(void._cell.node.checks) <= 2


@pytest.mark.parametrize("key", [slice(2), slice(None), [0, 1, 2, 3]])
def test_a_skipped_write_leaves_a_void_target_void(webgpu, key):
    x = gt.ones(4)
    void, value = x[gt.asarray([0, 1, 2, 9])], x[gt.asarray([8])]
    gt.synchronize()
    void[key] = value
    for _ in range(3):
        with pytest.raises(IndexError):
            void.numpy()


@pytest.mark.parametrize("key", [0, [0, 1]])
def test_a_write_leaves_void_an_array_that_the_same_fault_also_reached_by_a_skipped_write(webgpu, key):
    bad, skipped = gt.arange(4.0)[gt.asarray([0, 1, 2, 9])], gt.zeros(4)
    skipped[:] = bad
    void = skipped + bad
    void[key] = 1
    for _ in range(3):
        with pytest.raises(IndexError):
            void.numpy()


def test_transfers_beside_a_rejected_batch_arrive(webgpu):
    for size in (3, 2**20):
        values = np.arange(size, dtype="float32")
        spoil_open_batch(webgpu)
        x = gt.asarray(values)
        spoil_open_batch(webgpu)
        assert_equal(x, values)


def test_a_lost_device_raises_at_every_use(webgpu):
    result = run_python(
        "import numpy as np, gputensor as gt\n"
        "x = gt.asarray([1.0])\n"
        "(x + 1).numpy()\n"
        "x.device.wgpu_device.destroy()\n"
        "for use in 'x', 'x + 1', 'gt.sin(x)', 'gt.asarray(np.ones(2**20, np.int32))', 'gt.asarray([2])':\n"
        "    try: eval(use).numpy()\n"
        "    except RuntimeError as error: print(error)\n"
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("the GPU was lost") == 5


@pytest.mark.parametrize("wrap", [lambda function: function, gt.jit], ids=["plain", "jit"])
def test_running_out_of_memory_at_any_buffer_loses_nothing(webgpu, monkeypatch, wrap):
    @wrap
    def step(x):
        x[::2] += 1
        return gt.sort(x * 2 - x.sum())

    values = np.arange(3000, dtype="int32")
    step(gt.asarray(values))
    real = pool.Buffer
    for allowed in range(20):
        x, result, left = gt.asarray(values), None, iter(range(allowed))
        gt.free_memory()

        def scarce(device, nbytes, usage, left=left):
            if next(left, None) is None:
                raise MemoryError(f"the device has no room for {nbytes:,} more bytes")
            return real(device, nbytes, usage)

        with monkeypatch.context() as patch:
            patch.setattr(pool, "Buffer", scarce)
            try:
                result = step(x)
                result.numpy()
                break
            except MemoryError as error:
                assert "more bytes; arrays hold" in str(error)
        # A call that raised did nothing. One that returned is finished now that there is room.
        want = values + (result is not None) * np.int32([1, 0] * 1500)
        assert_equal(x, want)
        if result is not None:
            assert_equal(result, np.sort(want * 2 - want.sum()))
    assert 0 < allowed < 19


@pytest.mark.once
def test_filling_a_real_gpu_raises_and_work_goes_on(webgpu):
    if webgpu.name == "software":
        pytest.skip("would fill the host's memory")
    result = run_python(
        "import gputensor as gt\n"
        "size, arrays = gt.zeros(0).device.caps.binding_bytes // 4, []\n"
        "try:\n"
        "    while len(arrays) < 4096:\n"
        "        x = gt.full(size, len(arrays), 'int32')\n"
        "        gt.evaluate(x)\n"
        "        arrays.append(x)\n"
        "except MemoryError as error: print(error)\n"
        "del arrays[-2:]\n"
        "assert [int(y.max()) for y in arrays] == list(range(len(arrays)))\n"
        "gt.evaluate(x)\n"
        "assert int(x.min()) == len(arrays) + 2\n"
    )
    assert result.returncode == 0, result.stderr
    assert "no room" in result.stdout


@pytest.mark.once
def test_a_run_that_ends_with_work_pending_is_silent():
    result = run_python(
        "import threading, numpy as np, gputensor as gt\n"
        "x = gt.asarray(np.ones((1200, 1000), 'float32'))\n"
        "def work():\n"
        "    while True: gt.evaluate(x.sum(0))\n"
        "threading.Thread(target=work, daemon=True).start()\n"
        "x.numpy()\n"
        "for step in range(20): gt.evaluate(x + step)\n"
        "unread = x[gt.asarray([5000])], x * 2\n"
    )
    assert (result.returncode, result.stderr) == (0, "")
