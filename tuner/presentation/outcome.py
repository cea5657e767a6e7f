"""The verdict on a paired difference between two models."""

from typing import Literal

from tuner.words import is_defined

type Outcome = Literal["better", "worse", "level", "unknown"]

# Each completes "The first model is ... the second".
RELATIONS: frozendict[Outcome, str] = frozendict(
    {"better": "clearly better than", "level": "not clearly different from", "worse": "clearly worse than"}
)


def outcome_of(low: float | None, high: float | None) -> Outcome:
    """How the first model fares, given the interval of its loss minus the second's. Only excluding zero is clear."""
    if not (is_defined(low) and is_defined(high)):
        return "unknown"
    return "better" if high < 0 else "worse" if low > 0 else "level"
