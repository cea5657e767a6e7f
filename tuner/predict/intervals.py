"""The columns `low` and `high`, and what is refused when they are asked for."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np

from forest import Model
from tuner.errors import UserError, quoted


def check_interval(model: Model, level: float) -> None:
    recipe = model.metadata["table"]
    if model.classes:
        raise UserError(
            f"An interval is for a number, but {quoted(recipe['target'])} has classes. "
            "Leave it out: the p_ columns say how sure each prediction is."
        )
    if not (isinstance(level, Real) and 0 < level < 1):
        share = level / 100 if isinstance(level, Real) and 1 < level < 100 else 0.9
        raise UserError(
            f"The interval's level must lie between 0 and 1, such as {share:g} for {100 * share:g}%, "
            f"not {f'{level:g}' if isinstance(level, float) else repr(level)}."
        )
    if recipe["format"] == 1:
        raise UserError("This model was saved by an earlier release, without intervals. Tune again to get them.")
    if model.intervals is None:
        raise UserError("This model has no intervals, as too few rows or groups were predicted. Tune on more.")
    if not model.intervals.supports(level):
        highest = model.intervals.highest_level
        scale = 10 ** (2 - math.ceil(math.log10(1 - highest)))
        raise UserError(
            f"A level of {level} is too high for the number of rows or groups that this model's errors were "
            f"measured on. Ask for at most {math.floor(highest * scale) / scale}, or tune on more."
        )


def interval_columns(bounds: np.ndarray, inverse: Callable[[np.ndarray], np.ndarray] | None) -> dict[str, np.ndarray]:
    """In the target's own units."""
    if inverse:  # a step outwards, or the rounding in exp(log(cap)) could leave out every row at the cap
        bounds = inverse(bounds + np.abs(bounds) * [-(2.0**-51), 2.0**-51])
    return {"low": bounds[:, 0], "high": bounds[:, 1]}
