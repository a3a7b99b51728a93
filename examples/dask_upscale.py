"""Enlarge an image that no single buffer can hold, tile by tile with dask.

It keeps to WebGPU's default limit of 128 MiB for a buffer, so that the image need not be gigabytes.
"""

import os

os.environ["GPUTENSOR_PROFILE"] = "baseline"  # Before a device is opened.

import dask.array as da
import numpy as np
from dask.diagnostics import ProgressBar

import gputensor as gt

SHAPE, TILE = (5000, 7000), 2000
#: Bilinear weights for twice the size. They are sixteenths, so sums of whole numbers are exact.
WEIGHTS = np.outer([1, 3, 3, 1], [1, 3, 3, 1]).astype(np.float32)[None, None] / 16


def enlarge(tile: gt.Array) -> gt.Array:
    """Twice the size of a tile that has a border of one pixel, without the border."""
    large: gt.Array = gt.conv_transpose(tile[None, None], WEIGHTS, strides=2, pads=3)
    return large[0, 0]


def main() -> None:
    image = np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8).astype(np.float32)
    try:
        gt.asarray(image)
    except MemoryError as error:
        print(f"In one piece: {error}")

    tiles = da.from_array(image, TILE).map_blocks(gt.asarray)
    doubled = [[2 * n for n in sizes] for sizes in tiles.chunks]
    large = tiles.map_overlap(enlarge, 1, "nearest", trim=False, chunks=doubled, meta=gt.zeros((0, 0)))
    result = np.empty(large.shape, np.float32)
    with ProgressBar(dt=0.5):
        large.store(result, lock=False)

    print(f"{tiles.npartitions} tiles made {result.shape}, or {result.nbytes / 2**20:.0f} MiB")
    whole = enlarge(gt.pad(gt.asarray(image, device="cpu"), 1, "edge"))
    assert gt.array_equal(whole, result)
    print("It equals the image enlarged in one piece in host memory.")


if __name__ == "__main__":
    main()
