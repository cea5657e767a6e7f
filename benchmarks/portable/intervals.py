"""The peers' prediction intervals. Each gives the low and high ends for the held-out rows, as two columns."""

import numpy as np

from benchmarks.portable.forests import Data


def quantile_forest(data: Data, level: float, seed: int, **settings: object) -> np.ndarray:
    from quantile_forest import RandomForestQuantileRegressor

    model = RandomForestQuantileRegressor(random_state=seed, **settings)
    return model.fit(data.values, data.target).predict(data.held_values, quantiles=[(1 - level) / 2, (1 + level) / 2])


def mapie_quantile(data: Data, level: float, seed: int) -> np.ndarray:
    """Conformalised quantile regression, which keeps a quarter of the rows to conformalise on."""
    from mapie.regression import ConformalizedQuantileRegressor
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = ConformalizedQuantileRegressor(HistGradientBoostingRegressor(loss="quantile", random_state=seed), level)
    cut = len(data.target) * 3 // 4
    model.fit(data.values[:cut], data.target[:cut]).conformalize(data.values[cut:], data.target[cut:])
    return model.predict_interval(data.held_values)[1][:, :, 0]


def mapie_cross(data: Data, level: float, seed: int) -> np.ndarray:
    """CV+ on five folds."""
    from mapie.regression import CrossConformalRegressor
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = CrossConformalRegressor(HistGradientBoostingRegressor(random_state=seed), level, random_state=seed)
    return model.fit_conformalize(data.values, data.target).predict_interval(data.held_values)[1][:, :, 0]
