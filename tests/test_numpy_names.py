"""NumPy's names give NumPy's results on the device, as `gputensor.f(x)` and as `numpy.f(x)`."""

import math
import typing
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, listed

import gputensor as gt


def data():
    rng = np.random.default_rng(0)
    m = rng.normal(size=(5, 7)).astype("float32")
    holes = m.copy()
    holes[0], holes[1, 2], holes[3, ::2] = np.nan, np.nan, np.nan
    return {
        "v": m[0].copy(),
        "w": np.float32([0.5, 2, 1, 0.25, 3, 1, 4]),
        "m": m,
        "t": rng.normal(size=(2, 3, 3)).astype("float32"),
        "holes": holes,
        "odd": np.float32([np.nan, np.inf, -np.inf, 0, -8, 27, 1.5]),
        "z": (m[1] + 1j * m[2]).astype("complex64"),
        "i": np.int32([3, 0, 6, 3, 3, 1, 0]),
        "k": rng.integers(0, 2, (7, 2)).astype("int32"),
        "many": rng.normal(size=301).astype("float32"),
    }


CALLS = """
ravel(np.broadcast_to(v, (3, 7)), "K"); ravel(np.broadcast_to(m.T[:, None], (7, 2, 5)), "K")
diff(i.astype("uint8"), prepend=0); diff(i.astype("int8"), append=-128); diff(i > 2, prepend=0)
copy(m); transpose(t, (1, 0, 2)); ravel(m, "F")
cumsum(m); cumprod(v); power(w, v); arctan2(v, w); arcsin(w / 4); absolute(v); mod(i, 4); around(v, 1)
amax(m, 0); invert(i); concatenate([v, w]); shape(m); ndim(m); size(m, 1); iscomplexobj(z); fix(v * 3)

rint(i); fabs(odd); exp2(odd); cbrt(odd); deg2rad(v); degrees(v); sinc(odd[3:]); angle(z, True)
fmax(odd, v)
fmin(v, odd); fmod(v * 5, -w); fmod(i - 4, 3); divmod(v, w); modf(odd); heaviside(odd, 0.5); isposinf(odd)
isneginf(odd); isclose(odd, odd + 1e-6, equal_nan=True); allclose(v, v + 1); array_equal(v, v[:3])
array_equal(odd, odd, True); nan_to_num(odd); nan_to_num(odd, nan=2, neginf=-3); unwrap(w * 3)
select([v > 0.5, v > 0], [v, 7], -1); unwrap(i, period=4)

atleast_1d(v[0]); atleast_2d(v, m); atleast_3d(v); hstack([v, 1]); hstack([m, m]); vstack([m, v])
dstack([m, m]); column_stack([v, m.T]); block([[m, m], [v, v]]); append(m, v); append(m, m, 1)
delete(m, [1, -1], 1); delete(v, v > 0); insert(m, 2, v, 0); insert(m, [1, 1], 9, 1); insert(v, 3, [1, 2])
delete(m, -1, 1); delete(v, i[1]); delete(v[:1], 0); insert(v, -2, 9); insert(m, 7, 1, 1); insert(v, i[0], w)
split(m, [2, 9], 1); array_split(v, 3); hsplit(t, 3); vsplit(t, 2); dsplit(t, [1]); fliplr(m); flipud(m)
rot90(m); rot90(t, -1, (2, 0)); resize(v, (3, 5))

pad(m, 2); pad(m, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))); pad(m, (9, 1), "reflect")
pad(m, (9, 1), "symmetric"); pad(m, (9, 1), "wrap"); pad(m, (9, 1), "edge"); pad(v[:0], 1)
pad(v, (3, 2), "linear_ramp", end_values=(5, -1)); pad(i, 2, "mean", stat_length=3); pad(v, (0, 2), "maximum")
lib.stride_tricks.sliding_window_view(m, (2, 3)); lib.stride_tricks.sliding_window_view(m, (2, 3), (1, 1))

diag(v, -2); diag(m, 3); diagonal(t, -1, 2, 1); diagonal(m, 9); trace(t, 0, 1, 2); dot(m, v); dot(t, t)
dot(v, 2.5); inner(m, m); vdot(z, z); outer(v, i); kron(t[0], v); cross(t, t[0, 1]); cross(t[0], t[1], axis=0)
convolve(many, v); convolve(v[:4], w, "same"); convolve(i, i[:2], "valid"); convolve(w, odd[1:4])
correlate(z[:4], z, "same"); correlate(v, w[:4], "full"); polyval(v[:3], w); vander(v, 3)

einsum("ij,kj", m, m); einsum("bii->bi", t); einsum("bii", t); einsum("...j,j->...", m, v); einsum("ji", m)
einsum("bij,bjk,bkl->il", t, t, t); einsum("i,j->ji", v, w); einsum("ij,ij->j", m, m[:1]); einsum("i->", i)
einsum(m, [0, 1], v, [1], [0]); einsum(",i", 2, v)

median(m); median(m[:4], 0, keepdims=True); median(holes, 1); median(odd[1:3] ** 2); median(i[:6])
quantile(t, [[0.1, 1], [0, 0.55]], (0, 2)); percentile(many, 99.5); quantile(i, 0.4, method="nearest")
nanmedian(holes, 1); nanquantile(holes, [0.2, 0.7], 1, keepdims=True); nanpercentile(holes, 30)

nansum(holes, 1); nanprod(holes, 1); nanmean(holes, 1); nanvar(holes, 1, ddof=1); nanstd(holes, 1)
nanmax(holes, 1); nanmin(holes, 1); nanargmax(holes[1:], 1); nanargmin(holes); nancumsum(holes, 1)
nancumprod(holes, 1); nanmax(i); ptp(m, 1); average(m, 1, w, True); average(m); cov(m); cov(v, w, bias=True)
cov(m.T, rowvar=False, fweights=i + 1, aweights=w); corrcoef(m)

bincount(i, minlength=9); bincount(i, w); bincount(i * 50); bincount(i * 50, odd); bincount(i[:0])
histogram(many); histogram(many, 50, (-1, 1), density=True); histogram(v, [-1, 0, 0.1, 2], weights=w)
histogram(i, 4); histogram(i, [-9.5, 0.5, 3, 1e30]); histogram(many, "sturges"); histogram(v[:0], 2)
histogram2d(many, many[::-1], (3, 4)); digitize(v, [-1, 0, 1]); digitize(i, [5, 3, 0], True)

interp(many, [-1, 0, 0.5], [2, 1, 7]); interp(odd, w[:2], v[:2], -5, 5); interp(many, w[:5], v[:5], period=5)
gradient(m); gradient(m, 0.5, axis=1, edge_order=2); gradient(v, np.cumsum(w), edge_order=2)
trapezoid(m, w); trapezoid(m, dx=0.5, axis=0)

flatnonzero(i); argwhere(m > 0); compress(v > 0, m, 1); extract(m > 0, m); partition(v, 3)[3]
argpartition(v, -2)[-2]; lexsort(k.T); unique(i, True, True, True); unique(i, return_counts=True)
unique(holes[3], True, True, True); unique(k, True, True, True, 0); union1d(i, i + 1)
intersect1d(odd, odd[:4]); compress([0, 1], m, 0); quantile(m, 0.5, 1, method="lower"); nanmean(z)
intersect1d(i, i + 3, return_indices=True); setdiff1d(i, [3]); unravel_index(i, (2, 4), "F")
ravel_multi_index((i, i), (4, 5), ("wrap", "clip")); ix_(i, v > 0); may_share_memory(m, m.T)
may_share_memory(m[0], m[1]); shares_memory(v[::2], v[1::2]); shares_memory(v[::-2], v[4:])
shares_memory(v, w)

roots(v[:4]); roots(i[:1]); geomspace(w.min(), w.max(), 3); logspace(i[1], i[0], 3)
add.reduce(m); maximum.reduce(m, None); logical_or.reduce(m > 1, 1); multiply.accumulate(m, 1)
maximum.accumulate(holes[1:], 1); minimum.accumulate(i); maximum.accumulate(m > 1)
subtract.outer(v, w); add(i, i, dtype="float32"); sum(m, 1, keepdims=True, where=m > 0); zeros_like(i)
"""
CREATIONS = """
identity(3); tri(3, 4, 1); indices((2, 3)); fromfunction(lambda a, b: a - b, (2, 3)); mgrid[0:3, 0:1:5j]
ogrid[1:3, 0:6:2]; mgrid[:4]; r_[0, v, 2:5]; c_[v, m.T]; diag_indices(3); tril_indices(3, 1, 4)
triu_indices(4, 1); logspace(-3, 3, 7); geomspace(1, 256, 9); hanning(5); fromiter(range(3), "int16")
lib.stride_tricks.as_strided(v[1:], (3, 2), (8, -4)); array(m, ndmin=3); ascontiguousarray(m.T)
asfortranarray(m); isscalar(v.sum()); isscalar(v[0, ...])
logspace(v[:2], 1, 3, base=[[2], [3]], axis=-1); geomspace(-w, -9, 3, False, axis=1)
geomspace(1j, -8, 4, dtype="complex64")
geomspace(-1, 4, 3); geomspace(2, 3, 0); geomspace(2, 3, 1); logspace(0, 1, 0); logspace(0, 3, 4, base=-2)
logspace(0, 9, 10, dtype="int32"); hanning(0); hamming(1); bartlett(6.5); blackman(4.0); kaiser(2, 0)
"""


def evaluated(call, namespace, convert):
    names = {name: convert(values) for name, values in data().items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return eval(f"np.{call}", {"np": namespace, **names})


def assert_like(got, want):
    if isinstance(want, tuple | list):
        assert isinstance(got, type(want))
        for part, wanted in zip(got, want, strict=True):
            assert_like(part, wanted)
    elif isinstance(want, np.ndarray | np.generic):
        assert isinstance(got, gt.Array)
        # Where NumPy chooses float64 for data that is not, gputensor may choose float32.
        assert got.dtype == want.dtype or (got.dtype, want.dtype) == ("float32", "float64")
        assert got.shape == want.shape
        np.testing.assert_allclose(got.numpy(), want, rtol=3e-6, atol=2e-6)
    else:
        assert type(got) is type(want) and got == want


@pytest.mark.parametrize("call", listed(CALLS))
def test_a_function_gives_numpys_result_on_the_device(call):
    want = evaluated(call, np, np.asarray)
    for namespace in (gt, np):
        assert_like(evaluated(call, namespace, gt.asarray), want)


@pytest.mark.parametrize("call", listed(CREATIONS))
def test_a_new_array_has_numpys_values(call):
    assert_like(evaluated(call, gt, gt.asarray), evaluated(call, np, np.asarray))


NOT_NUMBERS = """
where(v > 0, "up", "down"); full(2, "x"); zeros(2, [("id", "i4")]); empty(2, dtype=object); sort(["b", "a"])
arange("2024-01-30", "2024-02-02", dtype="M8[D]"); argsort(np.array(["b", "a"])); isin(["a", "b"], ["b"])
concatenate([np.array(["a", "b"]), ["c"]]); stack([["a"], ["b"]], axis=1); repeat(["a", "b"], i[:2])
tile(["a"], 2); searchsorted(["a", "c"], "b"); random.choice(["a", "b"], 3, p=[0, 1])
random.choice(["a"]); random.permutation([["a", "b"]]); diff(np.arange(3).astype("M8[D]"))
asarray(i).astype(str); asarray(i).astype(">u2"); array([1, 2], ">f4"); arange(3, dtype=">i2")
"""


@pytest.mark.parametrize("call", listed(NOT_NUMBERS))
def test_text_dates_and_records_give_numpys_result(call):
    got, want = evaluated(call, gt, gt.asarray), evaluated(call, np, np.asarray)
    assert type(got) is type(want)
    np.testing.assert_array_equal(got, want, strict=True)


def test_require_copies_only_where_it_must():
    x = gt.zeros((2, 3))
    assert gt.require(x, requirements="CW") is x
    for copy in (gt.require(x, None, ["F"]), gt.require(x, None, "O"), gt.require(x.diagonal(), None, "W")):
        copy.fill(1)
    assert not x.any()


def test_host_data_may_have_swapped_bytes():
    edges = np.array([0, 1, 4], ">f4")
    assert gt.zeros_like(edges).dtype == gt.result_type(edges.dtype) == gt.finfo(edges).dtype == gt.float32
    assert gt.histogram(gt.arange(4.0), edges)[0].tolist() == [1, 3]


def test_python_takes_an_array_where_it_takes_numpys():
    x = gt.asarray([[-2.5, 1]])
    assert math.trunc(x[0, 0]) == -2 and [value.is_integer() for value in x[0]] == [False, True]
    assert (gt.float32.__name__, gt.finfo(gt.float32).nmant) == ("float32", 23)
    assert [float(value) for value in gt.nditer(x)] == [-2.5, 1]
    assert typing.get_origin(gt.ndarray[tuple[int], gt.dtype[gt.float32]]) is gt.Array


WRITES = """
fill_diagonal(m, [1, 2]); fill_diagonal(m.T, 9, True); fill_diagonal(t[:, 1:, 1:], 4)
copyto(m, v, where=m > 0)
put(m.T, [1, 40], [5, 6], "wrap"); putmask(m, m > 0, v[:3]); nan_to_num(odd, copy=False); add.at(v, i, w)
subtract.at(m.T, (i, 2), 1); maximum.at(m, (slice(None), i), v); einsum("bii->bi", t).fill(0)
sin(v, w); add(m[0], 1, out=m, where=m > 0); multiply(i, 2, out=v); clip(m, 0, 1, out=m); cumsum(v, out=v)
sum(m, 0, out=v); matmul(t[0], t[1], out=t[0]); floor(v * 4, out=i, casting="unsafe"); add(1, 2, out=i)
clip(m, 0, 1, m); dot(t[0], t[1], t[0]); std(m, 0, None, v, 1); sum(a=m, axis=0, out=v)
put(v, (0, 2), [5, 6]); put(v, (), 5); put(v, i > 2, w); put(v, [True], 5, "clip"); putmask(v, v > 0, [])
place(m, m > 0, [1, 2]); negative.at(v, [0, 0, 1]); gcd(i, 4, out=i); add.reduceat(v, [0, 3], out=w[:2])
"""


@pytest.mark.parametrize("call", listed(WRITES))
def test_a_write_reaches_the_array_as_in_numpy(call):
    want = data()
    eval(f"np.{call}", {"np": np, **want})
    for namespace in (gt, np):
        got = {name: gt.asarray(values) for name, values in data().items()}
        eval(f"np.{call}", {"np": namespace, **got})
        assert_like(list(got.values()), list(want.values()))


REFUSALS = {
    ValueError: """
        split(v, 2); pad(v, -1); pad(v[:0], 1, "edge"); pad(v, 1, "edge", constant_values=1)
        pad(v, 1, "mirror"); partition(v, 7)
        pad(m, (1, 2, 3)); sliding_window_view(v, 8); dot(m, m); diag(t); convolve(m, v); quantile(v, 1.5)
        einsum("ij,ij", m, m.T); einsum("i->j", v); einsum("ii", m); einsum("i,i", v); einsum("i.", v)
        bincount(i - 1); histogram(odd); histogram(v, [1, 0]); digitize(v, [1, 3, 2]); interp(v, w, v[:3])
        gradient(v[:1]); nanargmax(holes, 1); unravel_index(i, (2, 3))[0]; average(m, 1, v[:3])
        lib.stride_tricks.as_strided(v, (8,), (4,)); sin(m, out=v); diagonal(m).fill(0)
        nditer(m, op_flags=["readwrite"]); nditer([v, w], [], [["readonly"], ["writeonly"]])
        asarray_chkfinite(m).fill(0); require(m, requirements="CF")
        unique(v, axis=1); pad(v, 1, "maximum", stat_length=-1); ravel_multi_index((i, i), (2**40, 2**40))
    """,
    TypeError: """
        sin(v, out=i); sin(v, out=[0]); bincount(v); select([i], [v]); copyto(i, 0.5)
        asarray(["a"]); zeros(2, "U1", device="cpu"); sort(z, kind="stable"); concatenate([["a"]], out=v)
        asarray(i, ">i4"); asarray([1], ">i4"); ones(2, ">f4"); asarray(v).astype("nonsense")
        einsum("i,i", v, v, dtype="int32")
    """,
    IndexError: "add.at(v, [7], 1); put(v, 7, 1); put(v, None, 1)",
    ZeroDivisionError: "average(v, weights=v * 0)",
}


@pytest.mark.parametrize(
    ("error", "call"), [(e, call) for e, text in REFUSALS.items() for call in listed(text)]
)
def test_a_bad_call_raises(error, call):
    with pytest.raises(error):
        evaluated(call, gt, gt.asarray).numpy()


@pytest.mark.parametrize("n", [1, 4, 11])
def test_every_method_of_quantile_is_numpys(n):
    values, q = np.float32(np.arange(n) ** 2), np.linspace(0, 1, 41)
    for method in gt._numpy.quantiles._PLACES:
        assert_like(gt.quantile(gt.asarray(values), q, method=method), np.quantile(values, q, method=method))


def test_a_histogram_compares_with_edges_that_float32_cannot_hold():
    values, edges = np.float32([0.1, 0.3, 0.7]), np.array([0.1, 0.3 + 1e-9, 0.3 + 2e-8, 0.7 - 2e-8])
    assert_equal(gt.histogram(gt.asarray(values), edges)[0], np.histogram(values, edges)[0])


def test_a_small_bin_is_not_lost_beside_a_large_one():
    totals = gt.bincount(gt.asarray([0, 99, 99], "int32"), gt.asarray([1e30, 1e-30, 1e-30]))
    assert_equal(totals[::99], np.float32([1e30, 2e-30]))


def test_python_floats_keep_their_digits_beside_doubles():
    x = gt.asarray(np.float64([0.15]), device="cpu")
    assert gt.interp(x, [0.1, 0.2], [0.3, 0.7]).item() == pytest.approx(0.5, rel=1e-15)
    assert gt.hstack([x, 0.1]).tolist() == gt.concat([x, [0.1]]).tolist() == [0.15, 0.1]
    assert (x * [0.1]).item() == 0.15 * 0.1 and gt.where(x < 0, x, [0.1]).item() == 0.1
    assert gt.stack([x, [0.1]]).tolist() == [[0.15], [0.1]]
    for product in (x @ [0.1], gt.vecdot(x, [0.1]), gt.tensordot(x, [0.1], 1)):
        assert product.item() == 0.15 * 0.1
    assert gt.broadcast_arrays(x, 0.1)[1].item() == gt.meshgrid(x, [0.1])[1].item() == 0.1
    assert gt.linspace(x, [0.1], 2)[1].item() == 0.1
    assert gt.linspace([0.1], [0.3], 2, dtype="float64", device="cpu").tolist() == [[0.1], [0.3]]


def test_a_mask_is_not_lost_beside_doubles():
    x = gt.asarray(np.float64([0.15]), device="cpu")
    with pytest.raises(TypeError, match="a mask would be lost"):
        gt.hstack([x, np.ma.masked_array([1.0], [True])])


def test_put_needs_no_list_of_all_positions_to_wrap_a_few(webgpu):
    with webgpu.overriding(binding_bytes=4096):
        x = gt.asarray(np.zeros(4096, np.uint8))
        gt.put(x, [4097, -1], [5, 6], "wrap")
        assert (x[1].item(), x[-1].item(), x.sum().item()) == (5, 6, 11)


def test_out_adds_no_dispatch(webgpu):
    x, out = gt.asarray(data()["m"]), gt.zeros((5, 7))
    with counting() as added:
        assert gt.sin(x, out=out) is np.add(out, 1, out=out) is out
        gt.synchronize()
    assert (added.dispatches, added.readbacks) == (1, 0)


@pytest.mark.parametrize(
    ("call", "most"),
    [
        ("nanmean(holes, 1)", 1),
        ("cross(t, t)", 1),
        ("median(m, 1)", 2),
        ("delete(v, 2)", 1),
        ("insert(v, 2, w)", 1),
    ],
)
def test_a_composed_function_takes_few_dispatches_and_no_transfer(device, call, most):
    arrays = {name: gt.asarray(values) for name, values in data().items()}
    with counting() as added:
        gt.evaluate(eval(f"gt.{call}", {"gt": gt, **arrays}))
    assert (added.uploads, added.readbacks) == (0, 0)
    assert added.dispatches <= most or not device.fuses


def test_a_name_that_gputensor_lacks_is_numpys_own():
    assert gt.polyfit is np.polyfit and "polyfit" not in dir(gt)
    with pytest.raises(AttributeError, match="'gputensor' has no attribute 'polyfeet'"):
        gt.polyfeet  # noqa: B018


def test_files_are_written_and_read_by_value(tmp_path):
    x = gt.asarray(data()["m"]).T * 2
    gt.save(tmp_path / "x.npy", x)
    gt.savetxt(tmp_path / "x.txt", x)
    gt.savez(tmp_path / "x.npz", x=x)
    assert_like([gt.load(tmp_path / "x.npy"), gt.loadtxt(tmp_path / "x.txt")], [x.numpy()] * 2)
    x.tofile(tmp_path / "x.bin")
    assert (tmp_path / "x.bin").read_bytes() == x.numpy().tobytes()
    assert_equal(gt.load(tmp_path / "x.npz")["x"], x.numpy())


@pytest.mark.skipif("float64" not in device_dtypes(), reason="needs a device with float64")
def test_a_reader_gives_float32_unless_float64_is_named():
    assert gt.loadtxt(["0.1"]).dtype == gt.fromiter([0.1], float).dtype == gt.float32
    assert gt.loadtxt(["0.1"], "f8").item() == gt.fromiter([0.1], dtype=np.float64).item() == 0.1


def test_the_manual_lists_every_name():
    page = (Path(__file__).parents[1] / "docs/numpy.md").read_text()
    own = set(gt._numpy.__all__) - set(gt._numpy.standard.EXTENDED) - {"__getattr__"}
    assert {name for name in own if f"`{name}`" not in page} == set()


def test_vander_gives_signed_powers_of_unsigned_integers():
    assert (gt.vander(gt.asarray([200], "uint8"), 3) - 2).tolist() == [[39998, 198, -1]]
    assert gt.vander(gt.ones(2), 3).strides == (12, 4)


@pytest.mark.parametrize("dtype", device_dtypes("iuf"))
def test_fmod_has_the_sign_of_its_dividend_at_the_limits_of_the_dtype(dtype):
    is_float = "float" in dtype
    limits = np.finfo(dtype) if is_float else np.iinfo(dtype)
    others = [-0.0, 0.3, np.inf, -np.inf, np.nan] if is_float else []
    negative = [-1, -7, -30] if limits.min else []
    values = np.array([limits.min, limits.max, 0, 1, 7, 30, *negative, *others], dtype)
    with np.errstate(all="ignore"):
        want = np.fmod(values[:, None], values)
    got = gt.fmod(gt.asarray(values)[:, None], gt.asarray(values)).numpy()
    assert_equal(got, want)
    assert_equal(np.signbit(got[got == 0]), np.signbit(want[want == 0]))


def test_tolerances_and_replacements_may_be_arrays():
    odd, values = data()["odd"], np.float32([[0], [0.6], [np.inf]])
    x, column = gt.asarray(odd), gt.asarray(values)
    with np.errstate(all="ignore"):
        assert_equal(gt.isclose(x, 1.0, np.float32(0), column[:2]), np.isclose(odd, 1.0, 0, values[:2]))
        assert_equal(gt.isclose(x + 1j, x, [[0.2], [0]]), np.isclose(odd + 1j, odd, np.float32([[0.2], [0]])))
    got = gt.nan_to_num(x, nan=column[2, 0], posinf=np.nan, neginf=gt.arange(7))
    assert_equal(got, np.float32([np.inf, np.nan, 2, *odd[3:]]))
    with pytest.raises(TypeError):
        gt.nan_to_num(x, nan=x + 1j)


@pytest.mark.parametrize("value", [None, "1", [None]])
def test_tolerances_and_replacements_must_be_numbers(value):
    with pytest.raises(TypeError, match="isclose: expected numbers"):
        gt.isclose(gt.ones(2), 1.0, atol=value)
    with pytest.raises(TypeError, match="nan_to_num: expected numbers"):
        gt.nan_to_num(gt.ones(2), nan=value)


@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_nanmean_is_the_mean_with_a_mask(dtype):
    x = gt.asarray(data()["holes"], dtype)
    for view, axis in ((x, 1), (x.T, None), (x[:0], 0), (x[2, 2], None)):
        assert_equal(gt.nanmean(view, axis), gt.mean(view, axis, where=~gt.isnan(view)).numpy())


@pytest.mark.parametrize("dtype", [name for name in device_dtypes("f") if name != "float16"])
def test_sinc_is_a_rounded_quotient_at_every_size(rng, dtype):
    sizes = np.ldexp(rng.uniform(-1, 1, 4000), rng.integers(-100, 90, 4000))
    x = gt.asarray(np.append(sizes, [0, 1, 2.5, np.inf, np.nan]), dtype)
    assert_equal(gt.sinc(x), gt.where(x == 0, 1, gt.sin(x * np.pi) / (x * np.pi)).numpy())
