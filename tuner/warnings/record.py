"""A warning as summary.json holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunWarning:
    code: str
    message: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()  # 1-based data rows; examples, where there are many

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "columns": list(self.columns), "rows": list(self.rows), "message": self.message}
