"""xarray, dask, einops and array-api-extra give NumPy's results, and leave the data on the device."""

import array_api_compat
import array_api_extra as xpx
import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from einops import array_api as einops
from helpers import assert_equal, counting, listed, skip_without_float64

import gputensor as gt

pytestmark = pytest.mark.once

VALUES = np.random.default_rng(0).normal(size=(6, 8)).astype("float32")
HOLES = np.where(VALUES > 1, np.nan, VALUES)


def assert_on_device_and_close(got, want):
    assert isinstance(got, gt.Array) and got.shape == np.shape(want)
    np.testing.assert_allclose(got.numpy(), want, rtol=2e-5, atol=2e-6)


XARRAY = """
np.sin(a) + a.x; a.mean('x'); a.std('y', ddof=1); a.max(); a.sum('y', min_count=8); a.median('y')
a.argmax('x'); a.cumsum('y'); a.count('x'); a.where(a > 0); a.fillna(0).round(1); a.shift(x=2); a.roll(y=3)
a.isel(x=[4, 0], y=slice(1, 5)); a.sel(x=20); a.T; a.diff('y'); a.pad(x=1); a.rolling(y=3).mean()
a.coarsen(y=2).max(); a.groupby('kind').mean(); a.fillna(0).dot(a.x); a.weighted(a.x).mean('x')
xr.concat([a, a], 'z'); a.stack(z=('x', 'y')); a.copy(deep=True); a.clip(-1, 1).astype('float16')
a.sortby('kind'); a.integrate('x'); a.differentiate('x'); a.data + a; a.reindex(x=[10, 15])
a.quantile(0.3, 'y'); a.dropna('x')
"""


def labelled(data):
    coordinates = {"x": np.float32([0, 10, 20, 30, 40, 50]), "kind": ("x", list("abcabc"))}
    return xr.DataArray(data, dims=("x", "y"), coords=coordinates)


@pytest.mark.parametrize("expression", listed(XARRAY))
def test_xarray(expression):
    got, want = (eval(expression, {"np": np, "xr": xr, "a": labelled(x)}) for x in (gt.asarray(HOLES), HOLES))
    assert got.dims == want.dims
    assert_on_device_and_close(got.data, want.data)


def test_xarray_shows_and_exports_an_array():
    a = labelled(gt.asarray(HOLES))
    assert "device=" in repr(a) and "device=" in a._repr_html_()
    assert_equal(a.values, HOLES)
    assert_equal(a.to_pandas().to_numpy(), HOLES)


DASK = """
da.exp(d) + 1; d.sum(0); d.mean(); d.std(1); d.max(1); d.argmax(0); d.argmin(); da.nansum(d, 1); da.nanmean(d)
d.cumsum(1); d @ d.T; d[[5, 0, 3], 1:]; da.where(d > 0, d, 0); da.stack([d, d], 1)
da.concatenate([d, da.ones_like(d)]); d.rechunk((6, 2)).reshape(-1); d[:1].squeeze().astype('int32')
d.map_overlap(lambda x: x - np.roll(x, 1, 0), 1, boundary='reflect'); da.einsum('ij,kj->ik', d, d)
da.tensordot(d, d, 2); da.pad(d, 1, 'edge'); d[d[:, 0] > 0]; (d > 0).any(0); d.topk(2)
"""


@pytest.mark.parametrize("expression", listed(DASK))
def test_dask_on_threads(expression):
    got, want = (
        eval(expression, {"np": np, "da": da, "d": da.from_array(x, (4, 3))}).compute(num_workers=4)
        for x in (gt.asarray(VALUES), VALUES)
    )
    assert_on_device_and_close(got, want)


def test_dask_takes_an_array_as_an_operand_once_it_is_registered():
    da.register_chunk_type(gt.Array)
    x = gt.asarray(VALUES)
    for total in (da.from_array(x, 4) + x, x + da.from_array(x, 4)):
        assert_on_device_and_close(total.compute(), VALUES * 2)


def test_dask_names_an_array_without_reading_it_and_renames_it_after_a_write():
    x = gt.asarray(VALUES)
    with counting() as added:
        names = [dask.tokenize.tokenize(part) for part in (x, x, x.T, x[1:], x[:-1])]
        x[0, 0] = 1
        names.append(dask.tokenize.tokenize(x))
    assert names[0] == names[1] and len(set(names)) == 5 and not added.readbacks


def test_dask_on_a_cluster_of_processes():
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        d = da.from_array(gt.asarray(VALUES), (3, 8))
        got = (d.map_blocks(gt.tanh) - d.mean(0)).compute()
    assert_on_device_and_close(got, np.tanh(VALUES) - VALUES.mean(0))


HELPERS = """
einops.rearrange(x, '(a b) c -> c b a', a=2); einops.reduce(x, 'a (b 2) -> b a', 'max')
einops.repeat(x, 'a b -> a (3 b)'); einops.pack([x, x[:, 0]], 'a *')[0]; xpx.cov(x); xpx.kron(x, x[:2])
xpx.create_diagonal(x[0]); xpx.nunique(x > 0); xpx.pad(x, 2); xpx.sinc(x); xpx.isclose(x, x + 1e-6)
xpx.at(x * 1, x > 0).add(2); xpx.at(x * 1)[[1, 3], 2].set(0)
xpx.apply_where(x > 0, x, lambda y: y**0.5, fill_value=0); xpx.one_hot((x > 0).astype('int64'), 2)
"""


@pytest.mark.parametrize("expression", listed(HELPERS))
def test_einops_and_array_api_extra(expression):
    skip_without_float64(expression, "cov")
    got, want = (
        eval(expression, {"einops": einops, "xpx": xpx, "x": x}) for x in (gt.asarray(VALUES), VALUES)
    )
    assert_on_device_and_close(got, want)


def test_einops_reads_an_array_back():
    assert_equal(einops.asnumpy(gt.asarray(VALUES)), VALUES)


def test_array_api_compat_sees_an_eager_array_that_can_be_written():
    x = gt.asarray(VALUES) + 1
    assert array_api_compat.array_namespace(x, 1.0) is gt
    assert not array_api_compat.is_lazy_array(x) and array_api_compat.is_writeable_array(x)
    with pytest.raises(ValueError, match="read-only"):
        xpx.at(gt.broadcast_to(x[0], x.shape))[0].set(1, copy=False)
