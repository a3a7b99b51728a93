"""Three bodies on the figure-eight orbit, by leapfrog."""

import numpy as np

position = np.array([[0.97000436, -0.24308753, 0], [-0.97000436, 0.24308753, 0], [0, 0, 0]])
velocity = np.array([[0.46620369, 0.43236573, 0], [0.46620369, 0.43236573, 0], [-0.93240737, -0.86473146, 0]])
mass = np.ones(3)
tilt = np.radians(30)
rotation = np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])
position, velocity = position @ rotation.T, velocity.dot(rotation.T)


def acceleration(position):
    offsets = position[np.newaxis, :, :] - position[:, np.newaxis, :]
    distance = np.linalg.norm(offsets, axis=-1)
    np.fill_diagonal(distance, np.inf)
    return np.sum(offsets * (mass / distance**3)[..., None], axis=1)


def energy():
    i, j = np.triu_indices(3, k=1)
    potential = -np.sum(mass[i] * mass[j] / np.linalg.norm(position[i] - position[j], axis=1))
    return 0.5 * np.sum(mass * np.sum(np.square(velocity), 1)) + potential


dt, steps = 0.02, 100
path = np.empty((steps, 3, 3))
before = energy()
for step in range(steps):
    velocity += 0.5 * dt * acceleration(position)
    position += dt * velocity
    velocity += 0.5 * dt * acceleration(position)
    path[step] = position

np.set_printoptions(precision=3, suppress=True)
print(f"energy {before:.4f} -> {energy():.4f}")
print("angular momentum is zero:", np.allclose(np.cross(position, velocity).sum(axis=0), 0, atol=1e-4))
print("extent", np.ptp(path, axis=(0, 1)))
print("path length", np.sqrt((np.diff(path[:, 0], axis=0) ** 2).sum(-1)).sum().round(3))
print("centre of mass stays:", abs(np.average(position, axis=0, weights=mass)).max() < 1e-4)
