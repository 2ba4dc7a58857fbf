"""Two classes compared: the Wisconsin breast cancer data of Wolberg, Street and Mangasarian."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer

import depthkit as dk

data = load_breast_cancer(as_frame=True)
X, y = data.data[["mean radius", "mean texture"]], data.target_names[data.target]
classifier = dk.learn.DDClassifier("spatial").fit(X[::2], y[::2])
print(f"Accuracy on the other half: {classifier.score(X[1::2], y[1::2]):.1%}")
print(dk.rank_test(X[y == "benign"], X[y == "malignant"]))

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")
dk.plot.dd_plot(X[1::2], y[1::2], classifier, ax=left)
for label, rows in X.groupby(y):
    dk.plot.scale_curve(rows, label=label, ax=right)
figure.savefig("tumours.png", dpi=90)
