"""Draws docs/families.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = re.compile(r"^\| ([a-z][^|]*) \| \d+ \| ([\d.]+) \| ([\d.]+) \|", re.MULTILINE)
FASTER, SLOWER = "#0072B2", "#D55E00"


def main() -> None:
    rows = ROW.findall((DOCS / "performance.md").read_text().partition("\n###")[0])
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wavemm"})
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(0.8, 20))
    for family, mean, worst in reversed(rows):
        axes.barh(family, float(mean) - 1, left=1, color=FASTER if float(mean) >= 1 else SLOWER)
        axes.plot(float(worst), family, "|", color=SLOWER, mew=2, ms=11)
        axes.text(max(float(mean), 1) * 1.03, family, f"{mean}x (worst {worst})", va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xticks([1, 2, 4, 8], ["1x", "2x", "4x", "8x"])
    axes.minorticks_off()
    axes.set_xlabel("Speed over cuBLASLt's on an H100: geometric mean, and worst case")
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    figure.savefig(DOCS / "families.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
