"""Write this folder's run, and the scores that it gives to new_rows.csv: python tests/tuner/format_1/remake.py

Once a release has written format 1, leave these files as they are. A later format gets a folder of its own.
"""

import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import tuner
from tuner.predict import predict_file

ROWS = 100
CONFIG = """
name: rents
data: {path: rents.csv, target: rent, transform: log, id: flat, weight: share, indicators: [floor]}
forest: {iterations: [5, 10], numvars: [2, 4], lsize: [3, 6]}
baseline: {iterations: 10}
final: {iterations: 10}
report: {predictors: [area, district]}
"""


def flats(rows, seed):
    random = np.random.default_rng(seed)
    area, district = random.uniform(20, 120, rows).round(1), random.choice(["north", "south", "Süd-Ost", "=1+1"], rows)
    return pd.DataFrame(
        {
            "flat": [f"{number:04}" for number in range(rows)],
            "area": np.where(random.random(rows) < 0.1, np.nan, area),
            "district": district,
            "floor": random.integers(0, 3, rows),
            "listed": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 60, rows), "D"),
            "share": random.integers(1, 4, rows),
            "rent": (area * np.where(district == "north", 15, 10) * random.lognormal(0, 0.1, rows)).round(),
        }
    )


def main():
    flats(ROWS, seed=0).to_csv("rents.csv", index=False)
    new = flats(8, seed=1)
    new.loc[7, ["district", "area", "floor"]] = "east", 500, 9
    new.to_csv("new_rows.csv", index=False)
    Path("rents.yaml").write_text(CONFIG)
    shutil.rmtree("run", ignore_errors=True)
    tuner.tune("rents.yaml", out="run", quiet=True)
    predict_file("run", "new_rows.csv", "new_scores.csv", overwrite=True, quiet=True)
    shutil.rmtree("run/figures")  # like the report, these are large and are made from the rest
    for name in ("run/report.html", "run/.lock", "rents.csv", "rents.yaml"):
        Path(name).unlink(missing_ok=True)


if __name__ == "__main__":
    with chdir(Path(__file__).parent):
        main()
