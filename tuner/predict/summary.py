"""What scoring a file found, and the few lines that say so."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from tuner.errors import quoted
from tuner.metrics import METRICS
from tuner.predict.flags import MISSING, OUTSIDE, UNSEEN, Flag
from tuner.predict.shift import FEWEST_ROWS
from tuner.words import figure

MOST_SHOWN = 8
MEANINGS = {
    UNSEEN: "a level that training never had",
    OUTSIDE: "a value outside the training range",
    MISSING: "a gap, where training had none",
}


@dataclass(frozen=True)
class ScoringSummary:
    rows: int
    out: str | None
    rows_flagged: int
    flags: dict[Flag, int]  # rows by flag, commonest first
    hints: dict[str, list[str]]  # by column: sentences on its unseen levels
    shifted: dict[str, float] | None  # population stability index by column; None with too few rows
    rows_with_target: int | None  # None when the file has no target column
    scores: dict[str, float | None]
    scale: str  # what the scores measure, such as log(price)
    notes: tuple[str, ...]  # on how the file was read, such as a totals row that was skipped

    def as_dict(self) -> dict[str, Any]:
        flags = [{"kind": flag.kind, "column": flag.column, "rows": rows} for flag, rows in self.flags.items()]
        return asdict(self) | {"flags": flags}

    def __str__(self) -> str:
        opening = f"Scored {_rows(self.rows)}" + (f" into {self.out}" if self.out else ".")
        return "\n".join([opening, *self.notes, *self.flag_lines(), self._shift_line(), *self._score_lines()])

    def flag_lines(self) -> Iterator[str]:
        if not self.flags:
            yield "No row is flagged."
            return
        yield f"Flagged {_rows(self.rows_flagged)}:"
        for flag, rows in list(self.flags.items())[:MOST_SHOWN]:
            hints = self.hints.get(flag.column, []) if flag.kind == UNSEEN else []
            yield " ".join([f"  {quoted(flag.column)}: {_rows(rows)} with {MEANINGS[flag.kind]}.", *hints])
        if len(self.flags) > MOST_SHOWN:
            yield f"  ... and {len(self.flags) - MOST_SHOWN:,} more; see the flags column."

    def _shift_line(self) -> str:
        if self.shifted is None:
            return f"Shift since training is not measured on fewer than {FEWEST_ROWS} rows."
        if not self.shifted:
            return "No predictor has shifted since training."
        shown = [f"{quoted(name)} {index:.2f}" for name, index in list(self.shifted.items())[:MOST_SHOWN]]
        more = f" and {len(self.shifted) - MOST_SHOWN:,} more" if len(self.shifted) > MOST_SHOWN else ""
        return f"Shifted since training (population stability index; above 0.25 is large): {', '.join(shown)}{more}."

    def _score_lines(self) -> Iterator[str]:
        if self.rows_with_target is None:
            return
        if self.scores:
            figures = ", ".join(f"{METRICS[metric].label} {figure(value)}" for metric, value in self.scores.items())
            yield f"Against {self.scale} on {_rows(self.rows_with_target)}: {figures}."
        if left_out := self.rows - self.rows_with_target:
            yield (
                f"Left out of the scores: {_rows(left_out)} whose target is blank or unknown to the model, "
                "or that have no weight."
            )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
