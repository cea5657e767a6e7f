"""Writing files safely: whole or not at all, harmless in a spreadsheet, one process to a run folder."""

from tuner.storage.atomic import atomic_path, write_bytes, write_text
from tuner.storage.lock import LOCK_NAME, folder_lock
from tuner.storage.tables import has_columns, read_table, table_writer, write_table

__all__ = [
    "LOCK_NAME",
    "atomic_path",
    "folder_lock",
    "has_columns",
    "read_table",
    "table_writer",
    "write_bytes",
    "write_table",
    "write_text",
]
