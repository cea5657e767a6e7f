from types import SimpleNamespace

from tuner import code_version
from tuner.storage import write_text


def test_the_hash_follows_the_sources_and_not_their_place(tmp_path):
    def hashed(place, kernel):
        write_text(tmp_path / place / "tuner/cli.py", "")
        write_text(tmp_path / place / "forest/kernels/split.py", kernel)
        return code_version.source_hash(tmp_path / place)

    assert hashed("here", "a = 1") == hashed("there", "a = 1") != hashed("edited", "a = 2")


def test_the_hash_follows_the_libraries(monkeypatch):
    before = code_version.code_hash()
    assert code_version.code_hash.__wrapped__() == before
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [SimpleNamespace(version="99")])
    assert code_version.code_hash.__wrapped__() != before
