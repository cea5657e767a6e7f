import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import forest
from tuner.config import dump_config, load_config, make_config, reference, values_of
from tuner.errors import UserError

START = "data:\n  path: t.csv\n  target: y\n"


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=None):
        (tmp_path / "run.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "run.yaml", overrides)

    return load


def test_a_config_takes_as_many_trees_as_a_forest_holds(load):
    assert load(START + f"final: {{iterations: {forest.MAX_TREES}}}").final.iterations == forest.MAX_TREES
    for key in ("forest: {iterations", "final: {iterations", "tuning: {keep_iterations", "baseline: {iterations"):
        with pytest.raises(UserError, match="iterations"):
            load(START + f"{key}: {forest.MAX_TREES + 1}}}")


def test_defaults_and_paths(load, tmp_path):
    config = load(START + "split:\nforest:\n  # numvars: 3\n")
    assert (config.name, config.seed, config.data.path) == ("run", 1, tmp_path / "t.csv")
    assert (config.split.validation, config.choose_on, config.test_share) == (0.25, "oob", 0)
    timed = load(START + "  time: month\n")
    assert (timed.choose_on, timed.test_share) == ("validation", 0.15)
    assert make_config({"data": {"path": "loans.csv.gz", "target": "y"}}).name == "loans"


def test_overrides_win_and_their_path_is_the_callers(load):
    config = load("seed: 4\ndata: {example: wine, target: y}\n", {"seed": 5, "data": {"path": "new.csv"}})
    assert (config.seed, config.data.example, config.data.path) == (5, None, Path.cwd() / "new.csv")


def test_names_keep_their_typed_text_and_numbers_are_numbers(load):
    config = load(
        "seed: 010\ndata:\n  target: null\n  exclude: [no, on, 010, null, 12:30, 1.50]\n  id: null\n  group: 'null'\n"
        "  event: 1e3\n  transform: null\n  where: {null: null, 007: {min: 2024-01-31}}\n"
        "forest: {variance: 1e-3, iterations: 1e3, depth: null}\n"
    )
    data = config.data
    assert data.exclude == ["no", "on", "010", "null", "12:30", "1.50"]
    assert (data.target, data.id, data.group, data.event, data.transform) == ("null", None, "null", "1e3", "none")
    assert (data.where["null"], data.where["007"].min) == (["null"], "2024-01-31")
    assert (config.seed, config.forest.variance, config.forest.iterations, config.forest.depth) == (10, 0.001, 1000, 0)


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("iterations", "{from: 10, to: 22, by: 5}", (10, 15, 20)),
        ("numvars", "[3, 1, 3]", (1, 3)),
        ("numvars", "SQRT", ("sqrt",)),
        ("sample_fraction", "{from: 0.1, to: 0.3, by: 0.1}", (0.1, 0.2, 0.3)),
        ("replace", "[true, False]", (True, False)),
        ("criterion", "[gini, entropy]", ("gini", "entropy")),
        ("class_weight", "[null, balanced, {1: 2}]", (None, "balanced", {"1": 2})),
    ],
)
def test_sweeps(load, key, typed, expected):
    config = load(f"{START}forest:\n  {key}: {typed}\n")
    assert values_of(getattr(config.forest, key)) == expected
    assert load(dump_config(config)) == config


def test_python_values():
    forest = {"numvars": range(1, 4), "lsize": np.array([1, 5]), "depth": np.int64(3)}
    config = make_config({"data": {"target": 0, "missing": (-9, "?")}, "forest": forest})
    assert (config.data.target, config.data.missing) == ("0", ["-9", "?"])
    assert (config.forest.numvars, config.forest.lsize, config.forest.depth) == ([1, 2, 3], [1, 5], 3)
    with pytest.raises(UserError, match=r"^forest\.numvars cannot be 'True'"):
        make_config({"data": {"target": "y"}, "forest": {"numvars": True}})


@pytest.mark.parametrize(
    ("time", "seconds", "memory", "size"),
    [("90s", 90, "500MB", 5e8), ("1h 30m", 5400, "2g", 2e9), ("1.5 minutes", 90, "1.5 GiB", 1.5 * 2**30)],
)
def test_budgets(load, time, seconds, memory, size):
    tuning = load(f"{START}tuning:\n  time_budget: {time}\n  memory_budget: {memory}\n").tuning
    assert (tuning.time_budget_seconds, tuning.memory_budget_bytes) == (seconds, size)


def test_a_saved_config_is_complete_and_can_move_with_its_table(load, tmp_path):
    names = ["null", "010", "a: b", "*", "年收入", "x\ny", "#", " "]
    config = load(f"{START}  exclude: {json.dumps(names)}\n  separator: tab\n  rows: {{to: 5}}\n  id: '~'\n")
    assert (config.data.exclude, config.data.separator) == (names, "\t")
    assert load(dump_config(config, tmp_path)) == config
    assert "  path: ../t.csv\n" in dump_config(config, tmp_path / "run")
    assert "  memory_budget: auto\n" in dump_config(config)


def test_all_mistakes_come_at_once_with_file_line_key_and_suggestion(load, tmp_path):
    with pytest.raises(UserError) as caught:
        load(
            "seed: 1\nseed: 2\n"
            + START
            + "forest:\n  numvar: 3\n  criterion: gin\nsplit:\n  validation: .9\n  test: .2\n"
        )
    count, *lines = str(caught.value).replace(f"  {tmp_path / 'run.yaml'}, ", "").splitlines()
    assert count == "4 problems:"
    assert lines[0] == "line 2: seed is given twice, first on line 1. Keep one."
    assert lines[1] == "line 7: forest.numvar is not a key. Did you mean 'numvars'?"
    assert lines[2].startswith("line 8: forest.criterion cannot be 'gin'") and lines[2].endswith("mean 'gini'?")
    assert lines[3].startswith("line 10: split.validation and the test share (0.2) leave no rows")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("numvars: 3", r"Did you mean 'forest\.numvars'"),
        ("forest: {mtry: 3}", r"Did you mean 'forest\.numvars'"),
        ("forest.depth: 3", "`forest:` with `depth:` indented"),
        ("forrest: {depth: 3}", "Did you mean 'forest'"),
        ("forest: 3", "forest must hold keys"),
        ("forest: {numvars: 0}", "cannot be '0'; it takes auto, sweep"),
        ("forest: {lsize: 1.5}", "cannot be '1.5'"),
        ("forest: {numvars: 1-5}", r"Write a range as \{from: 1, to: 5\}"),
        ("forest:\n  lsize: 1, 5, 20", r"Write a list as \[1, 5, 20\]"),
        ("tuning: {metric: accuracy}", "Did you mean 'error_rate'"),
        ("forest: {lsize: []}", "cannot be"),
        ("forest: {lsize: {from: 5, to: 1}}", "runs from 5 down to 1"),
        ("forest: {lsize: {from: 1, to: 5, step: 2}}", "has the key 'step'.*from, to and by"),
        ("forest: {lsize: {from: 1, to: 1e9}}", "more than 20,000 values"),
        ("forest: {lsize: {from: 1, to: 999}, numvars: {from: 1, to: 999}}", "998,001 combinations"),
        ("forest: {variance: nan}", "cannot be 'nan'"),
        ("forest: {replace: false, sample_fraction: 1}", "no out-of-bag rows"),
        ("forest: {replace: false, sample_fraction: 2}", "cannot exceed 1"),
        ("split: {validation: 25}", "a share from 0 to below 1"),
        ("split: {validation: }", "has no value"),
        ("split: {validation: 0}\ntuning: {choose_on: validation}", "the choice is made on validation rows"),
        ("split: {folds: 5, column: part}", "cannot stand beside"),
        ("tuning: {time_budget: 10}", "a duration such as"),
        ("tuning: {time_budget: 10ms}", "a duration such as"),
        ("tuning: {memory_budget: 2}", "a size such as"),
        ("  task: regression\ntuning: {metric: auc}", r"tuning\.metric has a value for classification"),
        ("  task: classification\nforest: {variance: 0.1}", r"forest\.variance has a value for regression"),
        ("  example: wine", r"cannot stand beside data\.path"),
        ("  names: [a, a]", "repeats 'a'"),
        ("  encoding: klingon", "an encoding such as"),
        ("  missing: [?, -9]", r"\? in quotes"),
        ("  exclude: [*_id]", "starts with . in quotes"),
        ("\tid: key", "spaces, not tabs"),
        ("  id:\xa0key\n  time: t", "line 4.*no-break space"),
        ("name: ../elsewhere", "without slashes"),
        ("name: !custom thing", "has the tag !custom"),
        ("---\nseed: 2", "single document"),
    ],
)
def test_mistakes(load, text, message):
    with pytest.raises(UserError, match=r"run\.yaml, line \d+: ") as caught:
        load(START + text + "\n")
    caught.match(message)
    assert "problems:" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no keys"),
        ("seed: 1\n", r"line 1: data\.target is required"),
        (START.encode() + "  id: numéro\n".encode("cp1252"), "line 4.*Save it as UTF-8"),
        ("#" * 2**20 + "\n", "limit for a config"),
        ("data: " + "[" * 500, "nests more than 10"),
        ("data: &loop [*loop]", "nests more than 10"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 30}]\n" for n in range(8)), "expands to more"),
    ],
    ids=range(7),
)
def test_files_that_are_no_config(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows(load, encoding):
    assert load((START + "  id: numéro\n").replace("\n", "\r\n").encode(encoding)).data.id == "numéro"


def test_the_reference_and_the_schema_are_current():
    advice = "run: python -m tuner.config.reference"
    assert (Path(__file__).parents[3] / "docs/config.md").read_text("utf-8") == reference.reference(), advice
    assert json.loads(reference.SCHEMA_PATH.read_text("utf-8")) == json.loads(reference.json_schema()), advice


def test_the_example_in_the_reference_loads(load):
    assert load(reference.reference().split("```")[1].removeprefix("yaml")).forest.numvars == "sweep"


def test_reading_a_config_needs_no_heavy_import():
    program = "import sys, tuner.config; sys.exit(bool({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
