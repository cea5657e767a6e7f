"""What the kernels need of numba's undocumented parts, one part at a time, and the cache that is built on them."""

import os
import re
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.extending import intrinsic

import forest
from forest.kernels import internals
from forest.kernels.cache import KernelFiles
from forest.kernels.memory import by_reference

Pair = namedtuple("Pair", "first second")


def total(numbers):
    found = 0
    for index in range(len(numbers)):
        found += numbers[index]
    return found


def first_of(pair):
    return pair.first


def twice_second(pair):
    return 2 * pair.second if pair.second else -1


def entry_point(function, files=None):
    compiled = numba.njit(pipeline_class=internals.EntryCompiler)(function)
    if files:
        internals.cache_in(files, compiled)
    return compiled


def was_compiled(files):
    """Call a kernel as a new process would, and tell whether the cache lacked it."""
    compiled = entry_point(total, files)
    assert compiled(np.arange(5)) == 10
    return bool(compiled.stats.cache_misses)


def test_no_other_module_reaches_into_numba():
    private = re.compile(r"\bnumba\.(core|cpython|misc|np)\b|from numba import .*\b(core|cpython|misc)\b")
    sources = Path(forest.__file__).parent.rglob("*.py")
    assert [source.name for source in sources if private.search(source.read_text("utf-8"))] == ["internals.py"]


def test_an_entry_point_keeps_its_loops_as_written():
    compiled = entry_point(total)
    assert compiled(np.arange(100)) == 4950
    code = compiled.inspect_llvm(compiled.signatures[0])
    assert not re.search(r"<\d+ x i64>", code), "EntryCompiler no longer replaces numba's final optimisation"


@pytest.mark.parametrize("inline", [True, False])
def test_a_routine_is_linked_into_its_caller_with_its_error_model(inline):
    ratio = internals.link_into_callers(lambda top, bottom: top / bottom, inline, "numpy")
    assert entry_point(lambda top: ratio(top, 0.0))(1.0) == np.inf, "link_into_callers no longer sets numba's Flags"


def test_a_references_fields_are_typed():
    found = entry_point(lambda pair: by_reference(pair).second[1])(Pair(1, np.array([2.0, 3.0])))
    assert found == 3, "type_fields, or a helper of cgutils that memory.py uses, has changed"


def test_the_cpus_features_are_found():
    @intrinsic
    def has_avx2(_):
        return numba.boolean(), lambda context, *_: context.get_constant(numba.boolean, internals.has_avx2(context))

    features = numba.config.CPU_FEATURES
    expected = internals.llvm.get_host_cpu_features().get("avx2", False) if features is None else "+avx2" in features
    assert numba.njit(lambda: has_avx2())() == expected, "the third part of magic_tuple no longer lists the features"


def test_a_kernel_is_compiled_once(tmp_path):
    files = KernelFiles(tmp_path / "new", "total")
    assert [was_compiled(files), was_compiled(files)] == [True, False], "cache_in no longer replaces numba's cache"


def test_cached_code_is_not_used_for_fields_in_another_order(tmp_path):
    files, swapped = KernelFiles(tmp_path, "first_of"), namedtuple("Pair", "second first")
    assert [entry_point(first_of, files)(kind(1, 2)) for kind in (Pair, swapped)] == [1, 2]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[: len(whole) // 2], lambda whole: whole[:900] + b"\xff" * 50 + whole[950:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_file_is_compiled_again_and_mended(tmp_path, damage):
    files = KernelFiles(tmp_path, "total")
    was_compiled(files)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [was_compiled(files), was_compiled(files)] == [True, False]


def test_with_nowhere_to_write_a_kernel_runs_uncached(tmp_path):
    (tmp_path / "file").touch()
    files = KernelFiles(tmp_path / "file" / "cache", "total")
    assert was_compiled(files) and was_compiled(files)


def test_on_a_disk_that_fills_a_kernel_runs_uncached(tmp_path, monkeypatch):
    def fill_up(path, content, write=Path.write_bytes):
        write(path, content[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    files = KernelFiles(tmp_path, "total")
    assert was_compiled(files) and was_compiled(files)


def test_a_disabled_compiler_is_named_by_the_command(tmp_path):
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{row % 7},{row % 11}.5\n" for row in range(100)))
    ended = subprocess.run(
        [sys.executable, "-m", "tuner", "tune", "table.csv", "--target", "y", "--out", "run", "--quiet"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, len(ended.stderr.splitlines())) == (2, 1), ended.stderr
    assert ended.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")


def test_code_under_a_field_that_is_none_is_not_compiled():
    linked = internals.link_into_callers(twice_second, inline=False, error_model="numpy")
    compiled = entry_point(lambda pair: linked(by_reference(pair)))
    assert (compiled(Pair(1, None)), compiled(Pair(1, 4))) == (-1, 8)
