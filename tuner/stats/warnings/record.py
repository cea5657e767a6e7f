"""A warning as summary.json holds it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class RunWarning:
    code: str
    message: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # 1-based data rows; examples, where there are many

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "columns": list(self.columns), "rows": list(self.rows), "message": self.message}


def listed(items: Sequence[object], limit: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    texts = [str(item) for item in items[:limit]]
    if len(items) > limit:
        texts.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
