"""The forest and boosting behind scikit-learn's names. Only this folder imports scikit-learn."""

from forest.estimators.boosting import BoostingClassifier, BoostingRegressor
from forest.estimators.classifier import ExtraTreesClassifier, RandomForestClassifier
from forest.estimators.regressor import ExtraTreesRegressor, RandomForestRegressor

__all__ = [
    "BoostingClassifier",
    "BoostingRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
