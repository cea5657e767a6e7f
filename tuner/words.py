"""Wording that warnings, messages and the report share."""

from collections.abc import Sequence

PART_NAMES = {"oob": "out-of-bag", "validation": "validation", "test": "test"}
MODEL_NAMES = {
    "forest": "This forest",
    "default_forest": "Untuned forest",
    "linear": "Linear model",
    "constant": "Constant",
}
METRIC_NAMES = {
    "brier": "Brier score",
    "error_rate": "error rate",
    "log_loss": "log loss",
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "r_squared": "R squared",
}


def model_name(model: str) -> str:
    """A model's key in a run's files, in words."""
    return MODEL_NAMES.get(model) or capital(model.replace("_", " "))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Sequence[object], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = [*map(str, items if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def figure(value: float | None) -> str:
    """A score for the terminal: four digits, and a price in full."""
    return "undefined" if value is None else f"{value:,.0f}" if 999.95 <= abs(value) < 1e12 else f"{value:.4g}"
