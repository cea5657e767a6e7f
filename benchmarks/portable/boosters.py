"""The boosting peers as their users run them. Each takes gaps as they are, and is told which columns are categories."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.portable.forests import Data, predictions
from benchmarks.portable.loss import held_out_loss

TRIALS, MOST_ROUNDS, PATIENCE = 50, 1000, 30


def _timed(fit: Callable[..., Any]) -> Callable[..., tuple[np.ndarray, float]]:
    """Give the held-out predictions, and the seconds of the fit."""

    @wraps(fit)
    def timed(data: Data, categorical: list[int], seed: int, threads: int) -> tuple[np.ndarray, float]:
        frame, held = (_frame(values, categorical) for values in (data.values, data.held_values))
        model, seconds = fit(frame, data, categorical, seed, threads)
        return predictions(model, held), seconds

    return timed


@_timed
def default_catboost(frame: pd.DataFrame, data: Data, categorical: list[int], seed: int, threads: int) -> Any:
    import catboost

    kind = catboost.CatBoostClassifier if data.n_classes else catboost.CatBoostRegressor
    model = kind(random_seed=seed, thread_count=threads, verbose=0, allow_writing_files=False)
    started = time.perf_counter()
    return model.fit(frame, data.target, cat_features=categorical), time.perf_counter() - started


@_timed
def default_lightgbm(frame: pd.DataFrame, data: Data, categorical: list[int], seed: int, threads: int) -> Any:
    model, started = _lightgbm(data, seed, threads), time.perf_counter()
    return model.fit(frame, data.target, categorical_feature=categorical), time.perf_counter() - started


@_timed
def tuned_lightgbm(frame: pd.DataFrame, data: Data, categorical: list[int], seed: int, threads: int) -> Any:
    """Each trial stops early on a fifth of the rows, and is judged there. The best is fitted again on them all."""
    import lightgbm
    import optuna
    from sklearn.model_selection import train_test_split

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    strata = data.target if data.n_classes else None
    x, x_judged, y, y_judged = train_test_split(frame, data.target, test_size=0.2, random_state=seed, stratify=strata)

    def loss(trial: optuna.Trial) -> float:
        trial.suggest_float("learning_rate", 0.02, 0.3, log=True)
        trial.suggest_int("num_leaves", 4, 128, log=True)
        trial.suggest_int("min_child_samples", 2, min(100, len(y) // 5), log=True)
        trial.suggest_float("colsample_bytree", 0.2, 1.0)
        trial.suggest_float("subsample", 0.5, 1.0)
        trial.suggest_float("reg_lambda", 1e-3, 30, log=True)
        model = _lightgbm(data, seed, threads, n_estimators=MOST_ROUNDS, subsample_freq=1, **trial.params)
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False)]
        model.fit(x, y, eval_X=x_judged, eval_y=y_judged, categorical_feature=categorical, callbacks=stop)
        trial.set_user_attr("rounds", model.best_iteration_)
        return held_out_loss(predictions(model, x_judged), y_judged)

    started, study = time.perf_counter(), optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(loss, n_trials=TRIALS)
    best = {"n_estimators": study.best_trial.user_attrs["rounds"], "subsample_freq": 1, **study.best_params}
    model = _lightgbm(data, seed, threads, **best).fit(frame, data.target, categorical_feature=categorical)
    return model, time.perf_counter() - started


def _lightgbm(data: Data, seed: int, threads: int, **parameters: Any) -> Any:
    import lightgbm

    kind = lightgbm.LGBMClassifier if data.n_classes else lightgbm.LGBMRegressor
    return kind(random_state=seed, n_jobs=threads, verbose=-1, **parameters)


def _frame(values: np.ndarray, categorical: list[int]) -> pd.DataFrame:
    """A category is a whole number from 0, which stands for a gap."""
    frame = pd.DataFrame(values)
    frame[categorical] = (frame[categorical] + 1).fillna(0).astype(int)
    return frame
