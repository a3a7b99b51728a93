"""The array's methods, and the protocols through which it leaves and enters the library."""

import pickle
import pickletools

import numpy as np
import pytest
from helpers import assert_equal, assert_same_as_numpy, assert_same_bits, device_dtypes, listed, random_bits

import gputensor as gt

VALUES = np.float32([[1.25, -2.5, 3.0, 0.0], [4.0, 0.5, -6.75, 2.0]])
CALLS = [
    "sum(1)", "prod(axis=0, keepdims=True)", "mean(0)", "var(0, ddof=1)", "min()", "max(1)", "argmin(1)",
    "argmax()", "any(0)", "all()", "cumsum()", "cumprod(1)", "clip(-1, 2)", "clip(max=0)", "round()",
    "round(1)", "round(-1)", "ravel()", "ravel('F')", "flatten()", "reshape(4, 2)",
    "reshape((4, 2), order='F')", "reshape(1, 8).squeeze()", "transpose()", "transpose(1, 0)",
    "swapaxes(0, 1)", "mT", "real", "imag", "conj()", "repeat(2, 0)", "take([3, 0], 1)", "nonzero()[1]",
    "astype('int32')", "std(1, ddof=1)", "argsort()", "argsort(0)", "dot(x.T)", "trace()", "diagonal(1)",
    "flat[1::3]", "T.ravel('K')", "compress([True, False, True], 1)", "sum(where=x > 0, initial=2)",
]  # fmt: skip


@pytest.mark.parametrize("call", CALLS)
def test_a_method_gives_what_numpys_does(call):
    got, want = (eval(f"x.{call}", {"x": x}) for x in (gt.asarray(VALUES), VALUES))
    assert isinstance(got, gt.Array)
    np.testing.assert_allclose(got.numpy(), want, rtol=2e-7, strict=True)


def test_a_method_writes_to_an_out_of_either_kind():
    for out in (gt.zeros(2), np.zeros(2, "float32")):
        assert gt.asarray(VALUES).sum(1, out=out) is out
        assert_equal(out, VALUES.sum(1))
    with pytest.raises(ValueError, match="result's shape"):
        gt.asarray(VALUES).sum(out=gt.zeros(2))


def test_the_sort_method_sorts_in_place():
    x = gt.asarray(VALUES)
    x[1].sort()
    assert_equal(x, np.stack([VALUES[0], np.sort(VALUES[1])]))


def test_ravel_is_a_view_and_flatten_a_copy():
    x = gt.zeros((2, 2), "int16")
    x.ravel()[1:].fill(3)
    x.flatten().fill(4)
    assert (x.tolist(), x.itemsize, x.nbytes) == ([[0, 3], [3, 3]], 2, 8)


def test_ravel_copies_elements_that_are_not_side_by_side():
    def program(xp):
        x = xp.arange(12).reshape(3, 4)
        parts = x[:, 1].ravel(), xp.ravel(x[0, ::-1]), xp.broadcast_to(x[0, :1], 3).ravel(), x[2].ravel()
        for part in parts:
            part += 100
        x[:, 0].flat[1] = -1
        return x, *parts

    assert_same_as_numpy(program)


def test_a_write_to_a_view_of_a_scalar_leaves_the_scalar_alone():
    def program(xp):
        total, variable = xp.arange(4).sum(), xp.asarray(6)
        for x in total, variable:
            for view in x[None], x[...], x.reshape(1, 1), x.ravel(), xp.atleast_1d(x), xp.expand_dims(x, 0):
                view += 1
        return total, variable

    assert_same_as_numpy(program)


@pytest.mark.parametrize(
    "expression",
    listed("""
        x.sum().astype('int32'); x.sum().copy(); x.sum().T; xp.einsum('i,i', x, x); xp.einsum('i->', x)
        xp.average(x, returned=True)[1]; xp.average(x, weights=x, returned=True)[1]; xp.nan_to_num(x[1])
        xp.cbrt(x.astype('float16')[1]); xp.array(x.sum()); xp.asarray(2).astype('int32')
        xp.asarray(2).copy()
    """),
)
def test_adding_in_place_replaces_a_scalar_and_changes_a_0d_array(expression):
    def program(xp):
        earlier = total = eval(expression, {"xp": xp, "x": xp.arange(4, dtype="float32")})
        total += 1
        return (earlier == total,)

    assert_same_as_numpy(program)


def test_a_0d_broadcast_stays_a_view():
    x = gt.asarray(1)
    view = gt.broadcast_to(x, ())[None]
    x += 1
    assert view.tolist() == [2]


def test_an_assignment_to_a_scalar_itself_is_kept():
    total = gt.arange(4).sum()
    total[...] = 7
    assert total == 7
    total[None, True] = 8
    assert total == 8


def test_a_write_to_the_imaginary_part_of_a_real_array_is_refused_rather_than_lost():
    with pytest.raises(ValueError, match="read-only"):
        gt.asarray([1.0]).imag[0] = 2


def test_python_can_search_and_format_an_array():
    x = gt.asarray(VALUES)
    assert (0.5 in x, 7 in x, 0 in x[:0]) == (True, False, False)
    assert (f"{x[0, 0]:.3f}", f"{x[0, 0]}", f"{gt.asarray(255):#x}", f"{x}") == (
        "1.250",
        "1.25",
        "0xff",
        str(x),
    )
    with pytest.raises(TypeError):
        f"{x:.3f}"


def test_the_namespace_is_the_package_for_every_known_version():
    x = gt.zeros(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version=gt.__array_api_version__) is gt
    with pytest.raises(ValueError, match="got '2020"):
        x.__array_namespace__(api_version="2020.10")


@pytest.mark.parametrize("dtype", device_dtypes())
def test_any_bits_survive_dlpack_both_ways(device, dtype):
    values = random_bits(np.random.default_rng(0), (3, 5), dtype)
    x = gt.from_dlpack(values.T, device=device)
    assert x.device is device
    assert_same_bits(np.from_dlpack(x), values.T)
    assert_same_bits(np.from_dlpack(x[1:], device="cpu", copy=True), values.T[1:])


def test_dlpack_names_the_device_and_shares_no_memory(device):
    x = gt.asarray(VALUES)
    backends = {"NumPy": 1, "Vulkan": 7, "Metal": 8}
    wanted = next((number for name, number in backends.items() if name in device.description), 15)
    assert x.__dlpack_device__()[0] == wanted
    assert gt.from_dlpack(x, copy=False) is x
    assert gt.from_dlpack(VALUES).device.name == "cpu"
    for options in ({"copy": False}, {"dl_device": (2, 0)}):
        with pytest.raises(BufferError):
            x.__dlpack__(**options)


def test_a_pickle_keeps_a_device_that_is_not_the_default():
    x = pickle.loads(pickle.dumps(gt.asarray(np.float64([0.1]), device="cpu")))
    assert (x.device.name, x.tolist()) == ("cpu", [0.1])


def test_a_pickle_names_nothing_private():
    strings = [
        value for _, value, _ in pickletools.genops(pickle.dumps(gt.zeros(2))) if isinstance(value, str)
    ]
    assert [text for text in strings if "gputensor" in text] == ["gputensor"]


def test_a_pickle_opens_on_a_machine_that_lacks_its_device(device):
    assert gt.from_pickle(VALUES, "gpu:99").device is device
    assert_equal(gt.from_pickle(np.float64([0.1]), "gpu:99"), np.float64([0.1]))
