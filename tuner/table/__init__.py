"""Reading tables: files become columns of cells, and cells become numbers, dates or categories."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tuner.table.recipe import read_by_recipe
from tuner.table.table import Chunk, LeftOut, RowCounts, Table

if TYPE_CHECKING:
    import pandas as pd

    from tuner.config import Config

__all__ = ["Chunk", "LeftOut", "RowCounts", "Table", "load_table", "read_by_recipe"]


def load_table(config: Config, frame: pd.DataFrame | None = None) -> Table:
    """Read the config's table, or a DataFrame in its place."""
    from tuner.table import loading  # scoring needs no config, and should not wait for its imports

    return loading.load(config, frame)
