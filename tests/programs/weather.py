"""Clean a table of readings that has gaps, and summarise it by month."""

import io

import numpy as np

lines = ["day,temperature,rain"]
for day in range(365):
    temperature = "" if day % 17 == 3 else f"{10 - 12 * np.cos(day / 58.1) + (day * 7919 % 13 - 6) / 2:.1f}"
    lines.append(f"{day},{temperature},{max(0, day * 104729 % 23 - 14)}")
day, temperature, rain = np.genfromtxt(
    io.StringIO("\n".join(lines)), delimiter=",", skip_header=1, unpack=True
)

missing = np.isnan(temperature)
print(
    missing.sum(),
    "gaps; mean",
    f"{np.nanmean(temperature):.2f}",
    "median",
    f"{np.nanmedian(temperature):.2f}",
)
temperature[missing] = np.interp(day[missing], day[~missing], temperature[~missing])
assert np.all(np.isfinite(temperature))

month = np.digitize(day, np.cumsum([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]))
means = np.bincount(month, weights=temperature) / np.bincount(month)
names = np.array(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])
print("warmest", names[np.argsort(means)[::-1][:3]], np.sort(means)[-3:].round(2))

amounts, days = np.unique(rain.astype(int), return_counts=True)
print({int(amount): int(n) for amount, n in zip(amounts, days) if amount > 5})
seen = dict(zip(amounts, days))
print("dry days", seen[0])

design = np.column_stack([np.ones_like(day), np.cos(2 * np.pi * day / 365), np.sin(2 * np.pi * day / 365)])
fit, *_ = np.linalg.lstsq(design, temperature, rcond=None)
anomaly = temperature - design @ fit
print(f"annual mean {fit[0]:.2f}, swing {np.hypot(*fit[1:]):.2f}, worst day {np.abs(anomaly).max():.2f}")
starts = np.nonzero(np.diff(np.concatenate(([0], rain == 0, [0]))))[0].reshape(-1, 2)
print("longest dry spell", (starts[:, 1] - starts[:, 0]).max())
