"""scikit-learn estimators for classes, outliers, covariance and regression."""

from ._classifiers import DDClassifier, MaxDepthClassifier
from ._covariance import DepthCovariance
from ._cross_validation import choose_options, leave_n_out_error
from ._outliers import DepthOutlierDetector
from ._regressor import DeepestRegressor
from ._transformer import DepthTransformer

__all__ = [
    "DDClassifier",
    "DeepestRegressor",
    "DepthCovariance",
    "DepthOutlierDetector",
    "DepthTransformer",
    "MaxDepthClassifier",
    "choose_options",
    "leave_n_out_error",
]
