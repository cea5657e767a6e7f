"""summary.json: the run's figures, for people's scripts."""

from typing import Any

import numpy as np

from forest import Settings
from tuner import stats
from tuner.results.findings import Findings
from tuner.run_format import FORMAT
from tuner.search.space import describe


def summarise(findings: Findings, warnings: list[stats.RunWarning]) -> dict[str, Any]:
    """All of it but `seconds`, which the run is still adding to."""
    study, choice = findings.study, findings.choice
    table, split, metric = study.table, study.split, study.metric
    rows, sample = findings.headline_rows, study.samples[findings.headline_part]
    ours = findings.fit.predictions[rows]
    gaps = np.isnan(study.dataset.values).sum(axis=0).tolist()

    def named(settings: Settings) -> dict[str, Any]:
        described = describe(settings, table.classes)
        return {key: described[key] for key in findings.named_keys}

    return {
        "format": FORMAT,
        "task": table.task,
        "target": table.target_name,
        "metric": metric,
        "rows": {
            "read": table.rows.read,
            "dropped": table.rows.read - table.rows.used,
            **{part: int(getattr(split, part).sum()) for part in ("train", "validation", "test")},
        },
        "predictors": [
            {"name": column.name, "kind": column.kind, "missing": missing}
            for column, missing in zip(study.schema.columns, gaps, strict=True)
        ],
        "chosen": {"iterations": findings.fit.trees, **named(choice.chosen.settings)},
        "headline": {
            "part": findings.headline_part,
            **findings.estimates[metric].as_json(),
            "optimistic": findings.is_optimistic,
        },
        "ties": [named(trial.settings) for trial in choice.ties],
        "differences": {
            model: stats.difference(metric, sample, ours, theirs[rows]).as_json()
            for model, theirs in findings.baselines.items()
        },
        "scores": {
            model: {part: stats.scores(study.samples[part], found[mask]) for part, mask in split.scored_parts().items()}
            for model, found in findings.predictions.items()
        },
        "warnings": [warning.as_json() for warning in warnings],
    }
