"""Tables of other libraries, as pandas DataFrames."""

from typing import Any

import pandas as pd


def as_pandas(table: Any) -> pd.DataFrame | None:
    """A pandas, polars or Arrow table as a pandas DataFrame.

    Parameters
    ----------
    table : object
        Anything.

    Returns
    -------
    DataFrame or None
        None if it is no such table.
    """
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas") and hasattr(table, "columns"):
        return table.to_pandas(integer_object_nulls=True)  # as floats, long ids beside a gap would lose digits
    return None
