"""Fit scikit-learn's PCA to its handwritten digits on the device, and compare with NumPy."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Before SciPy is imported.

import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import gputensor as gt


def main() -> None:
    digits = load_digits().data.astype("float32")
    reference = PCA(10, svd_solver="covariance_eigh").fit(digits)

    with sklearn.config_context(array_api_dispatch=True):
        x = gt.asarray(digits)
        pca = PCA(10, svd_solver="covariance_eigh")
        restored = pca.inverse_transform(pca.fit_transform(x))

    difference = gt.max(abs(restored - reference.inverse_transform(reference.transform(digits))))
    print(f"Components of shape {pca.components_.shape} on {pca.components_.device}")
    print(f"They explain {pca.explained_variance_ratio_.sum():.1%} of the variance")
    print(f"Largest difference from NumPy's reconstruction: {difference:.1e} of 16 grey levels")
    assert difference < 1e-2


if __name__ == "__main__":
    main()
