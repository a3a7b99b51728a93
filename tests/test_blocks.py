"""`depth_to_space` and `space_to_depth` against ONNX Runtime."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, device_dtypes, forced, random_bits
from spatial_reference import both_layouts, image_in, ints, pick, rng_for, run_onnx, seeds

import gputensor as gt


def onnx_depth_to_space(x, blocksize, mode):
    """Any dtype: ONNX Runtime moves each element's position, and the element follows."""
    positions = np.arange(x.size, dtype="float32").reshape(x.shape)
    return x.ravel()[run_onnx("DepthToSpace", positions, blocksize=blocksize, mode=mode).astype(int)]


@seeds(7)
@both_layouts
@pytest.mark.parametrize("variant", ["wide", "narrow"])
def test_random_shuffles_match_onnxruntime_bit_for_bit(variant, channels_last, seed):
    rng = rng_for(variant, channels_last, seed)
    dtypes = device_dtypes()
    block, mode = pick(rng, [1, 2, 2, 2, 3, 3, 4, 5]), pick(rng, ["DCR", "CRD"])
    batch, channels, height, width = ints(rng, 1, [3, 5, 21, 21], 4)
    # Wide moves depend on what divides the innermost sizes.
    channels, width = channels * pick(rng, [1, 1, 4]), width * pick(rng, [1, 2, 8])
    dtype = dtypes[(2 * seed + channels_last) % len(dtypes)]
    deep = random_bits(rng, (batch, channels * block**2, height, width), dtype)
    deep, wide = (
        image_in(channels_last, deep),
        image_in(channels_last, onnx_depth_to_space(deep, block, mode)),
    )
    with forced(variant):
        assert_same_bits(gt.depth_to_space(deep, block, mode=mode, channels_last=channels_last), wide)
        assert_same_bits(gt.space_to_depth(wide, block, mode=mode, channels_last=channels_last), deep)


def test_a_shuffle_fuses_with_the_elementwise_ops_around_it(webgpu):
    values = rng_for().standard_normal((1, 8, 5, 7), "float32")
    x = gt.asarray(values)
    with counting() as added:
        y = (gt.depth_to_space(gt.maximum(x, 0), 2) + 1).numpy()
    assert_equal(y, onnx_depth_to_space(np.maximum(values, 0), 2, "DCR") + 1)
    assert added.dispatches == 1


@pytest.mark.parametrize("op", [gt.depth_to_space, gt.space_to_depth])
def test_a_shuffle_that_moves_nothing_is_still_a_copy(op):
    x = gt.asarray(np.ones((1, 1, 2, 2), "float32"))
    y = op(x, 1)
    y[0, 0, 0] = 5
    assert_equal(x, np.ones((1, 1, 2, 2), "float32"))
