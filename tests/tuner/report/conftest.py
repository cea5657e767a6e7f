"""Small real runs, shared by the report's tests. A test that changes one works on a copy."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import tuner

SMALL = {"iterations": 30, "numvars": [1, 2], "lsize": [1, 5]}
QUICK = {"baseline": {"iterations": 30}, "split": {"outer": 0}, "quiet": True}
FOREST_ALONE = {"models": ["forest"]}


def tuned(factory, frame, **options):
    folder = factory.mktemp("report") / "run"
    tuner.tune(frame, out=folder, **QUICK | options)
    return folder


@pytest.fixture(scope="session")
def hostile_names():
    return ["age<30 & single", "<script>alert(1)</script>", "年收入", "$x^2$ \\frac", "long " * 60 + "name"]


@pytest.fixture(scope="session")
def two_classes(tmp_path_factory, hostile_names):
    """Weighted, with names and levels that HTML, TeX or a spreadsheet would take for code."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(400, 5)), columns=hostile_names)
    frame["level"] = random.choice(["=1+1", "<b>bold</b>", "हिन्दी", "مرحبا", "bell\x07"], 400)
    frame["weight"] = random.integers(1, 4, 400)
    is_event = frame[hostile_names[:3]].sum(axis=1) + random.normal(size=400) > 1
    frame["<i>y</i>"] = np.where(is_event, "=yes", "<no>")
    report = {"title": "</title><h1>Title", "predictors": [*hostile_names, "level"]}
    options = {"data": {"weight": "weight"}, "forest": SMALL, "tuning": FOREST_ALONE, "report": report}
    return tuned(tmp_path_factory, frame, target="<i>y</i>", **options)


@pytest.fixture(scope="session")
def regression(tmp_path_factory):
    """A logged target, a swept setting of each sort, and predictor selection."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(300, 4)), columns=list("abcd"))
    frame["weekend"] = random.integers(0, 2, 300)
    frame["price"] = np.exp(10 + frame["a"] + 0.3 * frame["weekend"] + random.normal(0, 0.5, 300))
    return tuned(
        tmp_path_factory,
        frame,
        target="price",
        data={"transform": "log"},
        forest=SMALL | {"depth": [0, 3], "replace": [True, False]},
        tuning=FOREST_ALONE | {"select_predictors": True},
        report={"importance": ["impurity", "mean_gain"], "importance_floor": 0.4, "predictors": ["weekend", "a"]},
    )


@pytest.fixture(scope="session")
def many_classes(tmp_path_factory):
    """26 classes from 2 predictors, with a single setting and no held-out rows."""
    random = np.random.default_rng(3)
    index = np.arange(520) % 26
    frame = pd.DataFrame({"x": index + random.normal(size=520), "z": random.normal(size=520)})
    frame["letter"] = [f"The class of the letter {chr(65 + place)}" for place in index]
    options = {"split": {"validation": 0, "outer": 0}, "forest": {"iterations": 30, "numvars": 1, "lsize": 2}}
    return tuned(tmp_path_factory, frame, target="letter", tuning=FOREST_ALONE, **options)


@pytest.fixture(scope="session")
def blended(tmp_path_factory):
    """Every kind of model, of which no one suits the table alone, scored in outer folds."""
    random = np.random.default_rng(4)
    frame = pd.DataFrame(random.normal(size=(240, 3)), columns=list("abc"))
    frame["y"] = 2 * frame["a"] + 3 * (frame["b"].abs() > 1) + random.normal(size=240) > 1
    options = {"split": {"outer": 2, "repeats": 2}, "forest": SMALL, "report": {"predictors": ["a"]}}
    return tuned(tmp_path_factory, frame, target="y", **options)


@pytest.fixture(scope="session")
def drifting(tmp_path_factory):
    """A forest alone on a steep trend, which it cannot follow."""
    random = np.random.default_rng(5)
    frame = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=400), "x": random.normal(size=400)})
    frame["sales"] = np.arange(400) ** 2 / 400 + frame["x"] + random.normal(size=400)
    options = {"data": {"time": "day"}, "forest": SMALL, "tuning": FOREST_ALONE, "report": {"predictors": ["x"]}}
    return tuned(tmp_path_factory, frame, target="sales", **options)


@pytest.fixture(params=["two_classes", "regression", "many_classes", "blended", "drifting"])
def any_run(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def edited(tmp_path):
    """Copy a run without its report, and let a function change each named JSON file."""

    def copy(folder, **changes):
        target = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("figures", "report.html"))
        for name, change in changes.items():
            file = target / f"{name}.json"
            content = json.loads(file.read_bytes())
            change(content)
            file.write_text(json.dumps(content))
        return target

    return copy
