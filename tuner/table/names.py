"""Match the names and patterns of a config or a saved model to a table's columns."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import filter as filter_names

from tuner.errors import listed, quoted, suggestion
from tuner.table.files import Source
from tuner.table.files.source import clean_name, folded


def words_of(name: str) -> list[str]:
    """In lower case, whether spaces, signs or capitals part them."""
    return re.findall(r"[a-z]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


class Names:
    """Looks columns up, and collects what is wrong so that it can all be reported at once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.problems: list[str] = []
        self._has_listed_columns = False
        self._by_folded: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(source.names):
            self._by_folded[folded(name)].append(index)

    def candidates(self, name: str) -> list[int]:
        """The columns of exactly this name, or else those that differ only in letter case and spaces."""
        alike = self._by_folded.get(folded(name), [])
        return [index for index in alike if self.source.names[index] == clean_name(name)] or alike

    def one(self, name: str, subject: str) -> int | None:
        """The only column that a name can mean. `subject` begins the message, as in "data.target names"."""
        found = self.candidates(name)
        if len(found) > 1:
            self.problems.append(
                f"{subject} {quoted(name)}, but {self.source.name} has {len(found)} such columns "
                f"(numbers {', '.join(str(index + 1) for index in found[:8])}). Give each column its own name."
            )
        elif not found:
            self._absent(name, subject)
        return found[0] if len(found) == 1 else None

    def several(self, entries: Iterable[str], subject: str, must_match: bool = True) -> tuple[set[int], set[int]]:
        """The columns named exactly, and all that are named or matched. A column's own name is never a pattern."""
        named: set[int] = set()
        matched: set[int] = set()
        for entry in entries:
            found = [] if entry == "*" else self.candidates(entry)
            if len({self.source.names[index] for index in found}) > 1:
                self.one(entry, subject)
            elif found:
                named.update(found)
            elif any(letter in entry for letter in "*?["):
                pattern = folded(entry)
                found = [index for name in filter_names(self._by_folded, pattern) for index in self._by_folded[name]]
                matched.update(found)
                if must_match and not found:
                    self.problems.append(f"{subject} {quoted(entry)}, which matches no column of {self.source.name}.")
            else:
                self._absent(entry, subject)
        return named, named | matched

    def in_order(self, entries: Iterable[str], subject: str) -> list[int]:
        """All that are named or matched, in the order of the entries."""
        return list(dict.fromkeys(index for entry in entries for index in sorted(self.several([entry], subject)[1])))

    def _absent(self, name: str, subject: str) -> None:
        # Near misses are slow to find among thousands of names, and only the first problems are shown.
        hint = suggestion(name, self.source.names) if len(self.problems) < 20 else ""
        if "," in name and all(self.candidates(part.strip()) for part in name.split(",")):
            hint = f" A list of columns goes in square brackets: [{name}]."
        if not hint and not self._has_listed_columns:
            hint = f" Its columns are {listed(self.source.names, 12)}.{self.source.header_advice}"
            self._has_listed_columns = True
        self.problems.append(f"{subject} {quoted(name)}, but {self.source.name} has no such column.{hint}")
