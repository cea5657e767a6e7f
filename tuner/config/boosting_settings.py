"""Boosting's settings, one record each. All but rounds and shape are fields of `forest.BoostingSettings`."""

from functools import partial

from tuner.config.setting import ChoiceValues, NumberValues, Setting
from tuner.limits import MAX_ROUNDS

_setting = partial(Setting, default="auto", words=("auto",))
_SHARE = NumberValues(0, 1, is_whole=False, above_least=True)

BOOSTING_SETTINGS = (
    _setting(
        "rounds",
        values=NumberValues(1, MAX_ROUNDS),
        meaning="Trees for each class or number. auto: where the error stops falling.",
        in_one_pass=True,
        other_names=("nrounds", "num_round", "num_boost_round", "max_iter"),
    ),
    _setting(
        "shape",
        values=ChoiceValues.of("symmetric", "random", "best_first"),
        meaning="How a tree grows: with one cut for each level, with random cuts, or best leaf first. auto races them.",
    ),
    _setting(
        "learning_rate",
        values=_SHARE,
        meaning="The share of each tree's step that is taken. auto: larger with more rows or classes.",
        other_names=("eta", "shrinkage"),
    ),
    _setting("leaves", values=NumberValues(2, 4096), meaning="The most leaves in a tree.", other_names=("num_leaves",)),
    _setting(
        "min_leaf", values=NumberValues(1), meaning="The fewest rows in a leaf.", other_names=("min_data_in_leaf",)
    ),
    _setting(
        "column_fraction",
        values=_SHARE,
        meaning="The share of the columns that each tree draws.",
        other_names=("colsample_bytree", "feature_fraction"),
    ),
    _setting(
        "sample_fraction",
        values=_SHARE,
        meaning="The share of the rows that each round draws.",
        other_names=("subsample", "bagging_fraction"),
    ),
    _setting(
        "l2",
        values=NumberValues(0, is_whole=False),
        meaning="The ridge penalty on a leaf's value.",
        other_names=("reg_lambda", "l2_regularization"),
    ),
)
