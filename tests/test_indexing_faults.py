"""What a bad key, a bad index or a value that does not fit does, on the host and on the device."""

import contextlib

import numpy as np
import pytest

import gputensor as gt
from gputensor._engine import ledger

MASK = np.array([[True, False, True, False], [False] * 4, [True] * 4])


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (3, "index 3 is out of bounds for axis 0 with size 3"),
        ((None, 0, [1, -5]), "index -5 is out of bounds for axis 1 with size 4"),
        (np.uint64([2**63]), f"index {2**63} is out"),
        (([0, 1], [0, 1, 2]), "do not broadcast"),
        (np.ones(4, bool), r"mask of shape \(4,\) does not match axis 0"),
        ((MASK, 0), "too many"),
        ((..., [0], ...), "one ellipsis"),
        (1.0, "got 1.0"),
        ([0.5], "got an array of float64"),
        ("a", "must be an integer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_key_on_the_host_raises_at_the_call(key, message):
    x = gt.zeros((3, 4))
    with pytest.raises(IndexError, match=message):
        x[key]
    with pytest.raises(IndexError, match=message):
        x[key] = 1


def test_no_index_fits_an_empty_axis():
    with pytest.raises(IndexError, match="size 0"):
        gt.zeros((0, 2))[gt.asarray([0])]


@pytest.mark.parametrize(
    "bad", [np.int64(3), np.int64(-4), np.int64(2**32), np.int64(-(2**32)), np.uint64(2**64 - 1)]
)
def test_a_bad_index_on_the_device_voids_only_what_depends_on_it(bad):
    x, indices = gt.asarray(np.int32([1, 2, 3])), gt.asarray(np.array([0, bad], bad.dtype))
    with pytest.raises(IndexError, match=f"take: index {bad} is out of bounds for axis 0 with size 3"):
        (gt.take(x, indices) + 1).sum().item()
    assert x[gt.asarray([2])].tolist() == [3]


def scatter_at_bad_index(x, bad):
    x[bad] = gt.asarray(np.int32([7, 8]))


def fill_at_bad_index(x, bad):
    x[bad] = 7


def add_at_bad_index(x, bad):
    x[bad] += 1


def scatter_void_values(x, bad):
    x[[0, 1]] = x[bad] + 1


def scatter_at_void_indices(x, bad):
    x[x[bad] * 0] = 7


def fill_void_mask(x, bad):
    x[:2][x[bad] > 0] = 7


@pytest.mark.parametrize(
    "write",
    [
        scatter_at_bad_index,
        fill_at_bad_index,
        add_at_bad_index,
        scatter_void_values,
        scatter_at_void_indices,
        fill_void_mask,
    ],
)
def test_a_write_that_depends_on_a_bad_index_is_skipped_whole_and_raises_once(write):
    x = gt.asarray(np.int32([1, 2, 3]))
    with pytest.raises(IndexError, match="index 9 is out"):
        write(x, gt.asarray([1, 9]))
        x.numpy()
    assert x.tolist() == [1, 2, 3]


def test_writes_after_a_skipped_one_still_happen(webgpu):
    x = gt.asarray(np.int32([1, 2, 3]))
    x[gt.asarray([0, 9])] = 7
    x[gt.asarray([1, 2])] = 8
    with contextlib.suppress(IndexError):
        x.numpy()
    assert x.tolist() == [1, 8, 8]


def test_values_must_fit_what_is_selected():
    x = gt.zeros(4, "int8")
    for key in ([0, 1], gt.asarray([True, True, False, False])):
        with pytest.raises(ValueError, match=r"shape \(3,\) does not broadcast to \(2,\)"):
            x[key] = [1, 2, 3]
    with pytest.raises(OverflowError, match="300"):
        x[0] = np.int64(300)
    with pytest.raises(ValueError, match=r"\(1, 4\)"):
        x += gt.ones((1, 4), "int8")
    assert x.tolist() == [0] * 4


@pytest.mark.parametrize(
    "view",
    [
        lambda b: b,
        lambda b: b[0],
        lambda b: b.T[:, 0],
        lambda b: gt.flip(b[:1]).squeeze(),
        lambda b: b[0].reshape(2, 1),
    ],
)
def test_no_view_of_a_broadcast_can_be_written(view):
    x = gt.asarray([1, 2])
    target = view(gt.broadcast_to(x, (2, 2)))
    for key in (0, [0], target > 0):
        with pytest.raises(ValueError, match="read-only"):
            target[key] = 9
    target.copy()[0] = 9
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize("spare_slots", range(4))
def test_faults_are_kept_when_the_ledger_fills_up(webgpu, spare_slots, monkeypatch):
    monkeypatch.setattr(ledger, "_SLOTS", 32)
    table, good, bad = gt.asarray([1, 2]), gt.asarray([1, 0]), gt.asarray([0, 9])
    gt.synchronize()
    total = sum(table[good] for _ in range(ledger._SLOTS - ledger._FIRST_OPEN - spare_slots))
    gt.evaluate(total)
    x = gt.asarray([5, 6])
    x[good] = table[bad][good] + table[good]
    with pytest.raises(IndexError, match="index 9 is out"):
        x.numpy()
    assert x.tolist() == [5, 6]
    assert total[0] == 2 * total[1] > 0


def test_a_write_too_wide_for_the_device_raises_and_spares_the_array(webgpu):
    with webgpu.overriding(binding_bytes=4096):
        x = gt.asarray(np.arange(1000))
        for key in (0, [0]):
            with pytest.raises(MemoryError):
                x[key] = -1
        assert x[:2].tolist() == [0, 1]


@pytest.mark.parametrize(
    "expression",
    [
        "gt.pad(void, 1)",
        "gt.diag(void)",
        "gt.conv(sound[None, None], void[None, None])",
        "gt.gradient(void)",
        "gt.gradient(sound, void)",
        "gt.convolve(void, sound)",
        "gt.cross(void[:2], sound)",
        "gt.bincount(gt.asarray([0, 1, 50]), void)",
        "gt.histogram(void, 50, (0, 9), weights=sound)[0]",
        "gt.isin(void * 1j, sound)",
        "gt.linalg.qr(gt.ones((33, 1)) * void)[0]",
    ],
)
def test_a_result_that_is_put_together_by_writes_raises_at_every_read(webgpu, expression):
    sound = gt.asarray(np.float32([1, 2, 4]))
    result = eval(expression, {"gt": gt, "sound": sound, "void": sound[gt.asarray([0, 1, 9])]})
    for _ in range(2):
        with pytest.raises(IndexError, match="index 9 is out"):
            result.numpy()
