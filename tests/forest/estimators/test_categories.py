import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import ensemble

from forest import RandomForestRegressor

FRAME = pd.DataFrame({"size": np.arange(120) % 5 / 2, "code": np.arange(120) % 6 * 10})
ODD = FRAME["code"].to_numpy() // 10 % 2  # one split finds it among categories, but not among numbers


def stump(categorical_features, forest=RandomForestRegressor):
    return forest(1, max_depth=1, bootstrap=False, categorical_features=categorical_features)


@pytest.mark.parametrize(
    ("X", "chosen"),
    [
        (FRAME, ["code"]),
        (FRAME, pd.Index(["code"])),
        (FRAME, (1,)),
        (FRAME, [False, True]),
        (FRAME.astype({"code": "category"}), "from_dtype"),
        (FRAME.assign(code=pd.Categorical(FRAME["code"], ordered=True)), ["code"]),
        (FRAME.to_numpy(), [1]),
        (FRAME.to_numpy(np.float32), np.array([False, True])),
        (FRAME.to_numpy().astype(str), [1]),
        (FRAME.astype({"code": str}).to_numpy(), [1]),
    ],
)
def test_every_form_picks_the_columns_and_finds_the_split_that_scikit_learn_does(X, chosen):
    with warnings.catch_warnings(action="error"):
        ours = stump(chosen).fit(X, ODD)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # it warns of an array that it made itself
        theirs = stump(chosen, ensemble.RandomForestRegressor).fit(X, ODD)
    assert ours.is_categorical_.tolist() == theirs.is_categorical_.tolist() == [False, True]
    assert ours.predict(X).tolist() == theirs.predict(X).tolist() == ODD.tolist()
    assert hasattr(ours, "feature_names_in_") == hasattr(theirs, "feature_names_in_")


def test_lists_and_arrow_tables_have_categories_too():
    rows = [[size, f"c{code}"] for size, code in FRAME.to_numpy()]
    assert_array_equal(stump([1]).fit(rows, ODD).predict(rows), ODD)
    assert_array_equal(stump(["code"]).fit(pa.table(FRAME), ODD).predict(pa.table(FRAME)), ODD)


@pytest.mark.parametrize("chosen", [None, "from_dtype", [], [False, False]])
def test_numbers_stay_numbers_and_text_stays_categories_unless_chosen(chosen):
    assert stump(chosen).fit(FRAME, ODD).is_categorical_ is None
    assert stump(chosen).fit(sparse.csr_array(FRAME), ODD).is_categorical_ is None
    assert stump(chosen).fit(FRAME.astype({"code": str}), ODD).is_categorical_.tolist() == [False, True]


def test_gaps_and_new_codes_are_scored_and_the_callers_table_is_untouched():
    frame = FRAME.assign(code=FRAME["code"].replace(50, np.nan))
    model = stump(["code"]).fit(frame, ODD)
    assert frame["code"].dtype == np.float64
    gap, known, new = model.predict(pd.DataFrame({"size": 0.0, "code": [np.nan, 20, 99]}))
    assert (gap, known) == (1, 0) and new in (0, 1)


@pytest.mark.parametrize("chosen", ["code", 1, ["cod"], [2], [-1], [True], [0.5], ["code", None]], ids=str)
def test_what_scikit_learn_refuses_is_refused_by_name(chosen):
    for forest in (RandomForestRegressor, ensemble.RandomForestRegressor):
        with pytest.raises(ValueError, match="categorical_features"):
            stump(chosen, forest).fit(FRAME, ODD)


def test_names_need_a_table_and_categories_a_dense_one():
    with pytest.raises(ValueError, match="without feature names"):
        stump(["code"]).fit(FRAME.to_numpy(), ODD)
    with pytest.raises(NotImplementedError, match="sparse"):
        stump([1]).fit(sparse.csr_array(FRAME), ODD)
