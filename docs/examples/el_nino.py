"""El Niño years as curves: monthly sea temperatures off Peru, 1950 to 2010, from NOAA."""

import matplotlib.pyplot as plt
from statsmodels.datasets import elnino

import depthkit as dk

years = dk.Curves(elnino.load_pandas().data.astype({"YEAR": int}).set_index("YEAR"))
print("Least typical years:", *dk.depth(years).nsmallest(3).index)

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
figure.get_layout_engine().set(wspace=0.06)
dk.plot.curves(years, name=3, ax=left).set(xlabel="month", ylabel="°C")
dk.plot.boxplot(years, ax=middle).set(xlabel="month", ylabel="°C")
dk.plot.magnitude_shape(years, ax=right)
figure.savefig("el_nino.png", dpi=80)
