"""Check the importances' intervals against known truths: python -m benchmarks.importance_coverage."""

from collections import defaultdict

import numpy as np

import forest
from benchmarks.peers import print_header, print_row
from benchmarks.populations import COLUMNS, Population
from tuner import stats

RUNS = 200
NOISE_COLUMNS = ("0/1", "20 values", "continuous", "20 levels", "200 levels", "one value a group")
IMPORTANCE_CASES = {
    "2 classes, 200 rows": (Population(2), 200),
    "2 classes, 2,000 rows": (Population(2), 2000),
    "5 classes, 600 rows": (Population(5), 600),
    "regression, 600 rows": (Population(), 600),
    "log-normal target, weights, 600 rows": (Population(noise="skewed", weighted=True), 600),
    "pure-noise target, 600 rows": (Population(strength=0), 600),
    "2 classes, 80 groups": (Population(2, group_size=10), 80),
    "regression, 80 groups": (Population(group_size=10), 80),
}


def false_importance(
    case: tuple[Population, int], runs: int, trees: int = 200, lsize: int = 1
) -> dict[str, tuple[np.ndarray, float]]:
    """For each measure, how often the interval excludes zero: for each noise column, and for the strongest column."""
    excludes_zero = defaultdict(list)
    for seed in range(runs):
        random = np.random.default_rng(seed)
        signal, sample = case[0].draw(case[1], random)
        rows = len(sample)
        noise = [random.integers(count, size=rows) for count in (2, 20, 2**40, 20, 200)]
        noise.append(random.random(rows)[np.arange(rows) if sample.group is None else sample.group])
        level_counts = np.array([-1] * (COLUMNS + 3) + [20, 200, -1])
        roles = {"n_classes": sample.task.n_classes, "weight": sample.weight, "group": sample.group}
        dataset = forest.Dataset.encode(
            np.column_stack([signal, *noise]), sample.target, level_counts=level_counts, **roles
        )
        settings = forest.Settings(3, lsize=lsize, seed=seed)
        found = forest.importances(
            forest.fit(dataset, settings, trees), dataset, settings, ("permutation", "corrected")
        )
        for measure in ("permutation", "corrected"):
            low, high = stats.estimate_from_error(*found[measure], sample)
            excludes_zero[measure].append((low > 0) | (high < 0))
    shares = {measure: np.mean(each, axis=0) for measure, each in excludes_zero.items()}
    return {measure: (each[COLUMNS:], float(each[0])) for measure, each in shares.items()}


def main() -> None:
    title = f"Intervals that exclude zero, % of {RUNS} forests"
    print_header(title, "Table", "Measure", *NOISE_COLUMNS, "all noise", "strongest column")
    for name, case in IMPORTANCE_CASES.items():
        for measure, (noise, strongest) in false_importance(case, RUNS).items():
            print_row([name, measure, *(f"{100 * share:.1f}" for share in (*noise, noise.mean(), strongest))])


if __name__ == "__main__":
    main()
