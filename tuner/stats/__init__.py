"""Statistics as pure functions of arrays: metrics, intervals, baselines and warnings."""

from tuner.stats.baselines import LinearBaseline, constant_baseline, linear_baseline
from tuner.stats.endless import endless_estimate, endless_losses, tree_noise
from tuner.stats.intervals import (
    Estimate,
    difference,
    estimate,
    estimate_from_error,
    mean_estimate,
    share_estimate,
    ties_with,
)
from tuner.stats.metrics import (
    as_loss,
    defined,
    higher_is_better,
    loss_terms,
    metrics_for,
    row_losses,
    score,
    scores,
    squared_metric,
)
from tuner.stats.sample import Sample
from tuner.stats.warnings import (
    RunWarning,
    edge_warnings,
    few_rows_warnings,
    gap_warnings,
    leak_warnings,
    plateau_warnings,
    rare_class_warnings,
    repeat_warnings,
)

__all__ = [
    "Estimate",
    "LinearBaseline",
    "RunWarning",
    "Sample",
    "as_loss",
    "constant_baseline",
    "defined",
    "difference",
    "edge_warnings",
    "endless_estimate",
    "endless_losses",
    "estimate",
    "estimate_from_error",
    "few_rows_warnings",
    "gap_warnings",
    "higher_is_better",
    "leak_warnings",
    "linear_baseline",
    "loss_terms",
    "mean_estimate",
    "metrics_for",
    "plateau_warnings",
    "rare_class_warnings",
    "repeat_warnings",
    "row_losses",
    "score",
    "scores",
    "share_estimate",
    "squared_metric",
    "ties_with",
    "tree_noise",
]
