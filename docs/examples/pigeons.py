"""Homing pigeons (Gagliardo and others, 2008) and Skye lavas (Thompson and others, 1972)."""

import matplotlib.pyplot as plt
import pandas as pd

import depthkit as dk

# fmt: off
bearings = dk.Angles([
    306, 274, 8, 320, 352, 10, 350, 328, 2, 18, 324, 358, 334, 19, 327, 92, 54, 350, 58, 131, 42,
    86, 12, 336, 18, 342, 346, 48, 46, 333, 10, 310, 14, 10, 1, 3, 354, 108, 46, 52, 334,
], period=360)
lavas = pd.DataFrame({
    "alkali": [52, 52, 47, 45, 40, 37, 27, 27, 23, 22, 21, 25, 24, 22, 22, 20, 16, 17, 14, 13, 13,
               14, 24],
    "iron": [42, 44, 48, 49, 50, 54, 58, 54, 59, 59, 60, 53, 54, 55, 56, 58, 62, 57, 54, 55, 52,
             47, 56],
})
# fmt: on
lavas["magnesium"] = 100 - lavas.sum(axis=1)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
dk.plot.region(dk.region(bearings, coverage=0.8), ax=left)
left.set_xlabel("bearing of each pigeon, with home at 0°")
dk.plot.region(dk.region(dk.Compositions(lavas), coverage=0.8), ax=right)
right.set_xlabel("oxides in each lava")
figure.savefig("pigeons.png", dpi=90)
