"""Oracles for the six spatial ops, and what their tests share. All data here is channels-first."""

import os
import zlib

import numpy as np
import onnxruntime
import pytest
from onnx import helper

import gputensor as gt

both_layouts = pytest.mark.parametrize("channels_last", [False, True], ids=["nchw", "nhwc"])


def seeds(count):
    """Run a test `count` times, or that times `GPUTENSOR_TEST_SEEDS`."""
    return pytest.mark.parametrize("seed", range(count * int(os.environ.get("GPUTENSOR_TEST_SEEDS", "1"))))


def rng_for(*parameters):
    """A stream of its own for each combination of a test's parameters."""
    return np.random.default_rng(zlib.crc32(repr(parameters).encode()))


def ints(rng, low, high, count):
    """From `low` to `high`, both included. Either may be a list of `count` bounds."""
    return rng.integers(low, high, count, endpoint=True).tolist()


def pick(rng, options):
    return options[rng.integers(len(options))]


def image_in(channels_last, x):
    return np.moveaxis(x, 1, -1) if channels_last else x


def filter_in(channels_last, w):
    return w.transpose(*range(2, w.ndim), 1, 0) if channels_last else w


def indices_in(channels_last, index_scope, indices, shape):
    """ONNX's indices into a tensor of `shape`, in another layout and scope."""
    if index_scope == "plane":
        indices = indices % np.prod(shape[2:])
    elif channels_last:
        n, c, *at = np.unravel_index(indices, shape)
        indices = np.ravel_multi_index((n, *at, c), (shape[0], *shape[2:], shape[1]))
    return image_in(channels_last, indices)


def convolved(op, channels_last, x, w, bias=None, **attributes):
    """`op` on device arrays, from and to channels-first NumPy arrays."""
    x, w = gt.asarray(image_in(channels_last, x)), gt.asarray(filter_in(channels_last, w))
    y = op(x, w, bias, channels_last=channels_last, **attributes).numpy()
    return np.moveaxis(y, -1, 1) if channels_last else y


def run_onnx(op_type, *inputs, outputs=1, **attributes):
    """One node in ONNX Runtime. Inputs that are None are left out."""
    feeds = {f"in{i}": np.ascontiguousarray(x) for i, x in enumerate(inputs) if x is not None}
    names = [f"out{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, list(feeds), names, **attributes)],
        op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
            for name, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in names],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 22)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    results = session.run(names, feeds)
    return results if outputs > 1 else results[0]


def onnx_convolution(op, x, w, bias=None, **attributes):
    """In float32, which is exact for small whole numbers of any dtype."""
    operands = [None if operand is None else operand.astype("float32") for operand in (x, w, bias)]
    return run_onnx({gt.conv: "Conv", gt.conv_transpose: "ConvTranspose"}[op], *operands, **attributes)


def scattered(x, w, bias, size, *, strides, begins, dilations, group=1):
    """`conv_transpose` by its definition, in float64, for what ONNX Runtime refuses or gets wrong."""
    batch, spatial, filters = len(x), x.shape[2:], w.shape[1]
    y = np.zeros((batch, group, filters, *size))
    x = x.astype("float64").reshape(batch, group, -1, 1, *spatial)
    w = w.astype("float64").reshape(group, -1, *w.shape[1:])
    with np.errstate(invalid="ignore"):
        for tap in np.ndindex(w.shape[3:]):
            terms = (x * w[..., *tap].reshape(group, -1, filters, *[1] * len(size))).sum(2)
            at = [
                np.arange(n) * s + t * d - b
                for n, s, t, d, b in zip(spatial, strides, tap, dilations, begins)
            ]
            kept = [np.flatnonzero((positions >= 0) & (positions < n)) for positions, n in zip(at, size)]
            y[..., *np.ix_(*map(np.take, at, kept))] += terms[..., *np.ix_(*kept)]
    y = y.reshape(batch, -1, *size)
    return y if bias is None else y + bias.reshape(-1, *[1] * len(size))


def onnx_max_unpool(x, indices, shape):
    """Any dtype: ONNX Runtime places each value's position, and the value follows."""
    positions = np.arange(1, x.size + 1, dtype="float32").reshape(x.shape)
    # It refuses an output smaller than the one it infers, so it gets one long plane with room to spare.
    length = max(x.size, int(np.prod(shape)))
    flat = positions.reshape(1, 1, -1), indices.reshape(1, 1, -1), np.array([1, 1, length])
    placed = run_onnx("MaxUnpool", *flat, kernel_shape=[1], strides=[1]).ravel()[: np.prod(shape)]
    return np.concatenate([np.zeros(1, x.dtype), x.ravel()])[placed.astype(int)].reshape(shape)
