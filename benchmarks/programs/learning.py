"""Pieces of machine learning."""

import numpy as np

from .program import Program, uniform


def softmax(xp, x):
    weights = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def layer_norm(xp, x, gain, bias):
    mean = xp.mean(x, axis=-1, keepdims=True)
    variance = xp.var(x, axis=-1, keepdims=True)
    return (x - mean) / xp.sqrt(variance + 1e-5) * gain + bias


def k_means(xp, points, centres, clusters, steps=5):
    for _ in range(steps):
        distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=-1)
        members = xp.astype(xp.argmin(distances, axis=1)[:, None] == clusters, xp.float32)
        centres = (members.T @ points) / xp.sum(members, axis=0)[:, None]
    return centres


def _blobs(rng, n, count=8, features=16):
    centres = uniform(rng, (count, features), -3, 3)
    points = centres[np.arange(n * n // features) % count] + uniform(rng, (n * n // features, features))
    return points, points[:count].copy(), np.arange(count)


def logistic_regression(xp, features, labels, weights, steps=10, rate=0.5):
    for _ in range(steps):
        predictions = 1 / (1 + xp.exp(-(features @ weights)))
        gradient = features.T @ (predictions - labels) / features.shape[0]
        weights = weights - rate * (gradient + 1e-3 * weights)
    return weights


def _labelled(rng, n, features=64):
    x = uniform(rng, (n * n // features, features))
    return x, (x @ uniform(rng, features) > 0).astype(np.float32), np.zeros(features, np.float32)


PROGRAMS = [
    Program(softmax, lambda rng, n: [uniform(rng, (n, n), -5, 5)]),
    Program(layer_norm, lambda rng, n: [uniform(rng, shape) for shape in ((n, n), n, n)]),
    Program(k_means, _blobs, tolerance=1e-3),
    Program(logistic_regression, _labelled, tolerance=1e-3),
]
