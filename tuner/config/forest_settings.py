"""The forest's settings, one record each. All but iterations set the field of `forest.Settings` of that name."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from tuner.config.setting import ChoiceValues, NumberValues, Setting
from tuner.config.values import Text, number
from tuner.limits import MAX_TREES

_Weight: Any = number(gt=0)
_ClassWeight: Any = Annotated[
    Literal["balanced"] | dict[Text, _Weight] | None,
    BeforeValidator(lambda value: None if value in ("null", "none") else value),
]
_CRITERIA = frozendict(
    gini="classification", entropy="classification", squared_error="regression", poisson="regression"
)

FOREST_SETTINGS = (
    Setting(
        "iterations",
        "auto",
        NumberValues(1, MAX_TREES),
        "Trees. One value sizes every forest, unless `keep_iterations` or `final.iterations` is a number.",
        words=("auto",),
        in_one_pass=True,
        other_names=("ntree", "num.trees", "num_trees", "n_estimators", "trees"),
    ),
    Setting(
        "numvars",
        "auto",
        NumberValues(1),
        "Columns tried at each split. sweep tries every number from 1 to all.",
        words=("auto", "sweep", "all", "sqrt", "third"),
        in_one_pass=True,
        other_names=("mtry", "max_features"),
    ),
    Setting(
        "lsize",
        "auto",
        NumberValues(1),
        "A node splits only if it holds at least 2 x lsize draws.",
        words=("auto",),
        in_one_pass=True,
        other_names=("nodesize", "min.node.size", "min_samples_split"),
    ),
    Setting(
        "depth",
        0,
        NumberValues(0, zero_is_no_limit=True, useful=(1, float("inf"))),
        "The deepest level; 0: no limit.",
        in_one_pass=True,
        other_names=("max.depth", "max_depth"),
    ),
    Setting(
        "variance",
        0.0,
        NumberValues(0, 1, is_whole=False),
        "Regression: a node with less than this share of the root's variance does not split.",
        in_one_pass=True,
        needs_task=lambda share: "regression" if share else None,
    ),
    Setting(
        "min_leaf", 1, NumberValues(1), "The fewest draws in a leaf.", other_names=("min.bucket", "min_samples_leaf")
    ),
    Setting(
        "max_leaves",
        0,
        NumberValues(0, zero_is_no_limit=True, useful=(2, float("inf"))),
        "The most leaves in a tree, grown by best gain first; 0: no limit.",
        other_names=("maxnodes", "max_leaf_nodes"),
    ),
    Setting(
        "criterion",
        "auto",
        ChoiceValues.of(*_CRITERIA),
        "How splits are judged. auto: gini for classes, else squared_error. poisson is for counts.",
        words=("auto",),
        needs_task=_CRITERIA.get,
    ),
    Setting(
        "splitter",
        "best",
        ChoiceValues.of("best", "random"),
        "Each tried column's cut. random: one drawn at random, as in extra-trees.",
        other_names=("splitrule",),
    ),
    Setting(
        "sample_fraction",
        "auto",
        NumberValues(0, 10, is_whole=False, above_least=True, useful=(0, 1)),
        "Draws per tree, as a share of the training rows. auto: 1 with replacement, else 0.632.",
        words=("auto",),
        other_names=("max_samples",),
    ),
    Setting(
        "replace", True, ChoiceValues(bool, "true, false"), "Draw rows with replacement.", other_names=("bootstrap",)
    ),
    Setting(
        "class_weight",
        None,
        ChoiceValues(_ClassWeight, "null, balanced, a map from class to a positive weight"),
        "Shapes the splits and the predicted classes, but not the probabilities.",
        needs_task=lambda weights: "classification" if weights else None,
    ),
    Setting(
        "combine",
        "average",
        ChoiceValues.of("average", "vote"),
        "Average the trees' class shares, or count their votes.",
        needs_task=lambda combine: "classification" if combine == "vote" else None,
    ),
)
