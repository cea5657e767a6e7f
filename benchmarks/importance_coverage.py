"""Check how often the importances' intervals cover their expected value: python -m benchmarks.importance_coverage."""

import argparse
from dataclasses import dataclass, replace

import numpy as np

import forest
from benchmarks.peers import print_header, print_row
from benchmarks.populations import COLUMNS, Population
from tuner.stats.importance import Estimates, importance_estimates
from tuner.stats.permutation import Shuffles

MEASURES = ("permutation", "corrected")
# The population's columns, then useless ones: a number, one of 20 levels, one like the real ones, and its near copy.
STRONG, WEAK, USELESS = [0, 3, 4], [1, 2], [5, 6, 7, 8]
LEVEL_COUNTS = np.array([-1] * COLUMNS + [-1, 20, -1, -1])


@dataclass(frozen=True)
class Case:
    population: Population
    units: int  # rows, groups or times
    lsize: int = 5


CASES = {
    "2 classes, 200 rows": Case(Population(2), 200, lsize=1),
    "regression, 200 rows": Case(Population(), 200),
    "regression, 1,000 rows": Case(Population(), 1000),
    "5 classes, 300 rows": Case(Population(5), 300),
    "10% class, 500 rows": Case(Population(2, offset=2.2), 500),
    "log-normal target, 200 rows": Case(Population(noise="skewed"), 200),
    "heavy-tailed errors, weights, 300 rows": Case(Population(noise="heavy", weighted=True), 300),
    "2 classes, 40 groups": Case(Population(2, group_size=10), 40, lsize=1),
    "regression, 40 groups": Case(Population(group_size=10), 40),
    "regression, 400 times, persistence 0.8": Case(Population(persistence=0.8), 400),
}


def measure(case: Case, seed: int, trees: int) -> list[Estimates]:
    """Each of `MEASURES` for a forest of a fresh sample."""
    random = np.random.default_rng(seed)
    signal, sample = case.population.draw(case.units, random)
    rows = len(sample)
    unrelated = np.resize(replace(case.population, n_classes=0).draw(case.units, random)[0][:, 0], rows)
    copy = unrelated + 0.3 * random.standard_normal(rows)
    values = np.column_stack([signal, random.random(rows), random.integers(20, size=rows), unrelated, copy])
    roles = {"n_classes": sample.task.n_classes, "weight": sample.weight, "group": sample.group}
    dataset = forest.Dataset.encode(values, sample.target, level_counts=LEVEL_COUNTS, **roles)
    settings = forest.Settings(3, lsize=case.lsize, seed=seed)
    grown, sources = forest.fit(dataset, settings, trees), np.arange(dataset.n_columns)
    buckets = forest.deal_buckets(dataset, seed, sample.time)
    shuffles = Shuffles(dataset, sample, buckets, seed)
    shuffler = forest.out_of_bag_shuffler(grown, settings, dataset, shuffles.rows)
    terms = forest.importance_terms(grown, dataset, settings, ["corrected"], sources, buckets)
    return [shuffles.importance([(1.0, shuffler)], sources), importance_estimates(terms["corrected"])]


def coverage(case: Case, samples: int, trees: int = 100) -> dict[str, dict[str, float]]:
    """For each measure, shares of its intervals. The truth for one sample is the mean value over all the others."""
    found = np.array([measure(case, seed, trees) for seed in range(samples)])
    shares = {}
    for name, (values, low, high) in zip(MEASURES, found.transpose(1, 2, 0, 3), strict=True):
        truth = (values.sum(axis=0) - values) / (samples - 1)
        covers = (low <= truth) & (truth <= high)
        shares[name] = {
            "real": covers[:, STRONG + WEAK].mean(),
            "strong": covers[:, STRONG].mean(),
            "weak": covers[:, WEAK].mean(),
            "useless": covers[:, USELESS].mean(),
            "useless above 0": (low[:, USELESS] > 0).mean(),
            "strongest above 0": (low[:, 0] > 0).mean(),
        }
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="", help="only the cases whose names hold this text")
    parser.add_argument("--samples", type=int, default=200, help="per case")
    options = parser.parse_args()
    titles = ("Real columns", "Strong", "Weak", "Useless", "Useless, above 0", "Strongest, above 0")
    print_header(f"Intervals, % of {options.samples} samples", "Table", "Measure", *titles)
    for name, case in CASES.items():
        if options.cases in name:
            for measure_name, shares in coverage(case, options.samples).items():
                print_row([name, f"`{measure_name}`", *(f"{100 * share:.1f}" for share in shares.values())])


if __name__ == "__main__":
    main()
