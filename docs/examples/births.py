"""The README's example: births per woman from 1960 to 2011, from the World Bank."""

import matplotlib.pyplot as plt
from statsmodels.datasets import fertility

import depthkit as dk


def mean_shift(pattern, reference):
    return abs(pattern.mean(0) - reference.mean(0)).sum()


births = fertility.load_pandas().data.set_index("Country Name").loc[:, "1960":"2011"]
report = dk.learn.DepthOutlierDetector().fit(births).report(births)
print(report.head(3).round(1))
X = births[["1970", "2010"]].dropna()
print("Least typical country:", dk.depth(X, statistic=mean_shift, eta="pvalue").idxmin())

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
country = report["row"][0]
suspect = report[report["row"] == country]
years = suspect["column"].astype(int)
left.plot(births.columns.astype(int), births.loc[country], ".-", color="#0072B2")
left.plot(years, suspect["value"], "o", color="#D55E00", label="suspect")
left.vlines(years, suspect["low"], suspect["high"], color="black", label="expected range")
left.set(title=country, xlabel="year", ylabel="births per woman")
left.legend()
dk.plot.scatter(X, mean_shift, eta="pvalue", name=1, ax=right)
right.set(title="A depth of your own", xlabel="births per woman in 1970", ylabel="in 2010")
figure.savefig("births.png", dpi=100)
print("Saved births.png")
