import pandas as pd
import pytest

from tuner.config import make_config
from tuner.table import load_table, read_by_recipe


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Load a path, a DataFrame, or a file's content. Keywords are keys of `data`; `sections` holds the others."""

    def read(data, sections=None, **keys):
        frame = data if isinstance(data, pd.DataFrame) else None
        path = save(data) if isinstance(data, str | bytes) else data
        source = {"path": path} if frame is None else {}
        return load_table(make_config({"data": {"target": "y", **source, **keys}, **(sections or {})}), frame)

    return read


@pytest.fixture
def read_column(read):
    """Load cells as the column x of a file with this separator, beside a plain predictor and a target."""

    def read_column(cells, separator=",", **keys):
        rows = [separator.join([f'"{cell}"', str(row % 3), "ab"[row % 2]]) for row, cell in enumerate(cells)]
        return read("\n".join([separator.join("xzy"), *rows]), **keys)

    return read_column


@pytest.fixture
def score(save):
    """The one chunk that a table's recipe makes of small new data."""

    def score(table, data):
        (chunk,) = read_by_recipe(table.recipe, save(data, "new.csv") if isinstance(data, str | bytes) else data)
        return chunk

    return score
