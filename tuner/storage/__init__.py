"""Writing files safely: whole or not at all, harmless in a spreadsheet, one process to a run folder."""

from tuner.storage.atomic import atomic_path, check_may_replace, write_bytes, write_text
from tuner.storage.lock import LOCK_NAME, folder_lock, recover
lazy from tuner.storage.tables import read_table, table_writer, write_table

__all__ = [
    "LOCK_NAME",
    "atomic_path",
    "check_may_replace",
    "folder_lock",
    "read_table",
    "recover",
    "table_writer",
    "write_bytes",
    "write_table",
    "write_text",
]
