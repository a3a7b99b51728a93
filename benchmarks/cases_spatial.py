"""The six spatial ops, one shape each. ops.py times them in depth."""

import numpy as np
from case import FLOATS, Case, values

_CHANNELS = 16


def window_indices(rng, shape):
    """What 2x2 max pooling could have chosen for a result of this shape, counted within each plane."""
    height, width = shape[-2:]
    down, across = rng.integers(0, 2, (2, *shape), np.int8)
    return (2 * np.arange(height)[:, None] + down) * 2 * width + 2 * np.arange(width) + across


def _image_shape(n):
    return 1, _CHANNELS, n // 8 * 2, n // 8 * 2


INPUTS = {
    "image": lambda rng, n, dtype: values(rng, _image_shape(n), dtype),
    "filters": lambda rng, n, dtype: values(rng, (_CHANNELS, _CHANNELS, 3, 3), dtype),
    "choices": lambda rng, n, dtype: window_indices(rng, _image_shape(n)),
}


def _case(name, call, in_torch, dtypes=FLOATS):
    return Case(
        name, call, dtypes, peers={"torch": in_torch, "cupy": None, "numpy": None}, has_own_target=True
    )


CASES = [
    _case(
        "conv",
        lambda xp, image, filters: xp.conv(image, filters, pads=1),
        lambda xp, image, filters: xp.nn.functional.conv2d(image, filters, padding=1),
    ),
    _case(
        "conv_transpose",
        lambda xp, image, filters: xp.conv_transpose(image, filters, strides=2),
        lambda xp, image, filters: xp.nn.functional.conv_transpose2d(image, filters, stride=2),
    ),
    _case(
        "max_pool",
        lambda xp, image: xp.max_pool(image, (2, 2), strides=2),
        lambda xp, image: xp.nn.functional.max_pool2d(image, 2),
    ),
    _case(
        "max_unpool",
        lambda xp, image, choices: xp.max_unpool(image, choices, (2, 2), strides=2, index_scope="plane"),
        lambda xp, image, choices: xp.nn.functional.max_unpool2d(image, choices, 2),
    ),
    _case(
        "depth_to_space",
        lambda xp, image: xp.depth_to_space(image, 2, mode="CRD"),
        lambda xp, image: xp.nn.functional.pixel_shuffle(image, 2),
        ("float32", "int64", "uint8"),
    ),
    _case(
        "space_to_depth",
        lambda xp, image: xp.space_to_depth(image, 2, mode="CRD"),
        lambda xp, image: xp.nn.functional.pixel_unshuffle(image, 2),
        ("float32", "int64", "uint8"),
    ),
]
