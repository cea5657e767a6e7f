"""The one exception for problems that the user can mend, and the pieces of its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A problem with the user's input. Its message names the cause and the remedy; commands exit with status 2."""


class TooLittleData(UserError):
    """The rows are too few, or too alike, for what was asked of them."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" when one of the choices is a near miss, else an empty string."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""


def quoted(value: object) -> str:
    """Show a user's text in a message: in quotes, on one line, and cut when long."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(values: Iterable[object], most: int = 8) -> str:
    """Show the first few of the user's values in a message."""
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def raise_all(problems: list[str]) -> None:
    """Report every problem in one message, so that the user mends them in one go."""
    if problems:
        raise UserError(joined(problems))


def joined(problems: list[str]) -> str:
    if len(problems) == 1:
        return problems[0]
    shown = problems[:20] + ([f"... and {len(problems) - 20:,} more."] if len(problems) > 20 else [])
    return "\n  ".join([f"{len(problems):,} problems:", *shown])
