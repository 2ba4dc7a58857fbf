"""Road casualties in Great Britain (Harvey and Durbin, 1986), and growth in the US (FRED)."""

from pathlib import Path

import pandas as pd
from statsmodels.datasets import macrodata

import depthkit as dk

roads = pd.read_csv(Path(__file__).with_name("seatbelts.csv"), index_col="date", parse_dates=True)
roads["month"] = roads.index.month_name()
dk.plot.changes(roads, dk.change_points(roads, given="month"))[0].figure.savefig(
    "roads.png", dpi=90
)

monitor = dk.Monitor(roads["1974":"1981"], given="month", run_length=36)
dk.plot.monitor(monitor.update(roads["1982":"1983-06"]))[0].figure.savefig("monitor.png", dpi=90)

levels = macrodata.load_pandas().data[["realgdp", "realcons", "realinv", "cpi"]]
growth = levels.set_axis(pd.period_range("1959Q1", "2009Q3", freq="Q")).pct_change()[1:]
ax = dk.plot.control_chart(growth["2000":], growth[:"1999"], alpha=0.025)
ax.figure.savefig("chart.png", dpi=90)
