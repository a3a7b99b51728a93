"""Find the edges of a synthetic photo, equalise it, and threshold it by Otsu's method."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

y, x = np.ogrid[:60, :80]
disc = (x - 30) ** 2 + (y - 28) ** 2 < 18**2
photo = np.dstack([disc * 150 + x, np.broadcast_to(y * 2, disc.shape), 200 - disc * 120]).astype(np.uint8)
grey = np.dot(photo[..., :3], [0.299, 0.587, 0.114])

window = np.exp(-(np.arange(-2, 3) ** 2) / 2.0)
kernel = np.outer(window, window)
kernel /= kernel.sum()
blurred = np.einsum("ijkl,kl->ij", sliding_window_view(np.pad(grey, 2, mode="reflect"), (5, 5)), kernel)
gy, gx = np.gradient(blurred)
strength, direction = np.hypot(gx, gy), np.rad2deg(np.arctan2(gy, gx)) % 180
strong = strength > np.percentile(strength, 90)
print(f"edge strength {strength[strong].mean():.1f}, median direction {np.median(direction[~strong]):.0f}")

levels = np.uint8(np.clip(photo[..., 0] * 0.75 + 0.1, 0, 255))
counts, bins = np.histogram(levels.flatten(), 256, [0, 256])
cdf = counts.cumsum()
equalised = np.interp(levels.ravel(), bins[:-1], 255 * cdf / cdf[-1]).reshape(levels.shape)
print("equalised mean %.2f, spread %.2f" % (equalised.mean(), equalised.std()))  # noqa: UP031

p = counts / counts.sum()
weight, moment = np.cumsum(p), np.cumsum(p * np.arange(256))
with np.errstate(divide="ignore", invalid="ignore"):
    between = np.where(
        (cdf > 0) & (cdf < cdf[-1]), (moment[-1] * weight - moment) ** 2 / (weight * (1 - weight)), np.nan
    )
threshold = np.nanargmax(between.round(1))
print("threshold finds the disc:", np.array_equal(levels > threshold, disc))
print("centre", np.argwhere(disc).mean(axis=0).round(1))
