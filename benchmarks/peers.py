"""Calling the peers that need an environment of their own, and printing results side by side."""

import os
import pickle
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
# These have no build for Python 3.15. `make peers` installs them from peers-requirements.txt.
ON_PYTHON_3_14 = ("oneDAL", "CatBoost", "onnxruntime", "quantile-forest")


def call[Result](library: str, function: Callable[..., Result], *arguments: object) -> Result:
    """Run a function of `benchmarks.portable` where `library` is installed: here, or in a fresh process of the peers'.

    Arguments and result travel as pickles, so the function does its own timing. A missing peer ends the benchmark.
    """
    if library not in ON_PYTHON_3_14:
        return function(*arguments)
    python = peers_python(library)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "call.pickle")
        file.write_bytes(pickle.dumps(partial(function, *arguments)))
        if subprocess.run([python, "-E", "-m", "benchmarks.portable", file], cwd=ROOT).returncode:
            raise SystemExit(f"{library} failed, as shown above. If it is missing, run: make peers")
        return pickle.loads(file.read_bytes())


def peers_python(library: str) -> Path:
    environment = Path(os.environ.get("FOREST_TUNER_PEERS", ROOT / ".venv-peers")).absolute()
    if not (python := environment / "bin/python").exists():
        raise SystemExit(f"{library} needs the peers' environment, {environment}. Make it with: make peers")
    return python


def geometric_mean(ratios: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(columns)
    print("|" + "---|" * len(columns))


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(_cell_text, cells)) + " |", flush=True)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:,.0f}" if 1000 <= cell < 1e6 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
