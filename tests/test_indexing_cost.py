"""What indexing takes: waits, dispatches and memory."""

import numpy as np
import pytest
from helpers import (
    assert_equal,
    counting,
)

import gputensor as gt
from gputensor._engine import ledger

ROWS = np.array([2, 0, 2])
MASK = np.array([[True, False, True, False], [False] * 4, [True] * 4])


@pytest.mark.parametrize(
    "key",
    [
        lambda x: x > 3,
        lambda x: (slice(None), x[0] > 1),
        lambda x: (1, 2),
        lambda x: x[0, :2],
        lambda x: [0, 2],
    ],
    ids=["mask", "column mask", "element", "device indices", "list"],
)
def test_assigning_a_scalar_never_waits(webgpu, key):
    want = np.arange(12, dtype="int32").reshape(3, 4)
    x = gt.asarray(want)
    with counting() as counts:
        x[key(x)] = -1
    want[key(want.copy())] = -1
    assert (counts.readbacks, counts.dispatches) == (0, 0)
    assert_equal(x, want)


def test_a_mask_reads_back_only_its_count(webgpu):
    x = gt.arange(12, dtype="int32").reshape(3, 4)
    with counting() as counts:
        odd = x[x % 2 == 1]
    assert counts.readbacks == 1
    with counting() as counts:
        x[MASK] = x[MASK] + odd
    assert counts.readbacks == 0


def test_several_index_arrays_and_what_follows_are_one_dispatch(webgpu):
    want = np.arange(12, dtype="int32").reshape(3, 4)
    x, rows, columns = gt.asarray(want), gt.asarray(ROWS[:, None]), gt.asarray(-ROWS)
    with counting() as counts:
        assert_equal(x[rows, columns], want[ROWS[:, None], -ROWS])
        assert_equal(x[ROWS, -ROWS] * 2 + 1, want[ROWS, -ROWS] * 2 + 1)
    assert counts.dispatches == 2


def test_a_scatter_takes_no_memory_in_proportion_to_its_target():
    x = gt.asarray(np.zeros(2**22, "int32"))
    gt.free_memory()
    before = gt.stats()
    for step in range(3):
        x[gt.asarray([step, 2**21, step])] = gt.asarray(np.int32([1, 2, 3]))
    assert x[:4].tolist() == [3, 3, 3, 0]
    after = gt.stats()
    assert after.live_bytes + after.pooled_bytes - before.live_bytes < x.nbytes // 8


def test_one_word_integers_stay_so_until_a_wide_value_is_written(webgpu):
    x, indices = gt.asarray([4, 5, 6]), gt.asarray([2, 0])
    x[indices], x[x > 5] = x[:2], 9
    assert {x.storage, x[indices].storage, x[x > 4].storage} == {"uint32"}
    x[indices] = gt.asarray([-1, 2**40])
    assert x.tolist() == [2**40, 5, -1]


def test_a_list_of_positions_that_are_on_the_device_is_not_read_back():
    x = gt.asarray([5, 9, 2, 7])
    ends = [x.argmin(), x.argmax(), 0]
    with counting() as added:
        results = [x[ends], gt.take(x, ends), gt.take(x, ends, mode="wrap")]
        x[ends] = 0
    assert added.readbacks == 0
    assert [y.tolist() for y in (*results, x)] == [[2, 9, 5]] * 3 + [[0, 0, 0, 7]]


def test_a_masked_fill_does_not_wait_for_the_checks_of_its_own_target(webgpu):
    table, index = gt.asarray([-1, 2]), gt.asarray([1, 0])
    with counting() as added:
        x = sum(table[index] for _ in range(8))
        x[x < 0] = 0
    assert (added.submits, x.tolist()) == (0, [16, 0])


def test_an_array_does_not_gather_the_checks_of_a_whole_loop(webgpu):
    x, index = gt.zeros(4), gt.asarray([1, 3])
    for _ in range(8 * ledger.CROWD):
        x[index] += 1
    assert len(x._cell.node.skipped_writes) < 4 * ledger.CROWD
    assert x.tolist() == [0, 8 * ledger.CROWD] * 2
