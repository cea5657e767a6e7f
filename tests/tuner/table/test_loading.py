import json

import numpy as np
import pandas as pd
import pytest

from tuner import limits
from tuner.config import load_config, make_config
from tuner.errors import UserError
from tuner.table import RowCounts, load_table

PEOPLE = """\
age,region,joined,w,part,y
17,north,2024-01-05,1,train,yes
25,south,2024-01-31 18:00,2,Train,no
33,west,2024-02-01,0,test,yes
,north,2024-03-01,1.5,valid,no
41,north,2024-04-01,1,train,
-9,south,2024-05-01,1,train,no
"""


def noise(rows=50, **columns):
    random = np.random.default_rng(1)
    return pd.DataFrame({"x": random.normal(size=rows), "y": np.arange(rows) * 2 // rows, **columns})


def reasons(table):
    return {column.name: column.reason for column in table.left_out}


def test_ids_text_and_constants_are_left_out_unless_named(read):
    random = np.random.default_rng(2)
    frame = noise(
        loan=np.arange(1000, 1050),
        thinned=np.cumsum(random.choice([1, 1, 2, 5], 50)),
        shuffled=random.permutation(50),
        CustomerID=random.choice(10**6, 50, replace=False),
        card=[2**60 + 3 * number**2 for number in random.permutation(50)],
        token=[f"t{number:x}" for number in range(50)],
        remark=[f"called back on day {number}" for number in range(50)],
        same=1,
        blank=None,
        paid=random.choice(10**6, 50, replace=False),
        ascending=np.sort(random.choice(10**6, 50, replace=False)),
        flag=[1, None] * 25,
    )
    for data in (frame, frame.to_csv(index=False)):
        table = read(data)
        assert list(table.predictors) == ["x", "paid", "ascending", "flag"]
        assert reasons(table) == {
            **dict.fromkeys(["loan", "thinned", "shuffled"], "a running number"),
            **dict.fromkeys(["CustomerID", "card", "token"], "a unique id"),
            **{"remark": "free text", "same": "constant", "blank": "empty"},
        }
        assert "CustomerID" in table.keys
    assert {"loan", "same", "token"} < set(
        read(frame, predictors=["*", "loan", "same"], categorical="token").predictors
    )


def test_a_running_number_is_seen_through_a_filter(read):
    frame = noise(400, loan=np.random.default_rng(1).permutation(400))
    assert reasons(read(frame, where={"x": {"min": 1}})) == {"loan": "a running number"}


def test_an_index_without_a_name_is_left_out(read):
    assert reasons(read(noise().sample(20, random_state=1).to_csv())) == {"column 1": "it has no name"}


def test_targets_have_no_say_in_the_predictors(read):
    frame = noise(level=list("abcde") * 10, loan=range(50))
    first, second = (read(frame.assign(y=y), indicators="level") for y in (frame["y"], [0, 1] * 25))
    pd.testing.assert_frame_equal(first.predictors, second.predictors)
    assert first.content_hash != second.content_hash


def test_ids_stay_as_written(read, score):
    ids = ["0042", "42", "9007199254740992", "9007199254740993", "NA", "1.0"]
    text = "key,x,y\n" + "".join(f"{key},{row},{row % 2}\n" for row, key in enumerate(ids))
    table = read(text, id="key")
    assert table.ids.tolist() == score(table, text).ids.tolist() == ids
    assert read(text, group="key").group_names.tolist() == ids
    frame = pd.DataFrame({"x": [1, 2], "y": [0, 1]}, pd.Index([2**53, 2**53 + 1], name="key"))
    assert read(frame, id="key").ids.tolist() == ids[2:4]


def test_every_row_is_accounted_for(read):
    text = PEOPLE.replace("valid,no", "valid,yes")
    table = read(text, rows={"from": 2, "to": 99}, where={"region": ["north", "South"]}, missing={"age": [-9]})
    dropped = {"outside data.rows": 1, "not matching data.where": 1, "no target": 1}
    assert table.rows == RowCounts(read=6, used=3, dropped=dropped)
    assert table.row_numbers.tolist() == [2, 4, 6]
    np.testing.assert_array_equal(table.predictors["age"], [25, np.nan, np.nan])


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"age": {"min": 25, "max": 33}}, [2, 3]),
        ({"age": [17, "25.0"]}, [1, 2]),
        ({"joined": {"max": "2024-01-31"}}, [1, 2]),
        ({"age": {"min": 0}, "region": ["north", "south"]}, [1, 2]),
    ],
)
def test_where(read, where, rows):
    assert read(PEOPLE, where=where).row_numbers.tolist() == rows


def test_rows_that_are_filtered_out_may_hold_slips(read):
    assert len(read(PEOPLE.replace("41,", "4l,"))) == 5


def test_design_columns_are_no_predictors(read):
    table = read(PEOPLE, {"split": {"column": "part"}}, weight="w", group="region", time="joined", calendar="none")
    assert list(table.predictors) == ["age"]
    assert table.weight.tolist() == [1, 2, 0, 1.5, 1]
    assert table.group.tolist() == [0, 1, 2, 0, 1]
    assert table.time[1] == np.datetime64("2024-01-31T18:00")
    assert table.split_column.tolist() == ["train", "train", "test", "validation", "train"]
    assert list(read(PEOPLE, time="joined", predictors=["age", "joined"]).predictors) == ["age", "joined"]


def test_names_and_patterns(read):
    text = " Pay_1 ,pay_2,a[1],a1,Size,size,Y\n1,2,3,4,5,6,a\n2,3,4,5,6,7,b\n"
    assert list(read(text, predictors=["PAY_*"], exclude=["none*"]).predictors) == ["Pay_1", "pay_2"]
    assert list(read(text, predictors=["a[1]", "size"]).predictors) == ["a[1]", "size"]
    assert list(read(text, predictors=["a?", "pay_1"], exclude=["pay*"]).predictors) == ["Pay_1", "a1"]
    with pytest.raises(UserError, match=r"'SIZE', but table\.csv has 2 such columns"):
        read(text, predictors=["SIZE"])


def test_wrong_names_are_reported_together_with_their_lines(save):
    save(PEOPLE)
    config = save("data:\n  path: table.csv\n  target: y\n  exclude: [regoin]\n  id: key\n", "run.yaml")
    with pytest.raises(UserError, match=r"line 5: data\.id names 'key'") as caught:
        load_table(load_config(config))
    assert "line 4: data.exclude names 'regoin', but table.csv has no such column. Did you mean 'region'?" in str(
        caught.value
    )


def test_indicators_and_codes(read):
    table = read(
        "m,c,y\n10,020,a\n2,3.0,b\nNA,3,a\n", {"report": {"predictors": ["M"]}}, indicators="m", categorical="c"
    )
    assert table.charted == table.indicators["m"] == ("m=2", "m=10")
    np.testing.assert_array_equal(table.predictors[["m=2", "m=10"]], [[0, 1], [1, 0], [np.nan, np.nan]])
    assert table.predictors["c"].tolist() == ["020", "3.0", "3"]
    assert json.loads(json.dumps(table.recipe)) == table.recipe


@pytest.mark.parametrize(
    ("targets", "keys", "classes", "event"),
    [
        ("1 1.0 0", {}, ("0", "1"), "1"),
        ("TRUE true False", {}, ("False", "True"), "True"),
        ("Yes Yes No NA", {}, ("No", "Yes"), "Yes"),
        ("good good bad", {}, ("bad", "good"), "bad"),
        ("good good bad", {"event": "Good"}, ("bad", "good"), "good"),
        ("NA EU EU", {}, ("EU", "NA"), "NA"),
        ("None Mild Mild", {}, ("Mild", "None"), "None"),
        ("NA yes no", {"categorical": "y"}, ("NA", "no", "yes"), None),
        ("10 9 2", {"task": "classification"}, ("2", "9", "10"), None),
        ("1.5 2 3", {}, (), None),
        ("1 2 3", {"task": "regression"}, (), None),
    ],
)
def test_task_classes_and_event(read, targets, keys, classes, event):
    table = read("x,y\n" + "".join(f"{row},{value}\n" for row, value in enumerate(targets.split())), **keys)
    assert table.task.classes == classes
    assert table.task.name == ("classification" if classes else "regression")
    assert (None if table.task.event is None else classes[table.task.event]) == event


def test_transforms(read):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [0.5, 2, 9]})
    assert read(frame, transform="log").target.tolist() == np.log([0.5, 2, 9]).tolist()
    assert read(frame, transform="log1p").target.tolist() == np.log1p([0.5, 2, 9]).tolist()


@pytest.mark.parametrize(
    ("targets", "keys", "message"),
    [
        (range(7), {}, r"7 whole-number values, from 0 to 6.*data\.task"),
        (["a", "a"], {}, "only one class, 'a'"),
        ([None, None], {}, "no value in any row"),
        ([2, 2], {"task": "regression"}, "always 2"),
        ([1.5, 0, 3], {"transform": "log"}, r"data row 2, column 'y': '0' is not positive.*log1p"),
        ([1.5, np.inf, 3], {}, "data row 2.*not a finite"),
        (["0", "1", "l", "1"], {}, "data row 3, column 'y': 'l' is not a number"),
        (["a", "b"], {"task": "regression"}, "'a' is not a number"),
        (["a", "b"], {"transform": "log"}, r"data\.transform has a value for regression"),
        (["a", "b"], {"event": "c"}, r"data\.event names 'c', but the classes are 'a', 'b'"),
        ([f"id{number}" for number in range(99)], {}, "99 classes in 99 rows.*MB.*choose another"),
        ([*range(30), sum(range(30))], {}, "data row 31.*totals row"),
        (["2024-01-01", "2024-01-02"], {}, "holds dates"),
        (list("abcabc"), {"monotone": {"x": "up"}}, "data.monotone is for a number or two classes.*3 classes"),
        ([0.5, -1.5, 2], {"sections": {"forest": {"criterion": "poisson"}}}, "forest.criterion needs.*at least 0"),
        ([0.5, -1.5, 2], {"sections": {"tuning": {"metric": "poisson_deviance"}}}, "at least 0.*down to -1.5"),
    ],
)
def test_targets_that_are_refused(read, targets, keys, message):
    with pytest.raises(UserError, match=message):
        read(pd.DataFrame({"x": np.arange(len(targets)) / 7, "y": targets}), **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"weight": "age"}, "data row 4, column 'age': a blank cannot be a weight.*1 more row"),
        ({"group": "age"}, "data row 4.*names no group"),
        ({"time": "age"}, "data row 4.*no time"),
        ({"time": "region"}, "'north' is not a number"),
        ({"sections": {"split": {"column": "region"}}}, "'north' is not train, validation or test"),
        ({"sections": {"forest": {"class_weight": {"yse": 2}}}}, r"forest\.class_weight names 'yse'"),
        ({"sections": {"report": {"predictors": "age"}}, "exclude": "age"}, r"no predictor \(excluded\)"),
        ({"monotone": {"aeg": "up"}}, "data.monotone names 'aeg'.*no such column"),
        ({"monotone": {"region": "up"}}, "'region', which holds categories"),
        ({"monotone": {"region": "up"}, "indicators": "region"}, "'region', which holds categories"),
        ({"monotone": {"age": "up"}, "exclude": "age"}, r"no predictor \(excluded\)"),
        ({"monotone": {"y": "up"}}, r"no predictor \(the target\)"),
        ({"where": {"region": "nort"}}, "Did you mean 'north'"),
        ({"where": {"age": {"min": "len('a')"}}}, "holds numbers"),
        ({"where": {"age": {"min": 99}}}, "keeps none of the rows"),
        ({"rows": {"from": 7}}, "starts past the 6 rows"),
        ({"predictors": ["age", "y"]}, "which is the target"),
        ({"predictors": ["z*"]}, "matches no column"),
        ({"weight": "y"}, "which is the target"),
        ({"exclude": "*"}, "no column left to predict from"),
    ],
)
def test_keys_that_do_not_fit_the_table(read, keys, message):
    with pytest.raises(UserError, match=message):
        read(PEOPLE, **keys)


def test_a_repeated_name_is_refused_unless_excluded(read):
    text = "a,a,x,y\n1,2,3,u\n2,3,4,v\n"
    with pytest.raises(UserError, match="2 columns named 'a'"):
        read(text)
    assert list(read(text, exclude="a").predictors) == ["x"]


@pytest.mark.parametrize(
    ("limit", "keys"),
    [("MAX_LEVELS", {}), ("MAX_INDICATOR_LEVELS", {"indicators": "region"}), ("MAX_CLASSES", {"target": "region"})],
)
def test_limits_on_levels_and_classes(read, monkeypatch, limit, keys):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UserError, match="the limit is 2"):
        read(PEOPLE, **keys)


@pytest.mark.parametrize(
    ("example", "shape", "classes"),
    [("breast_cancer", (569, 30), 2), ("diabetes", (442, 10), 0), ("wine", (178, 13), 3), ("digits", (1797, 61), 10)],
)
def test_examples(example, shape, classes):
    table = load_table(make_config({"data": {"example": example, "target": "target"}}))
    assert (table.predictors.shape, len(table.task.classes)) == (shape, classes)


def test_a_list_without_brackets_is_recognised(read_column):
    with pytest.raises(UserError, match=r"goes in square brackets: \[x, z\]"):
        read_column([1, 2, 3] * 10, exclude="x, z")
