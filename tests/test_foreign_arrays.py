"""`asarray` takes the arrays of PyTorch, JAX and CuPy."""

import numpy as np
import pytest
from helpers import assert_equal

import gputensor as gt

pytestmark = pytest.mark.once

VALUES = np.random.default_rng(0).normal(size=(3, 5)).astype("float32")


def test_asarray_takes_a_pytorch_tensor():
    import torch

    tensor = torch.tensor(VALUES, requires_grad=True, device="cuda" if torch.cuda.is_available() else "cpu")
    assert_equal(gt.asarray(tensor.T), VALUES.T)
    assert_equal(gt.asarray(VALUES) + tensor, VALUES * 2)
    assert_equal(gt.asarray(torch.tensor([1j]).conj()), np.complex64([-1j]))
    assert_equal(gt.asarray(torch.tensor([1.5], dtype=torch.bfloat16)), np.float32([1.5]))
    assert_equal(torch.from_dlpack(gt.asarray(VALUES)), VALUES)


def test_asarray_takes_a_jax_array():
    import jax.numpy as jnp

    assert_equal(gt.asarray(jnp.asarray(VALUES)), VALUES)
    assert_equal(gt.asarray(jnp.asarray([1.5], jnp.bfloat16)), np.float32([1.5]))


def test_asarray_takes_a_cupy_array():
    cupy = pytest.importorskip("cupy")
    assert_equal(gt.asarray(cupy.asarray(VALUES).T), VALUES.T)
