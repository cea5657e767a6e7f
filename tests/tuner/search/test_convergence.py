import numpy as np
import pytest

from forest import Dataset, Grid, Settings, StopRule, sweep
from tuner.search.convergence import limit_estimate, limit_losses, tree_noise
from tuner.stats import Sample
from tuner.task import task_of


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_few_trees_foretell_the_loss_of_many(n_classes):
    random = np.random.default_rng(1)
    values = random.normal(size=(3000, 4))
    target = values[:, 0] + random.normal(size=3000)
    target = np.digitize(target, [-0.5, 0.5][: n_classes - 1]) if n_classes else target
    train = np.arange(3000) < 500
    dataset = Dataset.encode(values, target, n_classes=n_classes, train=train)
    sample = Sample(target, task_of(n_classes)).take(~train)

    def tally(trees):
        return sweep(dataset, Settings(2), Grid((2,), (StopRule(1, 0, 0.0),)), trees, scored=~train, spread=True)

    of_many = sample.squared_errors(tally(range(100, 500)).predictions()).mean()
    small = [tally(range(start, start + 5)) for start in range(0, 50, 5)]
    plain = np.mean([sample.squared_errors(few.predictions()) for few in small])
    limit = np.mean([limit_losses(sample, few.predictions(), few.tree_variance(), few.counts) for few in small])
    noise = np.mean([tree_noise(sample, few.tree_variance()) for few in small])
    assert plain > 1.08 * of_many
    assert limit == pytest.approx(of_many, rel=0.025)
    assert plain - noise / 5 == pytest.approx(limit)


def test_rows_with_one_tree_are_left_out():
    sample = Sample(np.zeros(3))
    losses = limit_losses(sample, np.array([3.0, 3, 99]), np.array([10, 10, np.nan]), np.array([2, 2, 1]))
    found = limit_estimate(sample, losses)
    assert found.value == pytest.approx(2)
