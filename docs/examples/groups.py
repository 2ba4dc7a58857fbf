"""Two tests: the sepals of Anderson's and Fisher's irises, and Engel's household incomes."""

import matplotlib.pyplot as plt
from scipy import stats
from sklearn.datasets import load_iris
from statsmodels.datasets import engel

import depthkit as dk

irises = load_iris(as_frame=True).frame.query("target > 0")
groups = dk.k_sample_test(irises.filter(regex="sepal|target"), by="target")
fit = dk.goodness_of_fit(engel.load_pandas().data["income"], stats.lognorm, known={"loc": 0})
print(groups, fit, sep="\n")

figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
dk.plot.null(groups, ax=axes[0]).set_title("Do two irises' sepals differ?")
dk.plot.null(fit, ax=axes[1]).set_title("Are incomes lognormal?")
figure.savefig("groups.png", dpi=90)
