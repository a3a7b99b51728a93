"""`gt.float32` and its kin are dtypes, conversions and classes, as NumPy's are."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from helpers import assert_equal, counting

import gputensor as gt
from gputensor._core import dtypes


@pytest.mark.parametrize("dtype", dtypes.ALL, ids=str)
def test_a_name_stands_for_numpys_dtype(dtype):
    ours = getattr(gt, dtype.name)
    assert ours == dtype and dtype == ours and ours == dtype.type and ours in {dtype} and dtype in {ours}
    assert [other for other in (*dtypes.ALL, None) if ours == other] == [dtype]
    assert np.dtype(ours) is dtype and np.ones(1, ours).dtype is dtype and gt.isdtype(dtype, ours)
    assert (ours.kind, ours.itemsize, str(ours)) == (dtype.kind, dtype.itemsize, dtype.name)
    assert pickle.loads(pickle.dumps(ours)) is ours and b"_api" not in pickle.dumps(ours)
    assert type(ours(1)) is dtype.type


def test_a_call_converts_arrays_on_the_device_and_numbers_on_the_host():
    x = gt.asarray([0.5, 200.7])
    with counting() as added:
        levels, total, half = gt.uint8(x), gt.intc(x.sum()), gt.float32(0.5)
    assert added.readbacks == 0 and type(half) is np.float32 and half == 0.5
    assert_equal(levels, np.uint8([0, 200]))
    assert_equal(total, np.int32(201))
    assert_equal(gt.float32([[1, 2]]), np.float32([[1, 2]]))


def test_a_converted_0d_array_is_a_snapshot():
    x = gt.zeros(())
    before = gt.float32(x)
    x += 1
    assert float(before) == 0


def test_scalars_of_both_kinds_are_instances():
    x = gt.ones(2)
    values = (x.sum(), np.float32(1), x, x.argmax(), 1.0)
    assert [isinstance(value, gt.float32) for value in values] == [True, True, False, False, False]


def test_numpy_tells_the_kind_of_a_name_or_refuses():
    assert np.issubdtype(gt.float32, np.floating) and not np.issubdtype(gt.float32, gt.float64)
    with suppress(TypeError):
        assert np.isdtype(gt.float32, "real floating")


def test_names_are_ordered_as_dtypes_are():
    assert sorted([gt.float64, gt.int8, gt.float32]) == ["int8", "float32", "float64"]
    assert gt.int8 <= gt.int8 < gt.int16 and not gt.int8 >= gt.uint8


def test_a_name_is_a_class():
    assert isinstance(gt.float32, type) and issubclass(np.float32, gt.float32)
    assert not issubclass(np.float64, gt.float32)
    assert isinstance(gt.ones(1).sum(), float | gt.float32 | None) and gt.complex64(1, 2) == 1 + 2j


@pytest.mark.once
def test_pandas_takes_a_name_for_that_one_dtype():
    import pandas as pd

    frame = pd.DataFrame({"single": np.float32([1]), "double": np.float64([1])})
    assert list(frame.select_dtypes(gt.float64)) == ["double"]
    assert frame.to_records(index=False, column_dtypes=gt.int8).dtype["single"] == "int8"
