"""Tuning as a user of oneDAL would script it, with one fit for each point."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.portable.forests import Data, check_onedal_ran, new_forest, predictions, warm_forest
from benchmarks.portable.loss import held_out_loss
from benchmarks.portable.timing import best_seconds


def time_sweep(data: Data, parameters: dict[str, Any], clock: Callable[[], float]) -> float:
    """Seconds for every numvars, with out-of-bag and held-out predictions."""

    def sweep() -> None:
        for numvars in range(1, data.values.shape[1] + 1):
            model = new_forest("oneDAL", data.n_classes, **parameters | {"max_features": numvars, "oob_score": True})
            predictions(model.fit(data.values, data.target), data.held_values)
        check_onedal_ran(model, data.values)

    warm_forest("oneDAL", data, parameters)
    return best_seconds(sweep, clock)


def optuna_search(
    data: Data, trials: int, trial_trees: int, final_trees: int, seed: int, threads: int
) -> tuple[np.ndarray, float, dict[str, Any]]:
    """The held-out predictions, the seconds and the chosen settings."""
    import optuna  # only the peers' environment has it

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    x, y = data.values, data.target

    def out_of_bag_loss(trial: optuna.Trial) -> float:
        trial.suggest_int("max_features", 1, x.shape[1])
        trial.suggest_int("min_samples_leaf", 1, min(100, len(y) // 10), log=True)
        trial.suggest_float("max_samples", 0.2, 1.0)
        fixed = {"n_estimators": trial_trees, "oob_score": True, "n_jobs": threads}
        forest = new_forest("oneDAL", data.n_classes, **fixed, **trial.params).fit(x, y)
        return held_out_loss(forest.oob_decision_function_ if data.n_classes else forest.oob_prediction_, y)

    forest = warm_forest("oneDAL", data, {"n_estimators": final_trees, "n_jobs": threads})
    started = time.perf_counter()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(out_of_bag_loss, n_trials=trials)
    forest.set_params(**study.best_params).fit(x, y)
    seconds = time.perf_counter() - started
    check_onedal_ran(forest, x)
    return predictions(forest, data.held_values), seconds, study.best_params


def reference_study(
    data: Data, iterations: range, sweep_trees: int, final_trees: int, threads: int
) -> tuple[float, float]:
    """The seconds for both sweeps, the final forest and a linear model; and the forest's validation error."""

    def error(trees: int, numvars: int) -> float:
        settings = {"n_estimators": trees, "max_features": numvars, "oob_score": True, "n_jobs": threads}
        forest = new_forest("oneDAL", data.n_classes, **settings).fit(data.values, data.target)
        check_onedal_ran(forest, data.values)
        gaps = forest.predict(data.held_values) - data.held_target
        return float(np.mean(gaps != 0) if data.n_classes else np.sqrt(np.mean(gaps**2)))

    warm_forest("oneDAL", data, {"n_jobs": threads})
    started = time.perf_counter()
    for trees in iterations:
        error(trees, 1)
    best = min(range(1, data.values.shape[1] + 1), key=lambda numvars: error(sweep_trees, numvars))
    final = error(final_trees, best)
    scaler = StandardScaler().fit(data.values)
    linear = LogisticRegression(alpha=0, max_iter=1000) if data.n_classes else LinearRegression()
    linear.fit(scaler.transform(data.values), data.target).predict(scaler.transform(data.held_values))
    return time.perf_counter() - started, final
