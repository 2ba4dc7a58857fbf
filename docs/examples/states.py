"""US states by crime, poverty and schooling in 2009 (Statistical Abstract of the United States)."""

import matplotlib.pyplot as plt
from statsmodels.datasets import statecrime

import depthkit as dk

X = statecrime.load_pandas().data[["violent", "murder", "poverty", "hs_grad", "single"]]
print("Most typical:", "; ".join(dk.depth(X, statistic="spatial").nlargest(3).index))
detector = dk.learn.DepthOutlierDetector().fit(X)
print("Outliers:", "; ".join(X.index[detector.predict(X) == -1]))
test = dk.k_sample_test(X.drop(columns="poverty"), by=X.poverty > 15)
print(f"Poorer states differ from the others, with p = {test.pvalue:g}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
figure.get_layout_engine().set(wspace=0.06)
dk.plot.scatter(X, "spatial", columns=("poverty", "violent"), name=4, ax=left)
left.set_title("Depth in all five columns")
dk.plot.null(test, ax=right).set_title("Do the poorer states differ?")
figure.savefig("states.png", dpi=100)
print("Saved states.png")
