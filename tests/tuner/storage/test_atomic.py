import errno

import pytest

from tuner.errors import UserError
from tuner.storage import atomic_path, write_text


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), UserError)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "a.txt"
    write_text(path, "old")
    with pytest.raises(raised), atomic_path(path) as scratch:
        scratch.write_text("half of the n")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    write_text(tmp_path / "file", "")
    with pytest.raises(UserError, match=r"Cannot write .*inside\.txt"):
        write_text(tmp_path / "file" / "inside.txt", "")
