"""Find held-out rows that the forest has in effect seen: by a shared key, as exact copies or as near copies."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from tuner.stats.numerics import blocks, one_blas_thread, unit_ranks
from tuner.stats.sample import Sample
from tuner.stats.subsamples import assign_folds, at_most
from tuner.warnings.record import RunWarning
from tuner.words import listing

REPEATED = 0.02  # of the held-out rows; fewer hardly move a score
NEARLY_REPEATED = 0.25  # rows have a close neighbour by chance far more often than an exact copy
NEIGHBOURS = 50
# How many times closer than the next row the nearest 1, 2, 3 ... must be to count as twins.
TWIN_GAPS = np.maximum(5 ** (1 / np.arange(1, NEIGHBOURS)), 1.5)
PROBES = 200
FINE_VALUES = 20
MAX_SEARCHED_CELLS = 1_000_000
MAX_COLUMNS = 50
EXAMPLES = 3
ADVICE = "name the column that identifies them in data.group"


def repeat_warnings(
    values: np.ndarray,
    level_counts: np.ndarray,
    names: Sequence[str],
    whole: Sample,
    train: np.ndarray,
    held_out: np.ndarray,
    row_numbers: np.ndarray,
    keys: Mapping[str, pd.Series] | None = None,
    seed: int = 1,
    derived: Collection[str] = (),
) -> list[RunWarning]:
    """Without held-out rows, a fold of the training rows stands in: repeats flatter out-of-bag figures just as much.

    `derived` columns only restate others, so they do not count towards how near two rows are.
    """
    kind = "held-out" if held_out.any() else "out-of-bag"
    if not held_out.any():
        held_out = train & (assign_folds(whole, seed) == 0)
    seen, new = np.flatnonzero(train & ~held_out), np.flatnonzero(held_out)
    if not len(seen) or not len(new):
        return []

    def warning(code: str, rows: np.ndarray, share: float, how: str, remedy: str, columns: list[str]) -> RunWarning:
        examples = tuple(np.asarray(row_numbers)[rows[:EXAMPLES]].tolist())
        message = (
            f"{share:.0%} of the {kind} rows {how} (for example {'row' if len(examples) == 1 else 'rows'} "
            f"{listing(examples)}), so the scores may be too good for new cases. {remedy}."
        )
        return RunWarning(code, message, tuple(columns), examples)

    found = []
    for name, key in (keys or {}).items():
        codes = pd.factorize(pd.Series(key))[0]
        shared = new[(codes[new] >= 0) & np.isin(codes[new], codes[seen])]
        if len(shared) >= REPEATED * len(new):
            how = f"share their “{name}” with a training row"
            remedy = f"To keep such rows together, name “{name}” in data.group"
            found.append(warning("repeated_keys", shared, len(shared) / len(new), how, remedy, [name]))
    if found:
        return found

    random = np.random.default_rng(seed)
    copies = _copies(values, whole.target, seen, new, random)
    if len(copies) >= max(REPEATED * len(new), 2):
        remedy = f"Remove duplicates or, if such rows are one case, {ADVICE}"
        return [warning("repeated_rows", copies, len(copies) / len(new), "repeat a training row exactly", remedy, [])]

    own, probes = np.flatnonzero([name not in derived for name in names]), at_most(new, PROBES, seed)
    twinned, share, columns = _near_copies(values, own, level_counts, whole, seen, probes, random)
    if share:
        suspects = [names[index] for index in columns if index in own]
        hint = f", perhaps {listing([f'“{name}”' for name in suspects[:EXAMPLES]])}" if suspects else ""
        how, remedy = "nearly repeat a training row", f"If such rows are one case, {ADVICE}{hint}"
        return [warning("repeated_rows", twinned, share, how, remedy, suspects)]
    return []


def _copies(
    values: np.ndarray, target: np.ndarray, seen: np.ndarray, new: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The new rows that equal a seen one, target included; none if unrelated cases would coincide about as often."""

    def matching(hashes: np.ndarray) -> np.ndarray:
        return new[pd.Series(hashes[new]).isin(hashes[seen]).to_numpy()]

    def mixed(hashes: np.ndarray, column: np.ndarray) -> np.ndarray:
        return hashes * np.uint64(1_000_003) ^ pd.util.hash_array(column + 0.0)  # adding 0 makes -0.0 into 0.0

    ordered = np.sort(values[at_most(seen, 1000, 0)], axis=0)
    finest, *others = np.argsort(-(ordered[1:] > ordered[:-1]).sum(axis=0), kind="stable")
    hashes = np.zeros(len(values), dtype=np.uint64)
    for count, index in enumerate(others):
        hashes = mixed(hashes, values[:, index])
        if count in (2, 15) and not len(matching(hashes)):  # a few columns tell most tables' rows apart
            return new[:0]
    predictors = mixed(hashes, values[:, finest])
    copies = matching(mixed(predictors, target))
    # Shuffling one column parts true copies, but leaves most of the coincidences of a table with few values.
    by_chance = len(matching(mixed(mixed(hashes, random.permutation(values[:, finest])), target)))
    if len(copies) <= 3 * by_chance + 3 * np.sqrt(by_chance):
        return new[:0]
    # Cases that merely look alike often differ in their target, and copies do not.
    targets_of_alike = pd.Series(target).groupby(predictors).transform("nunique").to_numpy()
    return copies if np.mean(targets_of_alike[copies] > 1) < 0.25 else new[:0]


def _near_copies(
    values: np.ndarray,
    columns: np.ndarray,
    level_counts: np.ndarray,
    whole: Sample,
    seen: np.ndarray,
    probes: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, float, list[int]]:
    """The probes that have twins, their share (0 if it is no cause for concern) and the columns that look like keys."""
    columns = at_most(columns, MAX_COLUMNS, 0)
    seen = at_most(seen, min(MAX_SEARCHED_CELLS // len(columns), 50_000), 0)
    nothing: tuple[np.ndarray, float, list[int]] = probes[:0], 0.0, []
    if min(len(probes), len(seen)) < 10:
        return nothing
    points = values[np.ix_(np.concatenate([probes, seen]), columns)].astype(np.float64)
    for position in np.flatnonzero(level_counts[columns] >= 0):
        codes = pd.factorize(points[:, position], use_na_sentinel=False)[0]
        points[:, position] = random.permutation(codes.max() + 1)[codes]  # neighbouring levels are not alike
    points = unit_ranks(points)

    has_twin, twin, stranger = _twins(points, len(probes))
    share = float(has_twin.mean())
    if share < NEARLY_REPEATED or share < NEARLY_REPEATED + 1.25 * _twins_by_chance(points, len(probes), random):
        return nothing
    probes, twin, stranger = probes[has_twin], seen[twin[has_twin]], seen[stranger[has_twin]]

    def disagreement(others: np.ndarray) -> float:
        return float(whole.task.distances(whole.target[probes], whole.target[others]).mean())

    # Twins flatter the scores only if they tell more about a row's target than its other neighbours do.
    if not disagreement(twin) < 0.6 * disagreement(stranger):
        return nothing
    own = values[probes]
    is_key = ((own == values[twin]).mean(axis=0) > 0.95) & ((own == values[stranger]).mean(axis=0) < 0.02)
    return probes, share, np.flatnonzero(is_key & (own == np.round(own)).all(axis=0)).tolist()


def _twins_by_chance(points: np.ndarray, n_probes: int, random: np.random.Generator) -> float:
    """The share with twins once the finer columns are shuffled. Columns of few values form clumps of their own."""
    is_fine = (np.diff(np.sort(points, axis=0), axis=0) > 0).sum(axis=0) >= FINE_VALUES
    shuffled = np.where(is_fine | ~is_fine.any(), random.permuted(points, axis=0), points)
    return float(_twins(shuffled, n_probes)[0].mean())


def _twins(points: np.ndarray, n_probes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each probe: whether some rows are far closer than the rest, its nearest row, and the first of the rest."""
    probes, seen = points[:n_probes], points[n_probes:]
    lengths = np.square(seen).sum(axis=1)
    count = min(NEIGHBOURS, len(seen) // 4)
    nearest = np.empty((n_probes, count), dtype=np.intp)
    with one_blas_thread():
        for block in blocks(n_probes, len(seen)):
            nearest[block] = np.argpartition(lengths - 2 * probes[block] @ seen.T, count - 1, axis=1)[:, :count]
    distances = np.linalg.norm(seen[nearest] - probes[:, None], axis=2)
    order = np.argsort(distances, axis=1, kind="stable")
    nearest, distances = np.take_along_axis(nearest, order, axis=1), np.take_along_axis(distances, order, axis=1)
    is_gap = distances[:, 1:] > TWIN_GAPS[: count - 1] * distances[:, :-1]
    beyond_last_gap = count - 1 - np.argmax(is_gap[:, ::-1], axis=1)
    return is_gap.any(axis=1), nearest[:, 0], nearest[np.arange(n_probes), beyond_last_gap]
