"""Under array API dispatch, SciPy and scikit-learn give NumPy's results, and leave them on the device."""

import pickle
from importlib import import_module

import numpy as np
import pytest
from helpers import listed, skip_without_float64

import gputensor as gt

pytestmark = pytest.mark.once

MODULES = """
scipy.cluster.hierarchy scipy.differentiate scipy.fft scipy.integrate scipy.optimize.elementwise scipy.signal
scipy.special scipy.stats sklearn.decomposition sklearn.discriminant_analysis sklearn.linear_model
sklearn.metrics sklearn.mixture sklearn.model_selection sklearn.naive_bayes sklearn.preprocessing
"""

_rng = np.random.default_rng(0)
_labels = np.arange(45) % 3
_x = (_rng.normal(size=(45, 4)) * [1, 2, 3, 0.5] + _labels[:, None]).astype("float32")
DATA = {
    "x": _x,
    "y": _x @ np.float32([1, -2, 0.5, 3]) + _rng.normal(size=45).astype("float32"),
    "v": _x[:, 0].copy(),
    "holes": np.where(_x[:, 0] > 2, np.nan, _x[:, 0]),
    "labels": _labels,
    "guesses": _rng.integers(0, 3, 45),
}


@pytest.fixture(autouse=True)
def dispatching():
    with import_module("sklearn").config_context(array_api_dispatch=True):
        yield


def both(expression):
    skip_without_float64(expression, "savgol_filter", "welch", "linkage")
    names = [{name: convert(values) for name, values in DATA.items()} for convert in (gt.asarray, np.copy)]
    modules = {name.rpartition(".")[2]: import_module(name) for name in MODULES.split()}
    return [eval(expression, {"pickle": pickle, "DATA": DATA, **modules, **own}) for own in names]


def assert_close(got, want):
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-4, atol=1e-4 * np.abs(want).max())
    assert np.shape(got) == np.shape(want)


ARRAYS = """
stats.zscore(x)
stats.skew(x)
stats.describe(x).kurtosis
stats.ttest_ind(v, y).pvalue
stats.pearsonr(v, y).statistic
stats.gmean(abs(x))
stats.entropy(abs(v))
stats.rankdata(v)
stats.false_discovery_control(special.expit(v))
stats.sem(holes, nan_policy="omit")
special.logsumexp(x, axis=0)
special.softmax(x, axis=1)
special.erf(v)
fft.rfft(v)
fft.ifftn(fft.fftshift(x))
fft.dct(v)
signal.fftconvolve(v, y[:7])
signal.savgol_filter(v, 7, 2)
signal.hilbert(v)
signal.tf2zpk(v[:3], y[:3])[0]
signal.resample(v, 20)
integrate.trapezoid(x, axis=0)
integrate.tanhsinh(lambda t: t * t, v[:3] * 0, abs(v[:3])).integral
differentiate.derivative(lambda t: t**3, v[:3]).df
elementwise.find_root(lambda t, c: t**3 - c, (v[0] * 0 - 9, v[0] * 0 + 9), args=(v[:3],)).x
preprocessing.StandardScaler().fit_transform(x)
preprocessing.MinMaxScaler().fit_transform(x)
preprocessing.Normalizer().fit_transform(x)
preprocessing.PolynomialFeatures().fit_transform(x)
preprocessing.LabelEncoder().fit_transform(guesses * -3)
decomposition.PCA(2, svd_solver="full").fit_transform(x)
decomposition.PCA(2, svd_solver="randomized", power_iteration_normalizer="QR").fit_transform(x)
linear_model.Ridge(solver="svd").fit(x, y).predict(x)
linear_model.Ridge(solver="svd").fit(x, DATA["y"]).coef_
linear_model.LogisticRegression(C=0.01, tol=0.01).fit(x, labels).predict_proba(x)
discriminant_analysis.LinearDiscriminantAnalysis().fit(x, labels).predict_proba(x)
naive_bayes.GaussianNB().fit(x, labels).predict(x)
mixture.GaussianMixture(2, init_params="random", tol=1, random_state=0).fit(x).score_samples(x)
pickle.loads(pickle.dumps(preprocessing.MaxAbsScaler().fit(x))).transform(x)
model_selection.train_test_split(x, random_state=0)[1]
metrics.confusion_matrix(labels, guesses)
metrics.pairwise.euclidean_distances(x, x[:5] + 1)
metrics.pairwise.rbf_kernel(x)
"""
NUMBERS = """
metrics.accuracy_score(labels, guesses)
metrics.f1_score(labels, guesses, average="macro")
metrics.r2_score(y, v)
metrics.median_absolute_error(y, v)
metrics.log_loss(labels, special.softmax(x[:, :3], axis=1))
model_selection.cross_val_score(linear_model.Ridge(solver="svd"), x, y, cv=3)
hierarchy.linkage(x)
special.wofz(v)
signal.welch(v, nperseg=16)[1]
"""


@pytest.mark.parametrize("expression", listed(ARRAYS))
def test_an_array_stays_on_the_device(expression, device):
    got, want = both(expression)
    assert isinstance(got, gt.Array) and got.device is device
    assert_close(got, want)


@pytest.mark.parametrize("expression", listed(NUMBERS))
def test_a_score_or_a_result_from_the_host_is_the_same(expression):
    assert_close(*both(expression))
