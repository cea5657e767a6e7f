import pandas as pd

SMALL = {"forest": {"iterations": 10, "numvars": 2, "lsize": 10}, "report": {"importance": ["impurity"]}}


def test_a_found_id_is_carried_as_a_declared_one_is(quick_tune, noisy_table, tmp_path):
    ids = [f"{7 * row * row + 3:08}" for row in range(200)]
    frame = noisy_table(200).assign(order=range(200), customer_id=ids)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    found, declared = (quick_tune(path, data=data, **SMALL) for data in ({}, {"id": "customer_id"}))
    assert found.predictions["customer_id"].tolist() == ids
    pd.testing.assert_frame_equal(found.predictions, declared.predictions)
    pd.testing.assert_frame_equal(found.predict(path), declared.predict(path))
    assert found.refit(path, tmp_path / "with", quiet=True).predict(path)["customer_id"].tolist() == ids

    without = frame.drop(columns="customer_id")
    assert "customer_id" not in found.predict(without)
    assert "customer_id" not in found.refit(without, tmp_path / "without", quiet=True).predictions
