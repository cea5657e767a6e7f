"""Reading tables: files become columns of cells, and cells become numbers, dates or categories."""

from tuner.table.table import Chunk, LeftOut, RowCounts, Table

__all__ = ["Chunk", "LeftOut", "RowCounts", "Table"]
