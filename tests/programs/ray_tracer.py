"""Shade two spheres and a Mandelbrot floor, one ray to a pixel."""

import numpy as np

WIDTH, HEIGHT = 48, 32
u, v = np.meshgrid(np.linspace(-1.2, 1.2, WIDTH), np.linspace(0.8, -0.8, HEIGHT))
rays = np.stack((u, v, np.ones_like(u)), axis=-1).reshape(-1, 3)
rays /= np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]
light = np.float32([1, 2, -1]) / 6**0.5

image = np.zeros_like(rays)
depth = np.full(len(rays), np.finfo(np.float32).max)
for centre, radius, colour in [((-0.6, 0, 3), 1.0, (1, 0.2, 0.2)), ((1, 0.2, 4), 1.3, (0.2, 0.4, 1))]:
    centre = np.asarray(centre)
    along = np.inner(rays, centre)
    inside = along**2 - centre @ centre + radius**2
    t = along - np.sqrt(inside.clip(min=0))
    hit = np.logical_and(inside > 0, t < depth)
    normals = (rays[hit] * t[hit, np.newaxis] - centre) / radius
    image[hit] = np.multiply.outer(np.fmax(normals @ light, 0.05), colour)
    np.copyto(depth, t, where=hit)

floor = np.isin(np.arange(len(rays)), np.flatnonzero(depth > 1e30)) & (rays[:, 1] < 0)
c = (u + 1j * (v + 0.4)).ravel()[floor] * 1.5
z, escaped = np.zeros_like(c), np.zeros(c.shape, dtype=np.int32)
for _ in range(8):
    alive = np.abs(z) <= 2
    z[alive] = z[alive] ** 2 + c[alive]
    escaped += ~alive
image[floor] = np.tile(escaped[:, None] / 8, (1, 3))

pixels = (255 * np.power(image, 1 / 2.2)).astype("uint8").reshape(HEIGHT, WIDTH, 3)
assert isinstance(pixels, np.ndarray) and np.issubdtype(pixels.dtype, np.integer)
print(pixels.shape, pixels.dtype, len(pixels.tobytes()), "mean", pixels.mean(axis=(0, 1)).round(1))
print("nearest", f"{depth.min():.3f}", "brightest row", pixels.sum(axis=2, dtype=np.int64).sum(1).argmax())
