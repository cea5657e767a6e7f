"""The manual's examples run as they are written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tuner.cli import app

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "written"),
    [("tutorial.md", "scores.csv"), ("commands.md", "reports"), ("explaining.md", "contributions.csv")],
)
def test_a_pages_examples_run_in_order(page, written, no_report, short_defaults, noisy_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    codes = np.random.default_rng(0).integers(1, 4, (2, 200))
    credit = noisy_table(200, 2).set_axis(["PAY_0", "LIMIT_BAL", "default payment next month"], axis=1)
    credit.assign(ID=range(1, 201), EDUCATION=codes[0], MARRIAGE=codes[1]).to_csv("credit_default.csv", index=False)

    run_examples(page, "credit.yaml")
    assert Path(written).exists()


def test_the_house_prices_get_their_intervals(no_report, short_defaults, noisy_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    houses = noisy_table(1500, 2, classes=False).rename_axis("PID")
    houses["SalePrice"] = np.exp(12 + houses.pop("y") / 4).round()
    houses[:1200].to_csv("houses.csv")
    houses[1200:].drop(columns="SalePrice").to_csv("for_sale.csv")

    run_examples("intervals.md", "houses.yaml")
    found = pd.read_csv("valuations.csv", index_col="PID")
    assert houses["SalePrice"][1200:].between(found["low"], found["high"]).mean() == pytest.approx(0.9, abs=0.05)


def test_from_costs_to_decisions_with_reasons(no_report, short_defaults, noisy_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    credit = noisy_table(1000, 3).set_axis(["PAY_0", "LIMIT_BAL", "AGE", "default payment next month"], axis=1)
    credit.assign(ID=range(1, 1001), SEX=[1, 2] * 500).to_csv("credit_default.csv", index=False)
    run_examples("decisions.md", "credit.yaml")
    decisions = pd.read_csv("decisions.csv")
    assert decisions["ID"].tolist() == list(range(1, 1001))
    assert (decisions["prediction"] == "yes").equals(decisions["p_yes"] >= 1 / 6)
    assert decisions["reason_1"].mode()[0] == "PAY_0"
    assert pd.read_csv("calls/subgroups.csv")["column"].tolist() == ["SEX"] * 2 + ["LIMIT_BAL"] * 5


def run_examples(page, config):
    for language, text in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL):
        if language == "yaml":
            Path(config).write_text(text)
        elif language == "python":
            exec(text, {})
        else:
            result = CliRunner().invoke(app, shlex.split(text.removeprefix("$ tuner")), catch_exceptions=False)
            assert result.exit_code == 0, result.stderr
