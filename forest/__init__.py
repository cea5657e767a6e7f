"""A random forest with exact splits, in numba.

Names load on first use, since numba, pandas and scikit-learn are each slow to import and few programs need all three.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forest.dataset import Dataset as Dataset
    from forest.estimators import RandomForestClassifier as RandomForestClassifier
    from forest.estimators import RandomForestRegressor as RandomForestRegressor
    from forest.growth import fit as fit
    from forest.growth import grow as grow
    from forest.growth import sweep as sweep
    from forest.growth import tally_bytes as tally_bytes
    from forest.importance import MEASURES as MEASURES
    from forest.importance import Importance as Importance
    from forest.importance import importance_bytes as importance_bytes
    from forest.importance import importances as importances
    from forest.kernels.nodes import MAX_TREES as MAX_TREES
    from forest.model import Model as Model
    from forest.prediction import apply as apply
    from forest.prediction import choose_class as choose_class
    from forest.prediction import predict as predict
    from forest.prediction import staged_predictions as staged_predictions
    from forest.sampling import in_bag as in_bag
    from forest.schema import Column as Column
    from forest.schema import Schema as Schema
    from forest.settings import Grid as Grid
    from forest.settings import Settings as Settings
    from forest.settings import StopRule as StopRule
    from forest.tally import Tally as Tally
    from forest.threads import StopFlag as StopFlag
    from forest.threads import Stopped as Stopped
    from forest.threads import in_order as in_order
    from forest.trees import Trees as Trees
    from forest.workspace import workspace_bytes as workspace_bytes

_EXPORTS = {
    "dataset": ["Dataset"],
    "estimators": ["RandomForestClassifier", "RandomForestRegressor"],
    "growth": ["fit", "grow", "sweep", "tally_bytes"],
    "importance": ["MEASURES", "Importance", "importance_bytes", "importances"],
    "kernels.nodes": ["MAX_TREES"],
    "model": ["Model"],
    "prediction": ["apply", "choose_class", "predict", "staged_predictions"],
    "sampling": ["in_bag"],
    "schema": ["Column", "Schema"],
    "settings": ["Grid", "Settings", "StopRule"],
    "tally": ["Tally"],
    "threads": ["StopFlag", "Stopped", "in_order"],
    "trees": ["Trees"],
    "workspace": ["workspace_bytes"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'forest' has no attribute {name!r}")
    return getattr(import_module(f"forest.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
