"""The words of the six spatial ops' templates."""

from functools import cached_property
from math import prod

from .drawing import Draw


class LayerDraw(Draw):
    @cached_property
    def channels_last(self):
        return self.flag

    @cached_property
    def rank(self):
        return self.pick(1, 2, 2, 2, 3)

    @cached_property
    def scope(self):
        return self.pick("tensor", "plane")

    @cached_property
    def kernel(self):
        return (self.n(1, 4),) * self.rank if self.flag else self.ns(1, 3, self.rank)

    @cached_property
    def strides(self):
        return self.kernel if self.chance(0.3) else self.ns(1, 3, self.rank)

    @property
    def spatial(self):
        return (*self.ns(1, 7, self.rank - 1), self.size + self.n(0, 3))

    def _laid_out(self, batch, channels, spatial):
        return (batch, *spatial, channels) if self.channels_last else (batch, channels, *spatial)

    def image(self, channels, *spatial):
        return self.first(*self._laid_out(self.n(1, 2), channels, spatial))

    @property
    def window(self):
        pads = self.ns(0, self.pick(0, 1, 2), 2 * self.rank)
        dilations = self.ns(1, self.pick(1, 1, 2), self.rank)
        return (
            f"strides={self.strides}, pads={pads}, dilations={dilations}, channels_last={self.channels_last}"
        )

    @property
    def blocks(self):
        return f"mode={self.word('DCR CRD')}, channels_last={self.channels_last}"

    def layer(self, transposed):
        group = self.pick(1, 1, 1, 2, 3)
        inputs, outputs = (self.pick(1, 1, 2, 3, 4, 8, 17) for _ in range(2))
        x = self.image(inputs * group, *self.spatial)
        major, minor = (inputs * group, outputs) if transposed else (outputs * group, inputs)
        shape = (*self.kernel, minor, major) if self.channels_last else (major, minor, *self.kernel)
        w = self.like(*shape, kinds="f")
        bias = self.like(outputs * group, kinds=w.dtype) if self.flag else None
        if self.chance(0.2):
            w = f"xp.pack_filter({w}, channels_last={self.channels_last})"
        epilogue = self.maybe("epilogue=lambda y: y * -2")
        return f"{x}, {w}, {bias}, group={group}, {self.window}{epilogue}"

    @property
    def pooling(self):
        x = self.image(self.pick(1, 2, 3, 4, 8), *self.spatial)
        return f"{x}, {self.kernel}, {self.window}, index_scope={self.scope!r}"

    def _unpooled_to(self, shape):
        return (
            f"{self.kernel}, strides={self.strides}, output_shape={shape}, index_scope={self.scope!r}, "
            f"channels_last={self.channels_last}"
        )

    @property
    def undoing(self):
        return self._unpooled_to(self.x.shape)

    @property
    def unpooling(self):
        """With indices anywhere, and not only in their windows."""
        channels, spatial = self.n(1, 4), self.spatial
        x = self.image(channels, *spatial)
        size = tuple((n - 1) * s + k for n, s, k in zip(spatial, self.strides, self.kernel))
        shape = self._laid_out(x.shape[0], channels, size)
        indices = self.index(prod(shape if self.scope == "tensor" else size), *x.shape, negative=False)
        return f"{x}, {indices}, {self._unpooled_to(shape)}"
