"""A finished run's choices, as a config that makes them again on other rows without a search."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tuner.config import Config, load_config
from tuner.run_format import read_json, run_file

CURVE_TREES = 100  # the curves of one setting choose nothing, so they need not be long
_FORMAT_1_CHOICES = frozendict(tuning={"models": ["forest"]}, final={"members": [{"model": "forest", "weight": 1}]})


def frozen_config(folder: Path, recipe: Mapping[str, Any], overrides: Mapping[str, Mapping[str, Any]]) -> Config:
    """`recipe` is the saved model's. `overrides` is nested like a config, and names the new table."""
    summary, details = read_json(folder, "summary.json"), read_json(folder, "details.json")
    forest, data = details["final"]["settings"], details["data"]
    frozen: dict[str, Mapping[str, Any]] = {
        # Row numbers and a column of parts belonged to the old table.
        "data": {"task": summary["task"], "event": data["event"] or "auto", "rows": None} | _predictors(recipe),
        "split": {"column": None},
        "forest": forest | {"iterations": min(forest["iterations"], CURVE_TREES)},
        "tuning": {"select_predictors": False, "keep_iterations": "plateau", "start_numvars": "auto"},
        "final": {"iterations": forest["iterations"]},
    }
    for changes in (details.get("choices", _FORMAT_1_CHOICES), overrides):
        frozen |= {section: {**frozen.get(section, {}), **keys} for section, keys in changes.items()}
    return load_config(run_file(folder, "config.yaml"), frozen)


def _predictors(recipe: Mapping[str, Any]) -> dict[str, Any]:
    calendar: dict[str, list[str]] = {}
    for each in recipe.get("calendar", {}).values():
        calendar.setdefault(each["source"], []).append(each["part"])
    return {"predictors": recipe["predictors"], "calendar": calendar}
