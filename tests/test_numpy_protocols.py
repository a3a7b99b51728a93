"""What NumPy itself, and code that was written for it, does with our arrays."""

import copy
import pickle
from collections import deque
from inspect import signature

import numpy as np
import pytest
from helpers import assert_equal, counting, listed

import gputensor as gt

VALUES = np.float32([[1, -2, 3], [4, 5, -6]])


ON_DEVICE = """
np.linalg.norm(x, 1, 0); np.linalg.svd(x, compute_uv=False); abs(np.fft.rfft(x, 4, 0, 'ortho') + 9)
np.sin(x); host + x; host < x; np.float64(2) < x; np.float64(2) * x; np.int8(2) - x; host.T @ x
np.concatenate([host, x]); np.where(host > 0, x, 0); np.sum(a=x, axis=1, out=None)
np.std(x, 0, None, None, 1); np.ones_like(x, order='K', subok=True); np.clip(x, None, 2)
"""


@pytest.mark.parametrize("expression", listed(ON_DEVICE))
def test_numpy_leaves_the_work_on_the_device(expression):
    x = gt.asarray(VALUES[::-1])
    with counting() as added:
        got = eval(expression, {"np": np, "x": x, "host": VALUES})
    want = eval(expression, {"np": np, "x": VALUES[::-1], "host": VALUES})
    assert isinstance(got, gt.Array) and got.dtype in ("float32", "bool") and not added.readbacks
    np.testing.assert_allclose(got.numpy(), want, rtol=1e-6)


ON_HOST = """
np.concatenate(deque([x, x]), casting='no')
np.sort_complex(x); np.logaddexp2(x, 1); np.subtract.reduce(x); np.sort(x * 1j)
np.pad(x, 1, reflect_type='odd', mode='reflect'); np.where(x > 0, 'up', 'down')
np.zeros_like(x, 'datetime64[s]'); np.histogramdd([x[0], x[1]], 2)[0]
np.add(np.ma.masked_less(host, 0), x).filled(9); np.quantile(x, 0.5, 0, method='inverted_cdf', weights=x * x)
"""


@pytest.mark.parametrize("expression", listed(ON_HOST))
def test_what_gputensor_lacks_is_computed_by_numpy(expression):
    got, want = (
        eval(expression, {"np": np, "deque": deque, "x": x, "host": VALUES})
        for x in (gt.asarray(VALUES), VALUES)
    )
    assert type(got) is np.ndarray
    assert_equal(got, want)


def test_numpy_compares_with_doubles_on_any_device():
    x = gt.asarray(VALUES)
    assert np.allclose(x, np.float64(VALUES)) and not np.array_equal(x, VALUES + np.full(3, 1e-9))


def test_a_bad_call_is_not_retried_on_the_host():
    x = gt.asarray(VALUES)
    with counting() as added, pytest.raises(TypeError, match="bitwise_and"):
        np.bitwise_and(x, 1)
    assert not added.readbacks


def test_an_in_place_operator_writes_to_a_numpy_array():
    host = np.ones((2, 3))
    alias = host
    host += gt.asarray(VALUES)
    assert host is alias
    assert_equal(alias, VALUES + np.ones(3))
    assert np.abs(gt.asarray(VALUES), out=host) is host
    assert_equal(host, np.float64(abs(VALUES)))


def test_our_arrays_can_direct_a_write_to_a_numpy_array():
    host, places = np.zeros(3), gt.asarray([2, 2, 0])
    np.add.at(host, places, gt.ones(3))
    gt.multiply.at(host, places, 3)
    np.copyto(host, 5, where=places == 2)
    np.put(host, places[2:], gt.asarray([7]))
    np.put_along_axis(host, places[:1], 8, 0)
    assert host.tolist() == [7, 5, 8]


WRITES = """
xp.add.at(counts, [0, 0], 1.5); xp.multiply.at(counts, [1, 1], x[0, :2] / 2)
xp.add.at(counts, [0, 0], [2, 3]); xp.put_along_axis(x, counts[1:], 9, None)
xp.fill_diagonal(host, x[0, :2]); xp.put_along_axis(host, counts[:2, None], x[:, :1], 1)
xp.modf(x / 4, out=(x, host)); xp.divmod(x, 2, out=(x, None)); xp.isposinf(x[0] * np.inf, out=counts)
xp.concatenate([host[1:], host[:1]], 0, x); xp.copyto(dst=x, src=2)
"""


@pytest.mark.parametrize("xp", [np, gt], ids=["numpy", "gputensor"])
@pytest.mark.parametrize("statement", listed(WRITES))
def test_a_write_does_what_numpys_would(statement, xp):
    def written(xp, upload):
        arrays = {"x": upload(VALUES), "counts": upload([0, 2, 1]), "host": VALUES * 3}
        eval(statement, {"xp": xp, "np": np, **arrays})
        return arrays.values()

    for got, want in zip(written(xp, gt.asarray), written(np, np.array)):
        assert_equal(got, want)


def test_put_along_a_flattened_transpose_reaches_the_array():
    x = gt.zeros((2, 3))
    gt.put_along_axis(x.T, gt.asarray([1]), 9, None)
    assert x.tolist() == [[0, 0, 0], [9, 0, 0]]


def test_an_out_that_was_filled_on_the_host_is_returned():
    fraction, exponent = gt.zeros((2, 3)), gt.zeros((2, 3), "int32")
    returned = np.frexp(VALUES, fraction, exponent)
    assert returned[0] is fraction and returned[1] is exponent
    assert_equal(exponent, np.frexp(VALUES)[1])
    assert (
        np.choose([1, 0, 1], gt.asarray(VALUES), fraction[0]).tolist() == fraction[0].tolist() == [4, -2, -6]
    )


def test_a_write_that_cannot_be_carried_back_raises():
    x = gt.asarray(VALUES)
    with pytest.raises(ValueError, match="read-only"):
        np.apply_along_axis(lambda row: row.fill(0), 1, x)
    with pytest.raises(ValueError, match="read-only"):
        np.trim_zeros(x[0])[0] = 0


def test_like_makes_an_array_on_the_same_device():
    made = np.arange(3, like=gt.zeros(1, device="cpu"))
    assert (made.device.name, made.tolist()) == ("cpu", [0, 1, 2])


def test_a_type_with_its_own_protocols_gets_to_answer():
    class Quantity:
        def __array__(self, dtype=None, copy=None):
            return VALUES

        def __array_ufunc__(self, *_, **__):
            return "theirs"

        __array_function__ = __radd__ = __array_ufunc__

    x = gt.asarray(VALUES)
    assert x + Quantity() == np.add(x, Quantity()) == np.concatenate([x, Quantity()]) == "theirs"


def test_a_readback_is_always_a_copy():
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(gt.zeros(2), copy=False)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_pending_view_goes_by_value(duplicate):
    base = gt.asarray(VALUES) * 2
    twin = duplicate(base.T[::2])
    base[...] = 0
    assert_equal(twin, VALUES.T[::2] * 2)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_scalar_is_a_scalar_and_a_copied_0d_array_is_written_in_place(duplicate):
    total, variable, keyed = duplicate((gt.arange(3).sum(), gt.zeros(()), {gt.arange(3).max(): "two"}))
    before = total, variable
    total += 1
    variable += 1
    assert [x.item() for x in before] == [3, 1] and keyed[2] == "two" and total.dtype == "int64"


@pytest.mark.once
def test_a_jitted_function_can_be_pickled_by_value():
    import cloudpickle

    step, x = gt.jit(lambda x: x + 1), gt.zeros(2)
    step(x)
    assert pickle.loads(cloudpickle.dumps(step))(x).tolist() == [1, 1]


def test_a_function_with_out_keeps_its_name_and_can_be_pickled():
    for function in (gt.sin, gt.sum, gt.cbrt, gt.median):
        assert pickle.loads(pickle.dumps(function)) is function is getattr(gt, function.__name__)
        assert "out" in signature(function).parameters


def test_an_array_prints_as_numpys_does():
    x = gt.asarray(VALUES)
    assert (str(x), str(x.sum()), round(x.mean(), 2), round(x.mean())) == (str(VALUES), "5.0", 0.83, 1)
    assert not np.iterable(x.sum()) and np.iterable(x)


def test_a_result_of_no_axes_behaves_as_a_numpy_scalar():
    def program(xp):
        x = xp.asarray([1, 2, 4], "int32")
        total, seen = x.sum(), []
        for value in x:
            seen.append(total)
            total += value
        total /= 4
        counts = dict(zip(x, "abc"))
        return [float(value) for value in (*seen, total)], counts[2], counts[x.max()], [7] * x[1], x[1] * (7,)

    assert program(gt) == program(np)


def test_an_array_of_no_axes_that_was_made_or_viewed_is_written_in_place():
    base = gt.arange(1) + 1
    for x in (gt.zeros(()), gt.asarray(0), base.reshape(()), base[0, ...]):
        alias = x
        x += 1
        assert x is alias
        with pytest.raises(TypeError, match="unhashable"):
            hash(x)
    assert base.tolist() == [3]


def test_flat_and_the_parts_of_a_complex_array_can_be_set():
    def program(xp):
        z = xp.zeros((2, 3), "complex64")
        z.real, z.imag = VALUES, [7, np.inf, 9]
        z.T.flat[1:5] = [1, 2j]
        return z

    assert_equal(program(gt), program(np))
