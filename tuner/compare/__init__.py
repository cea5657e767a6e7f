"""`tuner compare`: two run folders -> the rows fair to both -> a verdict and tables -> text or a page."""

from pathlib import Path

from tuner.compare.comparison import Comparison
from tuner.compare.differences import choice_section, config_section, data_section, importance_section, score_section
from tuner.compare.fairness import cautions, obstacle
from tuner.compare.pairing import Unpaired, pair_held_out, pair_on_file
from tuner.compare.verdict import no_verdict, paired_verdict
from tuner.presentation.folder import RunFolder
from tuner.presentation.gains import predicted

__all__ = ["Comparison", "compare"]


def compare(run_a: Path, run_b: Path, data: Path | None = None) -> Comparison:
    """What differs between two runs, and which predicts better: on the rows that both held out, or on `data`."""
    a, b = RunFolder(Path(run_a)), RunFolder(Path(run_b))
    try:
        if reason := obstacle(a, b):
            raise Unpaired(reason)
        pair = pair_held_out(a, b) if data is None else pair_on_file(a, b, Path(data))
        verdict = paired_verdict(a, b, pair, cautions(a, b, on_new_data=data is not None))
    except Unpaired as unpaired:
        verdict = no_verdict(str(unpaired))
    sections = [
        make(a, b) for make in (score_section, choice_section, config_section, data_section, importance_section)
    ]
    return Comparison(_labels(a.path, b.path), (a.path, b.path), (predicted(a), predicted(b)), verdict, sections)


def _labels(a: Path, b: Path) -> tuple[str, str]:
    """The folders' names, or as much of their paths as tells them apart."""
    first, second = a.resolve().parts, b.resolve().parts
    depth = next((n for n in range(1, len(first) + 1) if first[-n:] != second[-n:]), 1)
    return str(Path(*first[-depth:])), str(Path(*second[-depth:]))
