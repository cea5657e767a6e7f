"""Reading tables: files become columns of cells, and cells become numbers, dates or categories."""

lazy import pandas as pd

from tuner.table.recipe import read_by_recipe
from tuner.table.table import Chunk, LeftOut, RowCounts, Table, row_hashes
lazy from tuner.config import Config
lazy from tuner.table import loading

__all__ = ["Chunk", "LeftOut", "RowCounts", "Table", "load_table", "read_by_recipe", "row_hashes"]


def load_table(config: Config, frame: pd.DataFrame | None = None) -> Table:
    """Read the config's table, or a DataFrame in its place."""
    return loading.load(config, frame)
