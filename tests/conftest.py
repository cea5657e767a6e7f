import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public tables, which are not part of the project."""
    folder = os.environ.get("FOREST_TUNER_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FOREST_TUNER_DATA to the folder of public tables")
    return Path(folder)
