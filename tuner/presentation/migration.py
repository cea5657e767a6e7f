"""A run folder of format 1 in the terms of today's. Its chosen model is the forest."""

from pathlib import Path
from typing import Any

from tuner.run_format import read_json, run_file

type Json = dict[str, Any]


def read_migrated(folder: Path) -> tuple[Json, Json]:
    """summary.json and details.json, with what pages need of the keys that later formats added."""
    summary, details = read_json(folder, "summary.json"), read_json(folder, "details.json")
    if summary["format"] > 1:
        return summary, details
    is_drawn = b"\n  column: null" in run_file(folder, "config.yaml").read_bytes()  # split.column wins over time
    scores, headline = {"model": summary["scores"]["forest"], **summary["scores"]}, summary["headline"]
    figures = {model: (parts or {}).get(headline["part"]) or {} for model, parts in scores.items()}
    headlines = {
        model: {"value": own.get(summary["metric"]), "low": None, "high": None} for model, own in figures.items()
    }
    return (
        summary
        | {
            "model": {"kind": "forest", "weights": {"forest": 1.0}},
            "scores": scores,
            "differences": {"forest": {"value": 0.0, "low": 0.0, "high": 0.0}, **summary["differences"]},
        },
        details
        | {
            "data": details["data"] | {"is_by_time": is_drawn and bool(details["data"].get("time"))},
            "headlines": headlines | {"model": headline, "forest": headline},
            "tuning_gain": summary["differences"]["default_forest"],
            "candidates": ["forest"],
            "origins": 0,
            "outer": None,
        },
    )
