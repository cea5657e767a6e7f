"""The forest behind scikit-learn's names. Only this folder imports scikit-learn."""

from forest.estimators.classifier import RandomForestClassifier
from forest.estimators.regressor import RandomForestRegressor

__all__ = ["RandomForestClassifier", "RandomForestRegressor"]
