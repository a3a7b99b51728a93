"""What happens past the limits, and that long work is spread over submits."""

import numpy as np
import pytest
from helpers import assert_equal, counting, forced, listed, whole_numbers

import gputensor as gt
from gputensor._core.capabilities import MAX_ELEMENTS, Capabilities
from gputensor._engine.executor import Executor
from gputensor._graph.nodes import Node
from gputensor._plan.plan import make_plan


def test_an_oversize_upload_raises_at_the_call(webgpu):
    limit = webgpu.caps.binding_bytes
    with counting() as added, pytest.raises(MemoryError, match=f"at most {limit:,}.*dask"):
        gt.asarray(np.broadcast_to(np.uint8(1), limit + 1))
    assert added.uploads == 0


@pytest.mark.parametrize(
    "expression",
    [
        "x[:, None] + x",
        "gt.outer(x, x).cumsum(0)",
        "gt.sort(gt.outer(x, x))",
        "gt.stack([x, x], 1) @ gt.stack([x, x])",
        "gt.concat([gt.ones(limit // 4), x])",
        "gt.tile(x, len(x))",
        "gt.fft.fft(x, limit)",
        "gt.conv_transpose(x[None, None], gt.ones((1, len(x), 1)))",
        "gt.random.default_rng(0).random(limit // 2)",
    ],
)
def test_an_oversize_result_raises_before_anything_large_is_allocated(webgpu, monkeypatch, expression):
    limit, x = webgpu.caps.binding_bytes, gt.asarray(np.ones(2**15, np.float32))
    taken, take = [0], webgpu._pool.take
    monkeypatch.setattr(webgpu._pool, "take", lambda nbytes: taken.append(nbytes) or take(nbytes))
    with pytest.raises(MemoryError, match=f"at most {limit:,}.*dask"):
        eval(expression, globals(), {"x": x, "limit": limit}).numpy()
    assert max(taken) < 2**22


@pytest.mark.parametrize(
    "expression",
    [
        "gt.zeros((1,) * 33)",
        "gt.asarray(np.zeros((1,) * 33, bool))",
        "x[None]",
        "gt.expand_dims(x, 0)",
        "gt.stack([x, x])",
        "x.reshape((1,) * 33)",
        "gt.broadcast_to(x, (2,) + x.shape)",
    ],
)
def test_more_than_32_dimensions_are_refused(expression):
    x = gt.asarray(np.ones((1,) * 32, bool))
    with pytest.raises(ValueError, match="at most 32 dimensions"):
        eval(expression, globals(), {"x": x})


@pytest.mark.once
@pytest.mark.parametrize(
    "expression",
    listed("""
    z @ z.mT; z.mT @ z; z[:0] @ z.mT[:0]; xp.vecdot(z, z); xp.vecdot(z, z[0]); xp.vecdot(z, z, axis=0)
    xp.einsum("...i,...i", z, z); xp.einsum("...ij,...kj", z, z)
    xp.vecdot(*[xp.zeros((0,) * 32, "int8")] * 2); xp.matmul(*[xp.zeros((0,) * 32, "int8")] * 2)
    """),
)
def test_products_take_32_dimensions(expression):
    z = np.float32([1, 2, 3, 5]).reshape(2, *[1] * 30, 2)
    assert_equal(eval(expression, {"xp": gt, "z": gt.asarray(z)}), eval(expression, {"xp": np, "z": z}))


def test_a_kronecker_product_takes_32_dimensions():
    square, ones = np.float32([[1, 2], [3, 5]]), [1] * 30
    z = square.reshape(2, *ones, 2)
    assert_equal(gt.kron(z, z), np.kron(square, square).reshape(4, *ones, 4))


@pytest.mark.once
def test_a_range_may_have_as_many_elements_as_a_kernel_counts(webgpu):
    x = gt.linspace(0, MAX_ELEMENTS, MAX_ELEMENTS, endpoint=False, dtype="int64")
    assert x.size == MAX_ELEMENTS
    assert x[-2:].tolist() == [MAX_ELEMENTS - 2, MAX_ELEMENTS - 1]


@pytest.fixture
def most_terms(webgpu, monkeypatch):
    """How many a kernel can count. A software adapter would take minutes over the true number."""
    if webgpu.name != "software":
        yield MAX_ELEMENTS
        return
    for module in ("reductions", "searching", "statistics"):
        monkeypatch.setattr(f"gputensor._api.{module}.MAX_ELEMENTS", 2**12)
    with webgpu.overriding(binding_bytes=2**12):
        yield 2**12


@pytest.mark.once
def test_a_broadcast_with_more_elements_than_a_kernel_counts_can_be_reduced(most_terms, rng):
    side = 3 * int(most_terms**0.5)
    a, b = whole_numbers(rng, side), whole_numbers(rng, side)
    a[-2], b[-3] = 9, -9
    gaps = gt.asarray(a)[:, None] - gt.asarray(b)
    a, b = a.astype(float), b.astype(float)
    assert gaps.sum(dtype="int64").item() == side * (a.sum() - b.sum())
    assert gaps.var().item() == pytest.approx(a.var() + b.var(), 1e-5)
    assert gaps.argmax().item() == (side - 2) * side + side - 3
    assert gt.ones(4 * most_terms + 5, bool).sum().item() == 4 * most_terms + 5


@pytest.mark.once
def test_working_in_parts_gives_what_one_piece_would(webgpu, rng):
    values, mask = rng.integers(-99, 99, (2, 3, 600), np.int8), rng.random((3, 600)) < 0.9
    weights = whole_numbers(rng, (90, 8))
    order = gt.random.default_rng(1, device="cpu").permutation(1000).numpy()
    with webgpu.overriding(binding_bytes=4096):
        x = gt.asarray(values)
        assert_equal(x[:, ::-1][:, mask], values[:, ::-1][:, mask])
        assert_equal(x.reshape(40, 90) @ weights, values.reshape(40, 90) @ weights)
        assert_equal(gt.random.default_rng(1).permutation(1000), order)
        for array in (x, values):
            array[0, mask] = array.reshape(-1)[: mask.sum()].copy()
        with pytest.raises(ValueError, match="broadcast"):
            x[0, mask] = [1, 2]
        assert_equal(x, values)


def launches_of(monkeypatch, device, caps, function, *shapes):
    """Those that `caps` would get for float32 operands of these shapes. Nothing is allocated or run."""
    launches = []

    def plan_only(self, structure, targets, stores_held):
        steps = make_plan(structure, targets, stores_held, caps).steps
        launches.extend(launch for step in steps for launch in step.launches)
        raise InterruptedError

    def operand(shape):
        x = gt.zeros(shape)
        x._cell.replace(Node(x._cell.node.storage, x.size))
        return x

    gt.synchronize()
    with monkeypatch.context() as patch:
        patch.setattr(Executor, "_compile", plan_only)
        patch.setattr(device, "caps", caps)
        patch.setattr(device, "_executor", Executor(caps, None, None, None))
        with pytest.raises(InterruptedError):
            gt.evaluate(function(*map(operand, shapes)))
    return launches[: len(launches) // 2]  # A flush that fails is tried again.


CARD = Capabilities(binding_bytes=2**31, submit_work=2**38)


@pytest.mark.once
@pytest.mark.parametrize(
    ("function", "shapes", "seconds"),
    [
        (gt.matmul, [(23000, 23000)] * 2, 23000**3 / 3e11),
        (gt.conv, [(64, 256, 128, 128), (256, 256, 7, 7)], 64 * 122**2 * 256**2 * 49 / 3e11),
        (lambda x: gt.max_pool(x, 99, strides=1), [(1, 1, 9000, 9000)], 8900**2 * 99**2 / 1e11),
        (lambda x: gt.sin(x[:, None] - x).sum(1), [(10**6,)], 10**12 / 1e10),
        # A weak card moves 40 GB a second, and makes 10**8 atomic updates in scattered places.
        (gt.sort, [(2**29,)], 4 * 2**32 / 4e10),
        (gt.argsort, [(2**15, 2**14)], 2**32 / 4e10),
        (gt.fft.fft, [(2**28,)], 2 * 2**32 / 4e10),
        (gt.fft.fft, [(2**16, 4093)], 2**32 / 4e10),
        (gt.linalg.inv, [(8192, 8192)], 8192**3 / 3e11),
        (gt.linalg.inv, [(2**19, 32, 32)], 2**19 * 32**3 / 3e11),
        (gt.linalg.cholesky, [(16384, 16384)], 16384**3 / 6 / 3e11),
        (gt.linalg.eigvalsh, [(2**19, 32, 32)], 2**19 * 32**3 * 30 / 3e11),
        (lambda x: gt.histogram(x, 10**6, (0, 1))[0], [(2**28,)], 2**28 / 1e8),
        (lambda x: gt.searchsorted(x, x), [(2**29,)], 2**29 / 1e8),
    ],
    ids=listed("""
    matmul; conv; max_pool; broadcast; sort; sort of rows; fft; fft of rows; inv; inv of a stack; cholesky
    eigvalsh; histogram; searchsorted
    """),
)
def test_no_launch_takes_a_weak_card_more_than_a_second(webgpu, monkeypatch, function, shapes, seconds):
    launches = launches_of(monkeypatch, webgpu, CARD, function, *shapes)
    assert sum(launch.load for launch in launches) >= seconds
    assert max(launch.load for launch in launches) <= 1
    assert max(max(launch.grid) for launch in launches) <= 65535


@pytest.mark.once
def test_pieces_stay_large_enough_to_fill_a_strong_card(webgpu, monkeypatch):
    assert len(launches_of(monkeypatch, webgpu, CARD, gt.matmul, (4096, 4096), (4096, 4096))) == 1
    assert len(launches_of(monkeypatch, webgpu, CARD, gt.matmul, (8192, 8192), (8192, 8192))) <= 3


def test_the_copy_before_a_write_counts_as_work(webgpu, monkeypatch):
    readers = []

    def written(x):
        readers.append(x[:, None] + x)  # It stays lazy, and needs the old values.
        x[0] = 1
        return x

    (launch,) = launches_of(monkeypatch, webgpu, CARD, written, (2**29,))
    readers.clear()
    assert launch.load > 0.1


def test_a_submit_ends_once_it_holds_enough_work(webgpu):
    x = gt.asarray(np.ones(2**10, np.int32))

    def submits(budget):
        with webgpu.overriding(submit_work=budget), counting() as added:
            totals = [(x + step).sum(dtype="int32") for step in range(12)]
            gt.evaluate(*totals)
            gt.synchronize()
        assert [total.item() for total in totals] == [2**10 * (step + 1) for step in range(12)]
        return added.submits

    assert (submits(2**36), submits(2**18)) == (1, 3)


@pytest.mark.once
def test_pieces_of_a_grid_with_two_axes_cover_it_once(webgpu, monkeypatch):
    monkeypatch.setattr("gputensor._kernels.kernel.MAX_GROUPS_PER_AXIS", 3)
    values = np.arange(50_001, dtype=np.int32)
    x = gt.asarray(values)
    with webgpu.overriding(submit_work=2**20), counting() as added:
        x[1:] += 1  # In place, so a workgroup that ran twice would show.
        assert_equal(x, values + (values > 0))
    assert added.dispatches > 2


@pytest.mark.once
def test_a_product_can_be_cut(webgpu, rng):
    a, b = whole_numbers(rng, (50, 9)), whole_numbers(rng, (9, 70))
    with webgpu.overriding(submit_work=2**16), counting() as added:
        assert_equal(gt.matmul(a, b), a @ b)
    assert added.submits > 2


@pytest.mark.once
def test_passes_that_loop_over_the_grid_can_be_cut(webgpu, rng):
    x, w = whole_numbers(rng, (1, 1, 3000)), np.float32([[[np.inf, 1]]])
    indices = rng.permutation(6000)[:3000].reshape(x.shape)
    with np.errstate(invalid="ignore"):
        spread = (x[..., None] * w).reshape(1, 1, -1)
    unpooled = np.zeros((1, 1, 6000), np.float32)
    unpooled[0, 0, indices] = x
    with webgpu.overriding(submit_work=2**16), forced("tiles"):
        assert_equal(gt.conv_transpose(x, w, strides=2), spread)
        assert_equal(gt.max_unpool(x, indices, 2, strides=2), unpooled)


@pytest.mark.once
def test_a_window_with_more_taps_than_a_workgroup_has_trips(webgpu):
    taps = 256 * 2**16 + 3
    x = gt.ones((1, 1, taps), "uint8")
    x[0, 0, -1] = 3
    assert gt.max_pool(x, taps, strides=1, return_indices=True)[1].item() == taps - 1
    assert gt.conv(x - 1, x).item() == 6
