"""Tables of numbers with missing values."""

import numpy as np
import pandas as pd

import depthkit as dk
from depthkit._input.kind import IncompleteTable


def test_another_sample_is_completed_by_its_own_medians():
    first, missing = IncompleteTable([[1.0], [np.nan]]), np.array([[np.nan]])
    assert first.completed(missing) == 1
    assert first.like([[7.0], [np.nan]]).completed(missing) == 7


def test_the_median_is_named_after_its_row():
    frame = pd.DataFrame({"a": [1, 2, 3, np.nan], "b": [1, 2, 3, 2]}, index=[*"wxyz"])
    assert dk.median(frame).name == "x"
