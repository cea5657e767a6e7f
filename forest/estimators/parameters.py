"""scikit-learn's parameters, checked and turned into the forest's settings."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import cpu_count
from joblib.parallel import get_active_backend
from sklearn.utils import check_random_state

from forest.kernels.nodes import MAX_TREES
from forest.settings import Settings


def is_whole(value: Any, least: float, most: float = math.inf) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


def is_share(value: Any, most: float = 1.0) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= most


def is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


type ParameterRules = dict[str, tuple[Callable[[Any], bool], str]]  # for each parameter, a test and its wording

FOREST_RULES: ParameterRules = {
    "n_estimators": (lambda v: is_whole(v, 1, MAX_TREES), f"a whole number from 1 to {MAX_TREES}"),
    "max_depth": (lambda v: v is None or is_whole(v, 1), "None or a whole number from 1"),
    "min_samples_split": (lambda v: is_whole(v, 2) or is_share(v), "a whole number from 2, or a share"),
    "min_samples_leaf": (lambda v: is_whole(v, 1) or is_share(v), "a whole number from 1, or a share"),
    "min_weight_fraction_leaf": (lambda v: isinstance(v, Real) and 0 <= float(v) <= 0.5, "between 0 and 0.5"),
    "max_features": (
        lambda v: is_whole(v, 1) or is_share(v) or v in (None, "sqrt", "log2"),
        "None, 'sqrt', 'log2', a whole number from 1, or a share",
    ),
    "max_leaf_nodes": (lambda v: v is None or is_whole(v, 2), "None or a whole number from 2"),
    "min_impurity_decrease": (lambda v: isinstance(v, Real) and float(v) >= 0, "at least 0"),
    "max_samples": (lambda v: v is None or is_whole(v, 1) or is_share(v, 1e6), "None, a number of rows, or a share"),
    "bootstrap": (is_flag, "True or False"),
    "warm_start": (is_flag, "True or False"),
    "oob_score": (lambda v: is_flag(v) or callable(v), "True, False or a metric"),
    "n_jobs": (lambda v: v is None or (isinstance(v, Integral) and v != 0), "None or a whole number other than 0"),
    "verbose": (lambda v: is_flag(v) or is_whole(v, 0), "True, False or a whole number from 0"),
    "ccp_alpha": (lambda v: v == 0, "0, as cost-complexity pruning is not supported"),
}


def check_rules(estimator: Any, rules: ParameterRules) -> None:
    for name, (holds, wanted) in rules.items():
        if not holds(value := getattr(estimator, name)):
            raise ValueError(f"The {name!r} parameter of {type(estimator).__name__} must be {wanted}. Got {value!r}.")


def check_parameters(estimator: Any, criteria: Mapping[str, str]) -> None:
    criterion = (lambda v: isinstance(v, str) and v in criteria, f"one of {', '.join(map(repr, criteria))}")
    check_rules(estimator, FOREST_RULES | {"criterion": criterion})
    if not estimator.bootstrap and estimator.oob_score:
        raise ValueError("oob_score needs bootstrap=True: without it no row is out of bag.")
    if not estimator.bootstrap and estimator.max_samples is not None:
        raise ValueError("max_samples needs bootstrap=True: without it every tree takes every row.")


def seed_from(random_state: Any) -> int:
    """A whole number is the seed itself, as in the tuner; None and generators are drawn from."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def threads_from(n_jobs: int | None) -> int:
    """As joblib reads `n_jobs`, whose own count is of processes, and so falls to 1 where none can be started."""
    wanted = int(n_jobs or get_active_backend()[1] or 1)
    return wanted if wanted > 0 else max(cpu_count() + 1 + wanted, 1)


def settings_of(estimator: Any, criterion: str, rows: int, columns: int, class_weight: Any, seed: int) -> Settings:
    def count(value: float) -> int:
        return int(value) if isinstance(value, Integral) else math.ceil(value * rows)

    samples = 1.0 if estimator.max_samples is None else estimator.max_samples
    return Settings(
        numvars=_numvars(estimator.max_features, columns),
        depth=int(estimator.max_depth or 0),
        min_split=max(count(estimator.min_samples_split), 2),
        min_leaf=count(estimator.min_samples_leaf),
        min_weight_fraction_leaf=float(estimator.min_weight_fraction_leaf),
        max_leaves=int(estimator.max_leaf_nodes or 0),
        min_gain=float(estimator.min_impurity_decrease),
        criterion=criterion,
        sample_fraction=int(samples) / rows if isinstance(samples, Integral) else float(samples),
        replace=bool(estimator.bootstrap),
        class_weight=class_weight,
        seed=seed,
        splitter=estimator._SPLITTER,
        monotone=monotone_signs(estimator),
    )


def monotone_signs(estimator: Any) -> tuple[int, ...]:
    if (signs := estimator.monotonic_cst) is None:
        return ()
    if isinstance(signs, Mapping):
        names = list(getattr(estimator, "feature_names_in_", ()))
        if unknown := [name for name in signs if name not in names]:
            raise ValueError(f"monotonic_cst names {unknown[0]!r}, which is not among the feature names {names}.")
        signs = [signs.get(name, 0) for name in names] or [0] * estimator.n_features_in_
    if np.shape(signs) != (estimator.n_features_in_,) or not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst must hold 1, -1 or 0 for each of the {estimator.n_features_in_} features. Got {signs!r}."
        )
    return tuple(map(int, signs))


def _numvars(max_features: Any, columns: int) -> int:
    if isinstance(max_features, Integral):
        return min(int(max_features), columns)
    named = {None: columns, "sqrt": math.sqrt(columns), "log2": math.log2(columns)}
    return max(1, int(named[max_features] if max_features in named else max_features * columns))
