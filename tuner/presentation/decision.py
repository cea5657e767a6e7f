"""A run's decision rule and calibration in words, for the pages and the terminal."""

from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import plain, quote
from tuner.words import number, percent


def flagging(run: RunFolder) -> str:
    """Completes 'flag ...'."""
    return f"{quote(run.data['event'])} from a probability of {plain(run.decision['threshold'], 3)}"


def purpose(run: RunFolder) -> str:
    """Why the threshold is where it is, such as 'to find 60% of the events'."""
    if costs := run.decision["costs"]:
        return f"as a false alarm costs {plain(costs['false_positive'])} and a miss {plain(costs['false_negative'])}"
    share = f"{plain(100 * run.decision['asked'])}%"
    return {
        "recall": f"to find {share} of the events",
        "precision": f"so that {share} of the flags are right",
        "flagged": f"to flag {share} of the rows",
        "threshold": "as the config asks",
    }[run.decision["rule"]]


def result(run: RunFolder) -> str:
    """What the rule came to on the headline's rows."""
    flagged, recall, precision = (percent(run.decision[key]["value"]) for key in ("flagged", "recall", "precision"))
    cost = f", cost per row {number(run.decision['cost']['value'])}" if "cost" in run.decision else ""
    return f"{flagged} of rows flagged, recall {recall}, precision {precision}{cost}"


def calibrated(run: RunFolder) -> str:
    """A sentence, or nothing."""
    if "calibration" not in run.summary:
        return ""
    slope = plain(run.summary["calibration"]["slope"], 3)
    return f"The probabilities were calibrated on {run.choosing_rows}, with a slope of {slope} on the log odds."
