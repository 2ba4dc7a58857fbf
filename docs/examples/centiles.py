"""A reference chart by age, on the diabetes data of Efron, Hastie, Johnstone and Tibshirani."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

import depthkit as dk

patients = load_diabetes(as_frame=True, scaled=False).data
patients = patients.rename(columns={"bp": "pressure", "s3": "HDL", "s6": "glucose"})

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
dk.plot.region(dk.region(patients, columns="pressure", given="age", coverage=0.9), ax=left)
joint = dk.region(patients, columns=["HDL", "glucose"], given=["age", "bmi"], coverage=0.9)
for case in ({"age": 30, "bmi": 21}, {"age": 65, "bmi": 33}):
    dk.plot.region(joint.at(case), patients[:0], ax=right)
figure.savefig("centiles.png", dpi=90)
