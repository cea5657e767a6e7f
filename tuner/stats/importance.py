"""Which of the importance measures ranks the predictors."""

from collections.abc import Mapping

import numpy as np

IMPORTANCE_MEASURES = ("corrected", "permutation", "impurity", "mean_gain")  # the fairest first


def leading_measure(importance: Mapping[str, np.ndarray]) -> np.ndarray:
    """The values that predictors are ranked by."""
    measures = [importance[name] for name in IMPORTANCE_MEASURES if name in importance]
    return np.nan_to_num(next((values for values in measures if not np.isnan(values).all()), measures[0]))
