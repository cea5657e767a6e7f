"""The threshold that the config's `decision` asks for. A row is flagged if its event is at least that probable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq

from forest import Calibration
from tuner.config import Config
from tuner.stats import Sample, where_known
from tuner.words import percent

FEWEST_FLAGGED = 10  # the precision of fewer rows is mostly luck
_ROUNDING = 1e-9  # of a sum of shares


@dataclass(frozen=True)
class Decision:
    threshold: float
    is_chosen: bool = True  # whether rows had a say in it, so that other rows would give another
    # Why the rule cannot be met, to follow its key in a message. The threshold then comes as close as it can.
    shortfall: str = ""


class _Cuts(NamedTuple):
    """Falling thresholds, each midway between two probabilities, and what is at or above them."""

    thresholds: np.ndarray
    rows: np.ndarray
    flagged: np.ndarray  # shares of all the weight
    hits: np.ndarray


def choose_decision(
    sample: Sample, probabilities: np.ndarray, config: Config, unapplied: Callable[[], Calibration | None]
) -> Decision | None:
    """`unapplied` gives a calibration that the probabilities need but that the config keeps from them."""
    asked, event = config.decision, sample.task.event
    if asked.rule is None or event is None:
        return None
    if config.final.threshold != "auto":
        return Decision(config.final.threshold)
    if (given := asked.known_threshold) is not None:
        if asked.costs and (calibration := unapplied()):
            return Decision(_before(calibration, given, event))
        return Decision(given, is_chosen=False)

    sample, (probabilities,) = where_known(sample, probabilities)
    cuts = _cuts(sample, probabilities[:, event])
    if not cuts.hits.any():
        return Decision(0.5, shortfall="cannot be met, as the model finds no event in the rows that choose.")
    wanted: float = getattr(asked, asked.rule)
    if asked.rule == "precision":
        return _for_precision(cuts, wanted, events=sample.class_shares()[event])
    if asked.rule == "recall":
        place = np.searchsorted(cuts.hits, min(wanted * sample.class_shares()[event], cuts.hits[-1]) * (1 - _ROUNDING))
    else:
        place = np.argmin(np.abs(cuts.flagged - wanted))
    return Decision(float(cuts.thresholds[place]))


def _cuts(sample: Sample, probability: np.ndarray) -> _Cuts:
    """No threshold flags a row whose probability is 0."""
    own = (probability > 0) & (sample.row_shares > 0)
    negated, place = np.unique(-probability[own], return_inverse=True)
    shares, is_event = sample.row_shares[own], sample.target[own] == sample.task.event
    totals = (np.bincount(place, weights).cumsum() for weights in (None, shares, shares * is_event))
    return _Cuts(-(negated + np.append(negated, 0)[1:]) / 2, *totals)


def _for_precision(cuts: _Cuts, wanted: float, events: float) -> Decision:
    """The lowest threshold that reaches it, which finds the most events."""
    precision = np.where(cuts.rows >= min(FEWEST_FLAGGED, cuts.rows[-1]), cuts.hits / cuts.flagged, 0)
    best = float(precision.max())
    place = np.flatnonzero(precision >= min(wanted, best) - _ROUNDING)[-1]
    if best >= wanted - _ROUNDING:
        return Decision(float(cuts.thresholds[place]))
    shortfall = (
        f"of {wanted:g} cannot be reached. The highest precision is {np.floor(best * 1000) / 1000:g}, which flags "
        f"{percent(cuts.flagged[place])} of the rows and finds {percent(cuts.hits[place] / events)} of the events. "
        "Ask for no more than that, or use another rule."
    )
    return Decision(float(cuts.thresholds[place]), shortfall=shortfall)


def _before(calibration: Calibration, calibrated: float, event: int) -> float:
    """The event's probability that the calibration turns into this one, or the nearest that can be a threshold."""

    def excess(probability: float) -> float:
        pair = np.where(np.arange(2) == event, probability, 1 - probability)
        return float(calibration.apply(pair[np.newaxis])[0, event]) - calibrated

    least = calibration.offset * 1e-3
    return least if excess(least) >= 0 else 1.0 if excess(1.0) <= 0 else float(brentq(excess, least, 1.0))
