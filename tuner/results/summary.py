"""summary.json: the run's figures, for people's scripts."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tuner.evaluation import decision_summary
from tuner.resampling import PARTS
from tuner.results.findings import Findings
from tuner.run_format import FORMAT


def summarise(findings: Findings) -> dict[str, Any]:
    """All of it but `seconds`, which the run is still adding to."""
    table, problem = findings.table, findings.problem
    blend, calibration, decision = findings.models.blend, findings.models.chosen.calibration, findings.models.decision
    decided = decision and decision_summary(findings.config.decision, decision.threshold, findings.evaluation)
    gaps = np.isnan(problem.dataset.values).sum(axis=0).tolist()
    return {
        "format": FORMAT,
        "task": table.task.name,
        "target": table.target_name,
        "metric": problem.metric.name,
        "rows": {
            "read": table.rows.read,
            "dropped": table.rows.read - table.rows.used,
            **dict(zip(PARTS, np.bincount(problem.plan.part, minlength=len(PARTS)).tolist(), strict=True)),
        },
        **({} if table.time is None else {"periods": _periods(table.time, problem.plan.part)}),
        "predictors": [
            {"name": column.name, "kind": column.kind, "missing": missing}
            for column, missing in zip(problem.schema.columns, gaps, strict=True)
        ],
        **{key: value for fit in findings.models.fits for key, value in fit.summary.items()},
        "model": {"kind": blend.kind, "weights": blend.weights},
        **({"calibration": asdict(calibration)} if calibration else {}),
        **({"decision": decided} if decided else {}),
        **findings.evaluation.summary(),
        **({"later_rows": findings.later_rows.as_json()} if findings.later_rows else {}),
        "warnings": [warning.as_json() for warning in findings.warnings],
    }


def _periods(time: np.ndarray, part: np.ndarray) -> dict[str, dict[str, Any]]:
    """The first and last time of each part."""

    def spelled(moment: Any) -> Any:
        return str(np.datetime_as_string(moment, "auto")) if time.dtype.kind == "M" else float(moment)

    times = {name: time[part == index] for index, name in enumerate(PARTS)}
    return {name: {"from": spelled(own.min()), "to": spelled(own.max())} for name, own in times.items() if len(own)}
