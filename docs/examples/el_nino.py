"""El Niño years as curves: monthly sea temperatures off Peru, 1950 to 2010, from NOAA."""

from statsmodels.datasets import elnino

import depthkit as dk

X = elnino.load_pandas().data.astype({"YEAR": int}).set_index("YEAR")
print("Least typical years:", *dk.depth(X, statistic="energy").nsmallest(3).index)

ax = dk.plot.curves(X, "energy", name=3)
ax.set(xlabel="month", ylabel="°C")
ax.figure.savefig("el_nino.png", dpi=90)
