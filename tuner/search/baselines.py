"""What the tuned forest has to beat. Each gives a prediction for every row, a training row's made without it."""

from collections.abc import Callable

import numpy as np

from forest import Settings
from tuner.search.iterations import Curve
from tuner.search.sizes import UNTUNED_TREES
from tuner.search.study import Study
from tuner.stats import constant_baseline, linear_baseline


def simple_baselines(study: Study) -> dict[str, np.ndarray]:
    """The linear model and the constant."""
    dataset, train, config = study.dataset, study.split.train, study.config

    def remember(name: str, fit: Callable[[], np.ndarray]) -> np.ndarray:
        name = f"linear {config.baseline.penalty} {config.seed} {config.split.stratify} {name}"
        return study.workers.remember(name, dataset, lambda: {"coefficients": fit()})["coefficients"]

    with study.progress.stage("Fitting the linear model"):
        linear = linear_baseline(
            dataset.values, dataset.level_counts, study.whole, train,
            config.baseline.penalty, config.seed, study.workers.threads, remember=remember,
        )  # fmt: skip
    if linear.note:
        study.notes.append(linear.note)
    return {"linear": linear.predictions, "constant": constant_baseline(study.whole, train)}


def untuned_forest(study: Study, settings: Settings, curve: Curve) -> tuple[np.ndarray, int]:
    """Its predictions and its size. By default the iterations curve has grown its first trees already."""
    asked = study.config.baseline.iterations
    wanted = UNTUNED_TREES if asked == "auto" else asked
    tally, size = None, 0
    if curve.settings == settings and curve.trees <= wanted and study.split.fold is None:
        tally, size = curve.tallies[0], curve.trees
    for block in study.clock.allowance("baselines").blocks(range(size, wanted), study.workers.threads):
        more = study.workers.sweep(
            study.dataset, settings, settings.grid, block, None, True, "Growing the untuned forest"
        )
        if tally is not None:
            more += tally
        tally, size = more, block.stop
    assert tally is not None
    study.record_trees("baseline.iterations", "the untuned forest", wanted, size)
    return tally.predictions(), size
