"""Run a small SegNet with PyTorch's weights, and compare the scores with PyTorch's.

The encoder remembers where each pooled maximum was, and the decoder puts values back there.
"""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

import gputensor as gt

#: The channels through two encoding and two decoding convolutions. The last are the classes.
CHANNELS = [3, 16, 32, 16, 5]


def torch_scores(x: torch.Tensor, layers: nn.ModuleList) -> torch.Tensor:
    places = []
    for layer in layers[:2]:
        size = x.shape[2:]
        x, indices = functional.max_pool2d(layer(x).relu(), 2, return_indices=True)
        places.append((indices, size))
    for layer in layers[2:]:
        indices, size = places.pop()
        x = layer(functional.max_unpool2d(x.relu(), indices, 2, output_size=size))
    return x


def scores(x: gt.Array, layers: list[tuple[gt.Array, gt.Array]]) -> gt.Array:
    """PyTorch counts an index within its channel's plane, where ONNX counts within the whole tensor."""
    places = []
    for w, bias in layers[:2]:
        x = gt.maximum(gt.conv(x, w, bias, pads=1), 0)
        pooled, indices = gt.max_pool(x, 2, strides=2, return_indices=True, index_scope="plane")
        places.append((indices, x.shape[2:]))
        x = pooled
    for w, bias in layers[2:]:
        indices, size = places.pop()
        x = gt.max_unpool(gt.maximum(x, 0), indices, 2, strides=2, output_shape=size, index_scope="plane")
        x = gt.conv(x, w, bias, pads=1)
    return x


def main() -> None:
    torch.manual_seed(0)
    model = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(CHANNELS))
    # Coarse values make the encoder's sums exact. Else rounding could choose between two nearly equal maxima.
    model.load_state_dict({name: (w * 64).round() / 64 for name, w in model.state_dict().items()})
    photos = torch.randint(-8, 8, (2, 3, 45, 60)) / 2
    ours = scores(gt.asarray(photos), [(gt.asarray(layer.weight), gt.asarray(layer.bias)) for layer in model])

    difference = gt.max(abs(ours - torch_scores(photos, model)))
    print(f"Scores of shape {ours.shape} on {ours.device}")
    print("Pixels of each class:", gt.bincount(ours.argmax(1).ravel(), minlength=CHANNELS[-1]))
    print(f"Largest difference from PyTorch: {difference:.1e}")
    assert difference < 1e-5


if __name__ == "__main__":
    main()
