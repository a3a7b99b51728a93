"""Inference in two convolutional networks, with random weights."""

from cases_spatial import window_indices

from .layers import layers_of
from .program import Program, uniform


def _layer(rng, inputs, outputs, side):
    bound = (6 / (inputs * side * side)) ** 0.5
    return uniform(rng, (outputs, inputs, side, side), -bound, bound), uniform(rng, outputs, -0.1, 0.1)


def espcn(xp, image, w1, b1, w2, b2, w3, b3):
    """Enlarges a grey image three times."""
    layers = layers_of(xp)
    x = xp.tanh(layers.conv(image, w1, b1))
    x = xp.tanh(layers.conv(x, w2, b2))
    return layers.pixel_shuffle(layers.conv(x, w3, b3), 3)


def _espcn_inputs(rng, n):
    image = uniform(rng, (1, 1, n // 8, n // 8), 0, 1)
    return image, *_layer(rng, 1, 64, 5), *_layer(rng, 64, 32, 3), *_layer(rng, 32, 9, 3)


def segnet_decoder(xp, x, w, bias, *stages):
    """Each stage unpools, convolves and normalises. The result is the probability of each class."""
    layers = layers_of(xp)
    for indices, filters, shift, mean, variance in zip(*[iter(stages)] * 5):
        x = layers.conv(layers.unpool(x, indices), filters, shift)
        x = xp.clip((x - mean) / xp.sqrt(variance + 1e-5), 0, None)
    scores = xp.exp(layers.conv(x, w, bias))
    return scores / xp.sum(scores, axis=1, keepdims=True)


def _segnet_inputs(rng, n, classes=12):
    side = max(n // 64, 2)
    x, stages = uniform(rng, (1, 256, side, side), 0, 1), []
    for inputs, outputs in (256, 128), (128, 64), (64, 64):
        stages += [window_indices(rng, (1, inputs, side, side)), *_layer(rng, inputs, outputs, 3)]
        stages += [uniform(rng, (outputs, 1, 1), -0.1, 0.1), uniform(rng, (outputs, 1, 1), 0.5, 1.5)]
        side *= 2
    return x, *_layer(rng, 64, classes, 3), *stages


PROGRAMS = [Program(espcn, _espcn_inputs), Program(segnet_decoder, _segnet_inputs)]
