"""When buffers are taken, reused and given back."""

import gc
import itertools

import numpy as np
import pytest
from helpers import assert_equal, counting, whole_numbers

import gputensor as gt

SIZE = 2**16
NBYTES = 4 * SIZE


@pytest.fixture
def peak_growth(device):
    """A function that gives the most memory in use since the last call, beyond that in use then."""
    start = 0

    def measure():
        nonlocal start
        gt.synchronize()
        now = gt.stats()
        growth, start = now.peak_bytes - start, now.live_bytes
        device.counters.peak_bytes = start
        return growth

    gc.collect()
    measure()
    return measure


@pytest.fixture
def x():
    return gt.asarray(np.ones(SIZE, np.int32))


def distances_in_one_expression(a, b):
    return ((a[:, None] - b) * (a[:, None] - b)).sum(-1), None


def distances_holding_the_differences(a, b):
    d = a[:, None] - b
    return (d * d).sum(-1), d


@pytest.mark.parametrize("distances", [distances_in_one_expression, distances_holding_the_differences])
def test_pairwise_distances_never_store_the_differences(webgpu, peak_growth, distances):
    rng = np.random.default_rng(0)
    a, b = whole_numbers(rng, (101, 48)), whole_numbers(rng, (93, 48))
    arrays = gt.asarray(a), gt.asarray(b)
    peak_growth()
    (got, held), (want, differences) = distances(*arrays), distances(a, b)
    assert_equal(got, want)
    assert peak_growth() < 2 * want.nbytes
    if held is not None:
        arrays[0][...] = 0  # The differences are still pending, and must not see this.
        assert_equal(held, differences)


@pytest.mark.parametrize("count", range(1, 9))
@pytest.mark.parametrize("shrink", [lambda d: d.sum(1), lambda d: d[:, 0] * 2], ids=["sum", "column"])
def test_other_maps_leave_a_kernel_the_bindings_to_compute_a_broadcast(
    webgpu, peak_growth, rng, shrink, count
):
    def program(a, b, *others):
        total = shrink(a[:, None] - b)
        beside = [others[0] * factor for factor in range(count)]
        return [*beside, total + others[0], sum(others, shrink(b[:, None] + a))]

    values = [whole_numbers(rng, (512,)) for _ in range(2 + count)]
    arrays = [*map(gt.asarray, values)]
    with webgpu.overriding(storage_bindings=8):
        peak_growth()
        results = program(*arrays)
        gt.evaluate(*results)
        assert peak_growth() < 512 * values[0].nbytes
    for got, want in zip(results, program(*values)):
        assert_equal(got, want)


def test_a_long_loop_without_a_read_keeps_memory_and_kernels_flat(peak_growth):
    def loop(x, steps):
        for step in range(steps):
            x = x * 3 + step - x[:7].sum(dtype="int32")
        return x

    start = np.arange(1024, dtype=np.int32)
    loop(gt.asarray(start), 400).numpy()
    short = peak_growth()
    with counting() as added:
        got = loop(gt.asarray(start), 10_000)
    assert_equal(got, loop(start, 10_000))
    assert added.dispatches > 5000  # The loop did not wait for the read.
    assert added.compiles <= 2
    assert peak_growth() <= short + start.nbytes


@pytest.mark.parametrize(
    "advance", [lambda x: gt.roll(x, 1) / x.max(), lambda x: gt.cumulative_sum(x * 0) + 1]
)
def test_a_running_total_does_not_keep_the_terms_of_every_round(webgpu, peak_growth, advance):
    x, total = gt.asarray(np.ones(2**20, np.float32)), 0
    peak_growth()
    for _ in range(12):
        x = advance(x)
        total = total + 2 * x
    assert peak_growth() < 6 * x.nbytes
    assert_equal(total, np.full(2**20, 24, np.float32))


@pytest.mark.parametrize("size", [1001, SIZE])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
def test_a_map_stores_into_the_buffer_of_a_temporary_that_it_reads_last(webgpu, peak_growth, dtype, size):
    def program(xp, x):
        for _ in range(150):
            x = xp.where(x > 5, x - 3, x * 3 + 1)
        return x

    values = (np.arange(size) % 100 - 50).astype(dtype)
    x, want = gt.asarray(values), program(np, values)
    jitted = gt.jit(lambda x: program(gt, x))  # One plan, however long.
    peak_growth()
    with counting() as added:
        assert_equal(jitted(x), want)
    assert added.dispatches > 8
    assert peak_growth() < 4 * values.nbytes + 1024
    assert_equal(jitted(x), want)
    assert_equal(x, values)


def test_small_steps_that_run_together_hold_few_buffers_beyond_their_need(webgpu, peak_growth):
    def loop(x, y):
        for _ in range(200):  # Long enough to be cut, so that a plan starts from stored arrays.
            x, y = x.cumsum(dtype="int32") + y, y.cumsum(dtype="int32")
        return x + y

    values = np.arange(8192, dtype=np.int32)
    x = gt.asarray(values)
    peak_growth()
    assert_equal(loop(x, x), loop(values, values))
    assert peak_growth() < 6 * values.nbytes


def test_a_loop_of_uploads_does_not_keep_them_all(webgpu, peak_growth, monkeypatch):
    monkeypatch.setattr("gputensor._engine.webgpu_device._MAX_PINNED_BYTES", 2 * NBYTES)
    total = gt.zeros(SIZE, "int32")
    for step in range(30):
        total += np.full(SIZE, step, np.int32)
    assert_equal(total, np.full(SIZE, sum(range(30)), np.int32))
    assert peak_growth() <= 6 * NBYTES


@pytest.mark.parametrize("dtype", ["int8", "float32", "int64"])
@pytest.mark.parametrize("is_read_between", [False, True])
def test_writing_an_element_does_not_copy_the_array(peak_growth, dtype, is_read_between):
    want = np.full(SIZE, -1, dtype)
    x = gt.asarray(want)
    peak_growth()
    for i, array in itertools.product(range(1, 40), (x, want)):
        array[i] = i
        array[i + 100] += array[i - 1]
        if is_read_between:
            assert int(array[i]) == i
    assert_equal(x, want)
    assert peak_growth() < want.nbytes // 2


def test_a_large_write_that_reads_one_row_of_its_target_is_in_place(webgpu, peak_growth, rng):
    want = whole_numbers(rng, (1024, 1024))
    x = gt.asarray(want)
    peak_growth()
    for array in (x, want):
        array[1:] *= array[0] + 1
    gt.evaluate(x)
    assert peak_growth() < want.nbytes // 2
    assert_equal(x, want)


def test_a_write_is_in_place_although_an_earlier_reader_is_pending(x, peak_growth):
    before = x.sum(dtype="int32")
    x[5] = 0
    assert (int(x.sum(dtype="int32")), int(before)) == (SIZE - 1, SIZE)
    assert peak_growth() < NBYTES // 2


def chain_of_kernels(x):
    for _ in range(20):
        x = x + x[:1].sum(dtype="int32")
    return x


def test_a_buffer_is_released_at_its_last_use(x, peak_growth):
    assert_equal(chain_of_kernels(x), np.full(SIZE, 2**20, np.int32))
    assert peak_growth() < 3 * NBYTES


def test_a_repeated_step_takes_no_new_buffers(webgpu, x):
    gt.evaluate(chain_of_kernels(x))
    with counting() as added:
        for _ in range(5):
            gt.evaluate(chain_of_kernels(x))
    assert (added.live_bytes + added.pooled_bytes, added.compiles) == (0, 0)


def test_an_upload_into_a_recycled_buffer_does_not_reach_earlier_work():
    results = []
    for step in range(40):
        results.append(gt.asarray(np.full(5, step, np.int32)) + 1)
        gt.evaluate(results[-1])
    assert [result.tolist() for result in results] == [[step + 1] * 5 for step in range(40)]


def test_dropping_every_array_frees_all_memory_without_the_cycle_collector():
    gc.collect()
    gc.disable()
    try:
        with counting() as added:
            x = gt.asarray(np.ones((1, 2, 6, 6), np.float32))
            w = gt.asarray(np.ones((2, 1, 2, 2), np.float32))
            peaks, indices = gt.max_pool(x, 2, strides=2, return_indices=True)
            y = gt.conv_transpose(gt.max_unpool(peaks, indices, 2, strides=2), w)
            y[0, 0, 0] = 1
            y.numpy()
            never_run = (x + 1)[0]
            before = gt.stats().live_bytes
            del x, w, peaks, indices, y, never_run
            assert gt.stats().live_bytes < before
    finally:
        gc.enable()
    assert added.live_bytes == 0


def test_a_stored_result_lets_go_of_its_inputs():
    gc.collect()
    with counting() as added:
        total = gt.asarray(np.ones(SIZE, np.int32)).sum(dtype="int32")
        assert int(total) == SIZE
    assert added.live_bytes < NBYTES // 100


def test_free_memory_empties_the_pool_and_spares_live_and_pending_arrays(webgpu, x):
    gt.evaluate(x + 1)
    pending = x + 2
    assert gt.stats().pooled_bytes >= NBYTES
    gt.free_memory()
    assert gt.stats().pooled_bytes == 0
    assert_equal(pending - x, np.full(SIZE, 2, np.int32))


def test_an_oversize_array_raises_and_leaves_the_others_usable(webgpu, x):
    count = webgpu.caps.binding_bytes // 4 + 1
    with pytest.raises(MemoryError, match=f"{count:,} float32"):
        gt.asarray(np.broadcast_to(np.float32(1), count))
    earlier, huge, later = x + 1, gt.ones(count) * 2, x + 2
    for _ in range(2):
        with pytest.raises(MemoryError, match=f"{webgpu.caps.binding_bytes:,}"):
            gt.evaluate(huge)
    assert_equal(earlier + later, np.full(SIZE, 5, np.int32))
    assert_equal(huge[-3:], np.float32([2, 2, 2]))


def test_a_full_device_raises_and_recovers_once_there_is_room(webgpu, x, monkeypatch):
    def refuse(*_):
        raise MemoryError("the device has no room")

    gt.free_memory()
    y = x + 1
    with monkeypatch.context() as patch:
        patch.setattr("gputensor._webgpu.pool.Buffer", refuse)
        with pytest.raises(MemoryError, match="no room"):
            y.numpy()
    assert_equal(y, np.full(SIZE, 2, np.int32))
