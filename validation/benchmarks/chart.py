"""Draws the README's chart from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
ROW = r"^\| (`.*?) \| ddalpha[^|]* \|[^|]*\| ([\d,.]+)× \|"

found = re.findall(ROW, (DOCS / "performance.md").read_text("utf-8"), re.MULTILINE)
ratios = {work.replace("`", ""): float(ratio.replace(",", "")) for work, ratio in found}
figure, ax = plt.subplots(figsize=(9, 4.6), layout="constrained")
bars = ax.barh(list(ratios), list(ratios.values()), color="#0072B2", log=True)
ax.bar_label(bars, [f"{ratio:,g}×" for ratio in ratios.values()], padding=3)
ax.set(xlabel="times as fast as ddalpha, on one thread", xlim=(1, 3 * max(ratios.values())))
ax.invert_yaxis()
ax.spines[["top", "right"]].set_visible(False)
figure.savefig(DOCS / "images" / "speed.png", dpi=90)
