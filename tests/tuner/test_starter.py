import re

import pandas as pd
import pytest

from tuner.config import load_config
from tuner.errors import UserError
from tuner.starter import write_starter
from tuner.table import load_table


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"loan": range(12), "age": [30, None, 41] * 4, "city": ["Köln", "Wien"] * 6})
    frame.assign(**{"paid: #1": ["010", "no"] * 6}).to_csv("my loans.csv", index=False)
    return tmp_path / "my loans.csv"


def test_describes_the_columns_and_writes_a_config_that_runs(table, tmp_path):
    shown = write_starter(table, "PAID: #1", out=tmp_path / "configs" / "loans.yaml")
    assert re.search(r"age +numeric +4 +2 +predictor", shown)
    assert re.search(r"loan +numeric +0 +12 +left out: a running number", shown)
    assert re.search(r"paid: #1 +categorical +0 +2 +target \(classification\)", shown)
    assert '  path: "../my loans.csv"\n' in (tmp_path / "configs" / "loans.yaml").read_text("utf-8")
    loaded = load_table(load_config(tmp_path / "configs" / "loans.yaml"))
    assert (list(loaded.predictors), loaded.task.classes) == (["age", "city"], ("010", "no"))


def test_every_commented_key_is_a_real_one(table, tmp_path):
    write_starter(table, "city")
    config = tmp_path / "my loans.yaml"
    config.write_text(re.sub(r"(?m)^  # (\w+:)", r"  \1", config.read_text("utf-8")), "utf-8")
    assert (load_config(config).data.id, load_config(config).data.time) == ("loan", "date")


def test_a_column_that_needs_a_key_is_excluded_with_its_message(table, tmp_path):
    table.write_text("day,x,y\n01/02/2024,1,a\n03/04/2024,2,b\n")
    assert "data.dayfirst" in write_starter(table, "y")
    assert "data.dayfirst" in (tmp_path / "my loans.yaml").read_text("utf-8")
    assert list(load_table(load_config("my loans.yaml")).predictors) == ["x"]


def test_nothing_is_replaced_unasked(table, tmp_path):
    config = tmp_path / "my loans.yaml"
    config.write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        write_starter(table, "city")
    with pytest.raises(UserError, match=r"ends in \.yaml"):
        write_starter(table, "city", out=table, overwrite=True)
    assert config.read_text() == "mine"
    write_starter(table, "city", overwrite=True)
    assert load_config(config).data.target == "city"


@pytest.mark.parametrize("time", ["sold on", ["year", "month"]])
def test_a_likely_time_and_group_are_proposed_in_lines_that_work(table, tmp_path, time):
    months = pd.Series(pd.date_range("2020-01", periods=24, freq="MS").repeat(12)).mask(lambda all: all.index == 5)
    dating = {"sold on": months} if time == "sold on" else {"year": months.dt.year, "month": months.dt.month}
    pd.DataFrame({"store_id": [*range(12)] * 24, **dating, "y": [0.5, 1.5, 4] * 96}).to_csv(table, index=False)
    assert "set data.time" in write_starter(table, "y")
    file = tmp_path / "my loans.yaml"
    file.write_text(re.sub(r"(?m)^  # (\w+:)", r"  \1", file.read_text("utf-8")), "utf-8")
    config = load_config(file)
    assert (config.data.time, config.data.group, len(load_table(config))) == (time, "store_id", 287)
