"""Move points with gputensor and draw them with pygfx. The positions never leave the GPU."""

import numpy as np
import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas  # type: ignore[import-untyped, unused-ignore]

import gputensor as gt

COUNT = 1000

canvas = RenderCanvas(size=(128, 128))
renderer = gfx.WgpuRenderer(canvas)
device = gt.from_wgpu_device(renderer.device)

angles = gt.linspace(0.25 * np.pi, 0.75 * np.pi, COUNT, device=device)
positions = gt.stack([gt.cos(angles), gt.sin(angles), gt.zeros_like(angles)], axis=1)

# pygfx has no public way to take a wgpu buffer, so it is put where pygfx would keep its own.
shared = gfx.Buffer(nbytes=positions.nbytes, nitems=COUNT, format="3xf4")
shared._wgpu_object = gt.to_wgpu(positions)
points = gfx.Points(gfx.Geometry(positions=shared), gfx.PointsMaterial(color="white", size=4))
camera = gfx.OrthographicCamera(2.5, 2.5)

quarter_turn = gt.asarray([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]], device=device)
for frame in range(2):
    renderer.render(points, camera)
    lit = renderer.snapshot()[..., 0] > 128
    row, column = np.argwhere(lit).mean(axis=0) / lit.shape
    print(f"frame {frame}: {'top' if row < 0.3 else 'left' if column < 0.3 else 'elsewhere'}")
    positions[...] = positions @ quarter_turn  # Lands in the buffer that pygfx draws.
print(f"readbacks: {gt.stats(device).readbacks}")
