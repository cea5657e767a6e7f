"""A random forest with exact splits, in numba.

Names load on first use, since numba, pandas and scikit-learn are each slow to import and few programs need all three.
"""

lazy from forest.boosting.bins import BinnedTable
lazy from forest.boosting.booster import Booster, booster_bytes
lazy from forest.boosting.settings import BoostingSettings
lazy from forest.calendar import calendar_part
lazy from forest.calibration import Calibration
lazy from forest.contributions import Explainer
lazy from forest.dataset import Dataset
lazy from forest.errors import JitDisabledError
lazy from forest.estimators import (
    BoostingClassifier,
    BoostingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
lazy from forest.frames import as_pandas
lazy from forest.growth import fit, grow, sweep, tally_bytes
lazy from forest.importance import (
    MEASURES,
    Importance,
    Terms,
    deal_buckets,
    importance_bytes,
    importance_terms,
    importances,
)
lazy from forest.intervals import PredictionIntervals
lazy from forest.kernels.nodes import MAX_TREES
lazy from forest.members import BoostedMember, ForestMember, LinearMember, Member, inverse_link
lazy from forest.model import Model
lazy from forest.prediction import apply, choose_class, predict, staged_predictions
lazy from forest.sampling import in_bag
lazy from forest.schema import Column, Schema
lazy from forest.settings import Grid, Settings, StopRule
lazy from forest.shuffling import Shuffler, out_of_bag_shuffler, out_of_fold_shuffler
lazy from forest.tally import Tally
lazy from forest.threads import StopFlag, Stopped, in_order
lazy from forest.trees import Trees
lazy from forest.workspace import workspace_bytes

__all__ = [
    "MAX_TREES",
    "MEASURES",
    "BinnedTable",
    "BoostedMember",
    "Booster",
    "BoostingClassifier",
    "BoostingRegressor",
    "BoostingSettings",
    "Calibration",
    "Column",
    "Dataset",
    "Explainer",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "ForestMember",
    "Grid",
    "Importance",
    "JitDisabledError",
    "LinearMember",
    "Member",
    "Model",
    "PredictionIntervals",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Schema",
    "Settings",
    "Shuffler",
    "StopFlag",
    "StopRule",
    "Stopped",
    "Tally",
    "Terms",
    "Trees",
    "apply",
    "as_pandas",
    "booster_bytes",
    "calendar_part",
    "choose_class",
    "deal_buckets",
    "fit",
    "grow",
    "importance_bytes",
    "importance_terms",
    "importances",
    "in_bag",
    "in_order",
    "inverse_link",
    "out_of_bag_shuffler",
    "out_of_fold_shuffler",
    "predict",
    "staged_predictions",
    "sweep",
    "tally_bytes",
    "workspace_bytes",
]
