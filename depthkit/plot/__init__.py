"""Matplotlib figures. Each takes ``ax=`` and returns it. They need the extra ``plot``."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("dk.plot needs Matplotlib. Run: pip install matplotlib")

from .._summaries.bag import Bag
from ._bagplot import bag, bagplot
from ._comparisons import dd_plot, scale_curve, tuning
from ._control_chart import control_chart
from ._curves import boxplot, curves, magnitude_shape
from ._differences import differences
from ._fields import contours, scatter, surface
from ._null import null
from ._outliers import outliers
from ._region import region
from ._series import changes, monitor
from ._study import study

__all__ = [
    "Bag",
    "bag",
    "bagplot",
    "boxplot",
    "changes",
    "contours",
    "control_chart",
    "curves",
    "dd_plot",
    "differences",
    "magnitude_shape",
    "monitor",
    "null",
    "outliers",
    "region",
    "scale_curve",
    "scatter",
    "study",
    "surface",
    "tuning",
]
