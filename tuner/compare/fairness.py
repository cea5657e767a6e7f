"""What makes two runs' scores incomparable, or tilts a comparison."""

from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import names, quote


def obstacle(a: RunFolder, b: RunFolder) -> str | None:
    """Why no rows at all could put the two on one scale."""
    if a.summary["target"] != b.summary["target"]:
        return f"Run A predicts {quote(a.summary['target'])} and run B predicts {quote(b.summary['target'])}."
    if a.summary["task"] != b.summary["task"]:
        return f"Run A is a {a.summary['task']} and run B is a {b.summary['task']}, so they share no metric."
    if a.data["transform"] != b.data["transform"]:
        return f"Run A models {a.target} and run B models {b.target}, so their errors are on different scales."
    if odd := sorted(set(a.classes) ^ set(b.classes)):
        return f"They have different classes: only one of them knows {names(odd)}."
    return None


def _holds_groups_out(run: RunFolder) -> bool:
    return bool(run.data.get("group")) and not run.data["is_by_time"]


def cautions(a: RunFolder, b: RunFolder, on_new_data: bool) -> list[str]:
    found = []
    for label, run, other in (("A", a, b), ("B", b, a)):
        leaks = [each for each in run.summary["warnings"] if each["code"] == "leakage"]
        known_to_other = {predictor["name"] for predictor in other.summary["predictors"]}
        if only_here := [name for each in leaks for name in each["columns"] if name not in known_to_other]:
            found.append(f"Only {label} uses {names(only_here)}, which may give the target away. This favours {label}.")
        if on_new_data:
            continue
        if _holds_groups_out(other) and not _holds_groups_out(run):
            found.append(
                f"Run {label} did not keep rows of one {quote(other.data['group'])} together, so it was trained on "
                f"relatives of the compared rows. This favours {label}."
            )
        if other.data["is_by_time"] and not run.data["is_by_time"]:
            found.append(
                f"Run {label} did not hold out its latest rows by {quote(other.data['time'])}, so it was trained on "
                f"the period that it is scored on. This favours {label}."
            )
    return found
