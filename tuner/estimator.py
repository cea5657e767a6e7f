"""A run's saved model as a scikit-learn estimator, for pipelines, cross-validation and inspection tools."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from forest import Model, as_pandas
from tuner.config import make_config
from tuner.frozen import frozen_config
from tuner.pipeline import fit_alone
from tuner.predict import predict_frame
from tuner.predict.entry import class_labels

# Nothing is scored or chosen, so no row is held out and the forests that only the report shows are a single tree.
_FIT_ALONE: frozendict[str, dict[str, Any]] = frozendict(
    split={"validation": 0, "test": 0, "folds": None, "outer": 0},
    forest={"iterations": 1},
    tuning={"choose_on": "oob"},
    baseline={"iterations": 1},
)


class _TunedEstimator(BaseEstimator):
    def __init__(self, config: dict[str, Any], columns: list[str], n_jobs: int | None = None) -> None:
        self.config = config
        self.columns = columns
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the run's model on other rows, keeping every choice.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            The predictors, as in the run's table. The run's weight and group columns are used if they are there.
        y : array-like of shape (rows,)
            The target, in its own units.
        sample_weight : array-like of shape (rows,), optional
            In place of the run's weight column.

        Returns
        -------
        self
        """
        data, frame = dict(self.config["data"]), self._frame(X)
        frame = frame.assign(**{data["target"]: np.asarray(y)})
        if sample_weight is not None:
            data["weight"] = data["weight"] or "sample_weight"
            frame = frame.assign(**{data["weight"]: np.asarray(sample_weight)})
        roles = ("id", "weight", "group", "time")  # the last may be a list of columns
        data |= {role: None for role in roles if not set(np.atleast_1d(data[role])) <= set(frame)}
        data["exclude"] = [name for name in data["exclude"] if name in frame]
        split = self.config["split"] | ({} if data["group"] and data["time"] else {"by": "auto"})
        return self._holding(fit_alone(make_config(self.config | {"data": data, "split": split}), frame, self.n_jobs))

    def _holding(self, model: Model) -> Self:
        self.model_ = model
        self.feature_names_in_, self.n_features_in_ = np.array(self.columns, object), len(self.columns)
        return self

    def _scores(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return predict_frame(self.model_, self._frame(X), jobs=self.n_jobs)

    def _frame(self, X: Any) -> pd.DataFrame:
        frame = as_pandas(X)
        return pd.DataFrame(X, columns=self.columns).infer_objects() if frame is None else frame


_PARAMETERS = """

    Parameters
    ----------
    config : dict
        A config with every choice fixed. `Run.estimator` makes it.
    columns : list of str
        The predictors, in the order in which an array has them. A DataFrame's are found by name.
    n_jobs : int, optional
        Threads; by default every core.

    Attributes
    ----------
    model_ : forest.Model
        The fitted model.
    """


class TunedRegressor(RegressorMixin, _TunedEstimator):
    __doc__ = "A tuned model of a number." + _PARAMETERS

    def predict(self, X: Any) -> np.ndarray:
        """Each row's prediction, in the target's own units."""
        scores = self._scores(X)
        return scores.get("prediction_median", scores["prediction"]).to_numpy()


class TunedClassifier(ClassifierMixin, _TunedEstimator):
    __doc__ = "A tuned model of classes." + _PARAMETERS

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted."""
        return np.sort(self._labels)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class, by the run's decision rule."""
        return self._scores(X)["prediction"].to_numpy(self._labels.dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, of shape (rows, classes), in the order of `classes_`."""
        return self._scores(X)[[f"p_{self.model_.classes[index]}" for index in np.argsort(self._labels)]].to_numpy()

    @property
    def _labels(self) -> np.ndarray:
        return np.asarray(class_labels(self.model_.classes))


def estimator_of(folder: Path, model: Model) -> TunedRegressor | TunedClassifier:
    unfiltered: dict[str, Any] = {"path": None, "example": None, "where": {}, "names": []}
    config = frozen_config(
        folder,
        model.metadata["table"],
        {**_FIT_ALONE, "data": unfiltered, "report": {"predictors": "auto", "subgroups": []}},
    )
    kind = TunedClassifier if model.classes else TunedRegressor
    return kind(config.model_dump(mode="json"), list(model.metadata["table"]["predictors"]))._holding(model)
