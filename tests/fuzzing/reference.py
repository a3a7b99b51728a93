"""What `xp` is when NumPy runs a step: NumPy, the documented differences, and the six spatial ops."""

import types

import numpy as np


def argsort(x, axis=-1, descending=False):
    if not descending:
        return np.argsort(x, axis, stable=True)
    return np.argsort(-x if x.dtype.kind == "f" else ~x, axis, stable=True)  # NaN is last either way.


def sort(x, axis=-1, descending=False):
    return np.take_along_axis(x, argsort(x, axis, descending), axis)


def _taps(kernel, small, large, strides, pads, dilations):
    """For each tap of a window: the windows in which it is no padding, and where it lies in those."""
    for tap in np.ndindex(*kernel):
        at = [np.arange(n) * s + t * d - b for n, s, t, d, b in zip(small, strides, tap, dilations, pads)]
        kept = [np.flatnonzero((positions >= 0) & (positions < n)) for positions, n in zip(at, large)]
        yield tap, (..., *np.ix_(*kept)), (..., *np.ix_(*map(np.take, at, kept)))


def _window_counts(large, kernel, strides, pads, dilations):
    axes = zip(large, kernel, strides, dilations, pads, pads[len(large) :])
    return _positive([(n + b + e - (k - 1) * d - 1) // s + 1 for n, k, s, d, b, e in axes])


def _positive(sizes):
    if min(sizes) < 1:
        raise ValueError("an output size is below 1")
    return sizes


def _stored(y, out):
    if out is not None:
        out[...] = y
    return y.copy()


def _convolution(transposed):
    def op(x, w, bias, *, strides, pads, dilations, group, channels_last, epilogue=None, out=None):
        dtype = np.result_type(x, w, *[] if bias is None else [bias])
        dtype = dtype if dtype.kind == "f" else np.dtype("float64")
        if channels_last:
            x, w = np.moveaxis(x, -1, 1), np.moveaxis(w, (-1, -2), (0, 1))
        spatial, kernel = x.shape[2:], w.shape[2:]
        x = x.astype("float64").reshape(len(x), group, -1, *spatial)
        w = w.astype("float64").reshape(group, -1, *w.shape[1:])
        if transposed:
            axes = zip(spatial, kernel, strides, dilations, pads, pads[len(kernel) :])
            size = _positive([(n - 1) * s + (k - 1) * d + 1 - b - e for n, k, s, d, b, e in axes])
            y = np.zeros((len(x), group, w.shape[2], *size))
            for tap, small, large in _taps(kernel, spatial, size, strides, pads, dilations):
                y[large] += np.einsum("ngc...,gcf->ngf...", x[small], w[..., *tap])
        else:
            size = _window_counts(spatial, kernel, strides, pads, dilations)
            y = np.zeros((len(x), group, w.shape[1], *size))
            for tap, small, large in _taps(kernel, size, spatial, strides, pads, dilations):
                y[small] += np.einsum("ngc...,gfc->ngf...", x[large], w[..., *tap])
        y = np.moveaxis(y.reshape(len(x), -1, *size), 1, -1) + (0 if bias is None else bias)
        y = (y if channels_last else np.moveaxis(y, -1, 1)).astype(dtype)
        return _stored(epilogue(y) if epilogue else y, out)

    return op


def max_pool(x, kernel, *, strides, pads, dilations, channels_last, index_scope, return_indices):
    positions = np.arange(x.size).reshape(x.shape)
    if channels_last:
        x, positions = np.moveaxis(x, -1, 1), np.moveaxis(positions, -1, 1)
    if index_scope == "plane":
        positions = np.broadcast_to(np.arange(x[0, 0].size).reshape(x.shape[2:]), x.shape)
    size = _window_counts(x.shape[2:], kernel, strides, pads, dilations)
    y, indices = np.zeros((*x.shape[:2], *size), x.dtype), np.full((*x.shape[:2], *size), -1)
    for _, small, large in _taps(kernel, size, x.shape[2:], strides, pads, dilations):
        wins = (indices[small] < 0) | (x[large] > y[small]) | (np.isnan(x[large]) & ~np.isnan(y[small]))
        y[small] = np.where(wins, x[large], y[small])
        indices[small] = np.where(wins, positions[large], indices[small])
    if (indices < 0).any():
        raise ValueError("a window holds only padding")
    if channels_last:
        y, indices = np.moveaxis(y, 1, -1), np.moveaxis(indices, 1, -1)
    return (y, indices) if return_indices else y


def max_unpool(x, indices, kernel, *, strides, output_shape, index_scope, channels_last, pads=None, out=None):
    y = np.zeros(output_shape, x.dtype)
    if index_scope == "tensor":
        y.flat[indices.astype("int64").ravel()] = x.ravel()
    else:
        parts = [np.moveaxis(part, -1, 1) if channels_last else part for part in (y, x, indices)]
        for plane in np.ndindex(parts[0].shape[:2]):
            parts[0][plane].flat[parts[2][plane].astype("int64").ravel()] = parts[1][plane].ravel()
    return _stored(y, out)


def _blocks(to_space):
    def op(x, size, *, mode, channels_last, out=None):
        x = np.moveaxis(x, -1, 1) if channels_last else x
        n, c, h, w = x.shape
        deep = "nijchw" if mode == "DCR" else "ncijhw"
        if to_space:
            sizes = dict(zip("nchwij", (n, c // size**2, h, w, size, size)))
            y = np.einsum(f"{deep}->nchiwj", x.reshape([sizes[axis] for axis in deep]))
            y = y.reshape(n, -1, h * size, w * size)
        else:
            y = np.einsum(f"nchiwj->{deep}", x.reshape(n, c, h // size, size, w // size, size))
            y = y.reshape(n, -1, h // size, w // size)
        return _stored(np.moveaxis(y, 1, -1) if channels_last else y, out)

    return op


def _namespace(module, **replaced):
    namespace = types.ModuleType(module.__name__)
    vars(namespace).update(replaced, __getattr__=lambda name: getattr(module, name))
    return namespace


def _as_complex(x):
    return x.astype(np.result_type(x, np.complex64))


xp = _namespace(
    np,
    argsort=argsort,
    sort=sort,
    broadcast_arrays=lambda x, y: (x, y if x.shape == y.shape else np.broadcast_to(y, x.shape)),
    # With the indices NumPy sorts stably. Its other sort can misorder float16 on a CPU with AVX-512.
    unique_values=lambda x: np.unique(x, True, equal_nan=False)[0],
    unique_all=lambda x: np.unique(x, True, True, True, equal_nan=False),
    unique_counts=lambda x: np.unique(x, True, return_counts=True, equal_nan=False)[::2],
    unique_inverse=lambda x: np.unique(x, True, True, equal_nan=False)[::2],
    reciprocal=lambda x: 1 / x if x.dtype.kind == "c" else np.reciprocal(x),  # The standard's, at 0j too.
    sliding_window_view=np.lib.stride_tricks.sliding_window_view,
    conv=_convolution(transposed=False),
    conv_transpose=_convolution(transposed=True),
    pack_filter=lambda w, channels_last: w,
    max_pool=max_pool,
    max_unpool=max_unpool,
    depth_to_space=_blocks(to_space=True),
    space_to_depth=_blocks(to_space=False),
    linalg=_namespace(
        np.linalg,
        eigvals=lambda x: _as_complex(np.linalg.eigvals(x)),
        eig=lambda x: tuple(map(_as_complex, np.linalg.eig(x))),
    ),
)
