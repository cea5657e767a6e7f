"""A run's warnings, each with a title and what to do about it."""

from dataclasses import dataclass
from typing import Any

from tuner.presentation.folder import RunFolder
from tuner.presentation.wording import names
from tuner.words import capital

# By code, the gravest first: the title, then the remedy.
WORDING = frozendict(
    leakage=("Possible leak", "If a suspect is known only after the outcome, list it in data.exclude and tune again."),
    later_rows=("Later rows fare worse", "If the model is for later rows, set data.time and tune again."),
    repeated_keys=("Held-out rows share keys with training rows", "Name the key in data.group, and tune again."),
    repeated_rows=("Held-out rows repeat training rows", "Remove the copies or set data.group, and tune again."),
    dropped_class=("A class may have been dropped", "Check the target's missing values."),
    oob_gap=("Training and held-out rows disagree", "Find out how the held-out rows differ from the training rows."),
    few_rows=("A few rows make much of the error", "Check the rows that the warning names."),
    rare_class=("A class has too few rows to judge", "Merge the rare classes, or add rows of them."),
    edge=("A setting is at the edge of its range", ""),
    cut_short=("The search was cut short", ""),
    not_levelled=("More trees would help", ""),
)
# These say that the search could have gone further. The figures hold all the same.
MINOR = frozenset({"edge", "cut_short", "not_levelled"})


@dataclass(frozen=True)
class TitledWarning:
    title: str
    message: str
    remedy: str


def serious_warnings(run: RunFolder) -> list[TitledWarning]:
    """The gravest first. A code that has no wording here counts as serious."""
    rank = {code: place for place, code in enumerate(WORDING)}
    serious = [warning for warning in run.summary["warnings"] if warning["code"] not in MINOR]
    return [_titled(warning) for warning in sorted(serious, key=lambda warning: rank.get(warning["code"], len(rank)))]


def minor_warnings(run: RunFolder) -> list[TitledWarning]:
    return [_titled(warning) for warning in run.summary["warnings"] if warning["code"] in MINOR]


def _titled(warning: dict[str, Any]) -> TitledWarning:
    title, remedy = WORDING.get(warning["code"], (capital(warning["code"].replace("_", " ")), ""))
    columns = f": {names(warning['columns'], 2)}" if warning["columns"] else ""
    return TitledWarning(title + columns, warning["message"], remedy)
