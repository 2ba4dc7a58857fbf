"""A reference region for benign tumours: the data of Wolberg, Street and Mangasarian."""

from sklearn.datasets import load_breast_cancer

import depthkit as dk

X, is_benign = load_breast_cancer(return_X_y=True, as_frame=True)
benign = X.loc[is_benign == 1, ["worst area", "worst concave points"]]
ax = dk.plot.region(dk.region(benign, coverage=0.95))
ax.figure.savefig("benign.png", dpi=90)
