"""A depth that sees two modes: the petals of Anderson's and Fisher's irises."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris

import depthkit as dk

X = load_iris(as_frame=True).data[["petal length (cm)", "petal width (cm)"]]
result = dk.tune(X, "neighbors")
model = dk.Depth(X, "neighbors", **result.options)
region = dk.Region(model, model(X).median())
print(f"{result.options}: the deepest half lies in {len(region.parts)} parts")

figure = plt.figure(figsize=(11, 4.5), layout="constrained")
dk.plot.tuning(result, ax=figure.add_subplot(121))
dk.plot.surface(model, ax=figure.add_subplot(122, projection="3d"))
figure.savefig("irises.png", dpi=90)
