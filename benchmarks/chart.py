"""Draw the standard suite's speed against PyTorch, from the JSON of ops.py. Needs matplotlib.

python benchmarks/chart.py ops.json docs/speed.svg
"""

import argparse
import json
from itertools import groupby
from pathlib import Path

from matplotlib import pyplot

BARS = {"torch": ("against PyTorch", "#2b6cb0"), "tf32": ("against PyTorch with TF32", "#f6ad55")}


def draw(axes, op, rows):
    for place, row in enumerate(rows):
        peers = [peer for peer in BARS if peer in row]
        height = 0.8 / len(peers)
        for number, peer in enumerate(peers):
            ratio, (label, colour) = row[peer] / row["ours"], BARS[peer]
            # On a log scale a bar starts at a tie, and a loss points left.
            middle = place - 0.4 + height * (number + 0.5)
            bar = axes.barh(middle, ratio - 1, height, left=1, color=colour, label=None if place else label)
            axes.bar_label(bar, [f"{ratio:.2f}"], padding=2, fontsize=7)
    ticks = [0.25, 0.5, 1, 2, 4, 8, 16]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.set_yticks(range(len(rows)), [row["name"] for row in rows], fontsize=8)
    axes.set(xlim=(0.17, 32), ylim=(len(rows) - 0.4, -0.6))
    axes.set_title(op, loc="left", fontsize=10)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.minorticks_off()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    report = json.loads(options.results.read_text())
    by_op = {op: list(rows) for op, rows in groupby(report["suites"]["standard"], lambda row: row["op"])}
    heights = [sum(peer in row for row in rows for peer in BARS) for rows in by_op.values()]

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(len(by_op), figsize=(7, 8), height_ratios=heights, layout="constrained")
    for axes, (op, rows) in zip(panels, by_op.items()):
        draw(axes, op, rows)
    panels[0].legend(loc="upper right", fontsize=8)
    figure.suptitle(f"Times as fast as PyTorch {report['torch']}\n{report['device']}", fontsize=10)
    figure.savefig(options.picture)


if __name__ == "__main__":
    main()
