"""The layers that the array API lacks, each library's own where it has them. Images are (N, C, H, W)."""

from itertools import product
from typing import NamedTuple


class Composed(NamedTuple):
    """From slices and products, for NumPy and CuPy."""

    xp: object

    def conv(self, x, w, bias):
        """With padding that keeps the size."""
        (height, width), side = x.shape[2:], w.shape[-1]
        padded = self.xp.pad(x, [(0, 0), (0, 0), (side // 2,) * 2, (side // 2,) * 2])
        windows = [padded[..., i : i + height, j : j + width] for i, j in product(range(side), repeat=2)]
        columns = self.xp.stack(windows, axis=2).reshape(len(x), -1, height * width)
        return (w.reshape(len(w), -1) @ columns + bias[:, None]).reshape(len(x), -1, height, width)

    def pixel_shuffle(self, x, block):
        batch, _, height, width = x.shape
        blocks = x.reshape(batch, -1, block, block, height, width).transpose(0, 1, 4, 2, 5, 3)
        return blocks.reshape(batch, -1, height * block, width * block)

    def unpool(self, x, indices):
        """The inverse of 2x2 max pooling, with indices that count within each plane."""
        batch, channels, height, width = x.shape
        planes = self.xp.arange(batch * channels).reshape(batch, channels, 1, 1)
        y = self._placed(self.xp.zeros(4 * x.size, dtype=x.dtype), indices + planes * (4 * height * width), x)
        return y.reshape(batch, channels, 2 * height, 2 * width)

    def _placed(self, y, places, x):
        y[places] = x
        return y


class InJax(Composed):
    def conv(self, x, w, bias):
        from jax import lax

        return lax.conv(x, w, (1, 1), "SAME") + bias[:, None, None]

    def _placed(self, y, places, x):
        return y.at[places].set(x, unique_indices=True)


class InTorch(NamedTuple):
    xp: object

    def conv(self, x, w, bias):
        return self.xp.nn.functional.conv2d(x, w, bias, padding=w.shape[-1] // 2)

    def pixel_shuffle(self, x, block):
        return self.xp.nn.functional.pixel_shuffle(x, block)

    def unpool(self, x, indices):
        return self.xp.nn.functional.max_unpool2d(x, indices, 2)


class InGpuTensor(NamedTuple):
    xp: object

    def conv(self, x, w, bias):
        return self.xp.conv(x, w, bias, pads=w.shape[-1] // 2)

    def pixel_shuffle(self, x, block):
        return self.xp.depth_to_space(x, block, mode="CRD")

    def unpool(self, x, indices):
        return self.xp.max_unpool(x, indices, (2, 2), strides=2, index_scope="plane")


def layers_of(xp):
    kinds = {"gputensor": InGpuTensor, "array_api_compat.torch": InTorch, "jax.numpy": InJax}
    return kinds.get(xp.__name__, Composed)(xp)
