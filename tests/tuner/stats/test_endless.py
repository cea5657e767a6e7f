import numpy as np
import pytest

from forest import Dataset, Grid, Settings, StopRule, sweep
from tuner.stats import Sample, endless_estimate, endless_losses, row_losses, squared_metric, tree_noise


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_few_trees_foretell_the_loss_of_many(n_classes):
    random = np.random.default_rng(1)
    values = random.normal(size=(3000, 4))
    target = values[:, 0] + random.normal(size=3000)
    target = np.digitize(target, [-0.5, 0.5][: n_classes - 1]) if n_classes else target
    train = np.arange(3000) < 500
    dataset = Dataset.encode(values, target, n_classes=n_classes, train=train)
    sample, metric = Sample(target, n_classes).take(~train), squared_metric(n_classes)

    def tally(trees):
        return sweep(dataset, Settings(2), Grid((2,), (StopRule(1, 0, 0.0),)), trees, scored=~train, spread=True)

    of_many = row_losses(metric, sample, tally(range(100, 500)).predictions()).mean()
    small = [tally(range(start, start + 5)) for start in range(0, 50, 5)]
    plain = np.mean([row_losses(metric, sample, few.predictions()) for few in small])
    endless = np.mean([endless_losses(sample, few.predictions(), few.tree_variance(), few.counts) for few in small])
    noise = np.mean([tree_noise(sample, few.tree_variance()) for few in small])
    assert plain > 1.08 * of_many
    assert endless == pytest.approx(of_many, rel=0.025)
    assert plain - noise / 5 == pytest.approx(endless)


def test_rows_with_one_tree_are_left_out():
    found = endless_estimate(
        Sample(np.zeros(3)), np.array([3.0, 3, 99]), np.array([10, 10, np.nan]), np.array([2, 2, 1])
    )
    assert found.value == pytest.approx(2)
