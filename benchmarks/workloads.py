"""The layers that are timed. Shapes are in ONNX's order; for max_unpool, `x` is the pooled shape."""

import json
import random
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path


@dataclass(frozen=True)
class Workload:
    name: str
    op: str
    dtype: str
    x: list
    w: list | None = None
    attrs: dict = field(default_factory=dict)
    channels_last: bool = False
    #: With a bias and a ReLU.
    is_activated: bool = False

    @property
    def rank(self):
        return len(self.x) - 2

    def per_axis(self, name, default):
        return self.attrs.get(name, [default] * self.rank)[: self.rank]

    @property
    def enlarged_size(self):
        """The spatial size of the output of conv_transpose or max_unpool."""
        kernel = self.w[2:] if self.w else self.attrs["kernel_shape"]
        names = {"strides": 1, "dilations": 1, "pads": 0, "output_padding": 0}
        axes = zip(self.x[2:], kernel, *(self.per_axis(*item) for item in names.items()))
        return [(n - 1) * s + (k - 1) * d + 1 - 2 * pad + extra for n, k, s, d, pad, extra in axes]


def standard():
    """Layers of well-known networks."""
    return [Workload(**item) for item in json.loads(Path(__file__).with_name("workloads.json").read_text())]


def mirrored():
    """conv, max_pool and space_to_depth, each undoing the shapes of a standard workload."""
    found = []
    for one in standard():
        if one.op == "conv_transpose":
            x = [one.x[0], one.w[1] * one.attrs.get("group", 1), *one.enlarged_size]
            attrs = {name: value for name, value in one.attrs.items() if name != "output_padding"}
            found.append(replace(one, op="conv", x=x, attrs=attrs))
        elif one.op == "max_unpool":
            found.append(replace(one, op="max_pool", x=[*one.x[:2], *one.enlarged_size]))
        else:
            (batch, channels, height, width), block = one.x, one.attrs["blocksize"]
            x = [batch, channels // block**2, height * block, width * block]
            found.append(replace(one, op="space_to_depth", x=x))
    return found


def _standard_convolutions(**changes):
    return [replace(one, **changes) for one in standard() if one.op == "conv_transpose"]


def channels_last():
    return _standard_convolutions(channels_last=True)


def activated():
    return _standard_convolutions(is_activated=True)


def products():
    """For matmul, `attrs` says which operands are transposed views."""

    def product(name, a, b, transposed=""):
        return Workload(name, "matmul", "float32", a, b, {"transposed": transposed})

    return [
        *(product(f"square-{n}", [n, n], [n, n]) for n in (1024, 2048, 4096, 8192)),
        *(product(f"square-4096-{sides}T", [4096] * 2, [4096] * 2, sides) for sides in ("a", "b", "ab")),
        product("odd", [1531, 2047], [2047, 3001]),
        product("batched", [256, 256, 64], [256, 64, 256]),
        product("batched-tiny", [32768, 16, 16], [32768, 16, 16]),
        product("skinny", [262144, 128], [128, 16]),
        product("deep", [64, 262144], [262144, 64]),
        product("matrix-vector", [8192, 8192], [8192, 1]),
        product("vector-matrix", [1, 8192], [8192, 8192]),
    ]


#: Kinds of transposed convolution in real networks: (rank, kernel, stride, pad, output padding, dilation).
_LAYER_KINDS = {
    "k4s2": (2, 4, 2, 1, 0, 1),
    "k3s2": (2, 3, 2, 1, 1, 1),
    "k5s2": (2, 5, 2, 2, 1, 1),
    "k2s2": (2, 2, 2, 0, 0, 1),
    "k4s4": (2, 4, 4, 0, 0, 1),
    "k8s4": (2, 8, 4, 2, 0, 1),
    "k3s1": (2, 3, 1, 1, 0, 1),
    "dilated": (2, 3, 2, 2, 1, 2),
    "latent": (2, 4, 1, 0, 0, 1),
    "grouped": (2, 4, 2, 1, 0, 1),
    "depthwise": (2, 3, 2, 1, 1, 1),
    "thin": (2, 5, 2, 2, 1, 1),
    "1d-k4s2": (1, 4, 2, 1, 0, 1),
    "1d-k10s5": (1, 10, 5, 3, 1, 1),
    "3d-k4s2": (3, 4, 2, 1, 0, 1),
    "3d-k3s2": (3, 3, 2, 1, 1, 1),
}


def _size(rng, rank, pixels):
    """Sides that are rarely round, with about this product."""
    return [max(2, round(pixels ** (1 / rank) * rng.uniform(0.8, 1.25))) for _ in range(rank)]


def _fresh_convolution(rng, kind):
    rank, kernel, stride, pad, extra, dilation = _LAYER_KINDS[kind]
    channels = rng.choice([48, 64, 96, 100, 128, 192, 256, 384])
    group = {"grouped": rng.choice([2, 4]), "depthwise": channels}.get(kind, 1)
    filters = {"depthwise": 1, "thin": rng.choice([1, 2, 3, 4])}.get(kind) or channels // rng.choice(
        [1, 2]
    ) // group
    batch = rng.choice([1, 2, 4, 8, 16])
    # As many pixels as give a few billion multiply-adds, or a few tens of millions of elements.
    work = rng.choice([2e9, 4e9, 8e9]) / (channels * filters * kernel**rank)
    pixels = min(work, 3e7 / (channels + group * filters * stride**rank))
    x = [256, channels, 1, 1] if kind == "latent" else [batch, channels, *_size(rng, rank, pixels / batch)]
    attrs = {"strides": stride, "output_padding": extra, "dilations": dilation}
    attrs = {name: [value] * rank for name, value in attrs.items()} | {
        "pads": [pad] * 2 * rank,
        "group": group,
    }
    return Workload(kind, "conv_transpose", "float32", x, [channels, filters, *[kernel] * rank], attrs)


def fresh(seed=0):
    """A seeded sample of other layers, to show whether the rules carry over."""
    rng = random.Random(seed)
    found = [_fresh_convolution(rng, kind) for kind in _LAYER_KINDS]
    for block, dtype in [(2, "float16"), (3, "float32"), (3, "uint8"), (4, "float32"), (8, "float32")]:
        x = [rng.choice([2, 4]), rng.choice([1, 3, 8]) * block**2]
        attrs = {"blocksize": block, "mode": rng.choice(["DCR", "CRD"])}
        found.append(
            Workload(f"block-{block}", "depth_to_space", dtype, x + _size(rng, 2, 6e7 / prod(x)), None, attrs)
        )
    for rank, kernel, stride, pad in [
        (2, 2, 2, 0),
        (2, 3, 2, 0),
        (2, 3, 3, 0),
        (2, 3, 1, 1),
        (1, 3, 2, 1),
        (3, 3, 2, 1),
    ]:
        x = [rng.choice([2, 4, 8]), rng.choice([24, 48, 100])]
        x += _size(rng, rank, 3e7 / prod(x) / stride**rank)
        attrs = {"kernel_shape": [kernel] * rank, "strides": [stride] * rank, "pads": [pad] * 2 * rank}
        found.append(Workload(f"{rank}d-k{kernel}s{stride}", "max_unpool", "float32", x, None, attrs))
    return found
