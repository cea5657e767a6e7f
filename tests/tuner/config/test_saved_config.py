"""Whatever the names and levels, a saved config is read back as it was."""

import random

import pytest

from tuner.config import dump_config, load_config, make_config

PIECES = [
    *"?:-,[]{}#&*!|>'\"%@`~=<\\/. \t\n\r", *"xé年😀01", "\x07", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", ": ", " #",
    "? ", "- ", "---", "...", "<<", "null", "true", "no", "1e3", "0x1F", "1_000", ".inf", "2024-03-01", "a  b " * 30,
]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_any_text_comes_back(tmp_path, seed):
    draw = random.Random(seed)

    def texts(count):
        found = set()
        while len(found) < count:
            text = "".join(draw.choices(PIECES, k=draw.choice([1, 1, 2, 2, 3, 6])))
            if text.strip():
                found.add(text)
        return draw.sample(sorted(found), count)

    for _ in range(25):
        target, group, filtered, coded, *others = texts(10)
        data = {
            "target": target,
            "event": texts(1)[0],
            "group": group,
            "exclude": others[:3],
            "categorical": others[3:],
            "where": {filtered: texts(4)},
            "missing": {coded: texts(4)},
        }
        config = make_config({"data": data, "report": {"title": texts(1)[0]}})
        (tmp_path / "config.yaml").write_text(dump_config(config), encoding="utf-8")
        assert load_config(tmp_path / "config.yaml", {}) == config


def test_a_run_with_such_levels_runs_again(quick_tune, noisy_table, tmp_path):
    noisy_table().assign(**{"?c": ["?x", ":x", "z"] * 100}).to_csv(tmp_path / "table.csv", index=False)
    data = {"where": {"?c": ["?x", ":x"]}, "categorical": ["?c"]}
    run = quick_tune(tmp_path / "table.csv", data=data, forest={"iterations": 5, "numvars": 2, "lsize": 5})
    assert run.summary["rows"]["dropped"] == 100
    assert quick_tune(run.folder / "config.yaml").summary["scores"] == run.summary["scores"]
