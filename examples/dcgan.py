"""Run a DCGAN-style generator with PyTorch's weights, and compare the pictures with PyTorch's.

The weights are random, so the pictures are noise. A trained `state_dict` would load the same way.
"""

from itertools import pairwise

import torch
from torch import nn

import gputensor as gt

CHANNELS = [100, 128, 64, 32, 16, 3]  # From a latent vector to a colour picture of 64 x 64.


def torch_generator() -> nn.Sequential:
    layers: list[nn.Module] = []
    for depth, (before, after) in enumerate(pairwise(CHANNELS)):
        layers.append(nn.ConvTranspose2d(before, after, 4, stride=2, padding=min(depth, 1), bias=False))
        layers += [nn.Tanh()] if after == 3 else [nn.BatchNorm2d(after, momentum=None), nn.ReLU()]
    model = nn.Sequential(*layers)
    model(torch.randn(16, CHANNELS[0], 1, 1))  # One batch gives the normalisations their statistics.
    return model.eval()


def generate(z: gt.Array, weights: dict[str, gt.Array]) -> gt.Array:
    """Each normalisation and activation is fused into the convolution before it."""
    x = z[:, :, None, None]
    for depth, channels in enumerate(CHANNELS[1:]):
        x = gt.conv_transpose(x, weights[f"{3 * depth}.weight"], strides=2, pads=min(depth, 1))
        if channels != 3:
            mean, var, gain, shift = (
                weights[f"{3 * depth + 1}.{name}"][:, None, None]
                for name in ("running_mean", "running_var", "weight", "bias")
            )
            x = gt.maximum((x - mean) * (gain / gt.sqrt(var + 1e-5)) + shift, 0)
    return gt.tanh(x)


def main() -> None:
    torch.manual_seed(0)
    model, z = torch_generator(), torch.randn(4, CHANNELS[0])
    weights = {name: gt.asarray(tensor) for name, tensor in model.state_dict().items()}
    pictures = generate(gt.asarray(z), weights)

    difference = gt.max(abs(pictures - model(z[:, :, None, None])))
    print(f"{pictures.shape} on {pictures.device}, from {pictures.min():.2f} to {pictures.max():.2f}")
    print(f"Largest difference from PyTorch: {difference:.1e}")
    assert difference < 1e-4


if __name__ == "__main__":
    main()
