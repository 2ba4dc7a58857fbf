"""Redraws the papers' experiments into build/papers. Arguments are tables for section 5."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from . import classification, directional, economies, modes, settings

folder = Path("build/papers")
folder.mkdir(parents=True, exist_ok=True)
modes.main()
settings.main()
classification.main()
for path in sys.argv[1:]:
    economies.main(path)
directional.main()
for name in plt.get_figlabels():
    plt.figure(name).savefig(folder / f"{name}.png", dpi=80)
print(f"\nThe figures are in {folder}.")
if not sys.argv[1:]:
    print("Section 5 needs a table of countries: make reproduce DATA=path/to/countries.csv")
