"""scikit-learn estimators for classification and outlier detection, on any statistic."""

from ._classifiers import DDClassifier, MaxDepthClassifier
from ._cross_validation import choose_options, leave_n_out_error
from ._outliers import DepthOutlierDetector
from ._transformer import DepthTransformer

__all__ = [
    "DDClassifier",
    "DepthOutlierDetector",
    "DepthTransformer",
    "MaxDepthClassifier",
    "choose_options",
    "leave_n_out_error",
]
