import pytest

from tuner.execution.throughput import Throughput


@pytest.mark.parametrize(("tree_seconds", "expected"), [(None, 4), (30, 4), (2, 16), (0.125, 256), (1e-6, 1000)])
def test_a_wave_lasts_the_time_given_or_one_tree_per_slot(tree_seconds, expected):
    throughput = Throughput(block_seconds=0.5)
    if tree_seconds:
        throughput.record(n_trees=8, slots=4, seconds=2 * tree_seconds)
    blocks = list(throughput.wave(range(10, 1010), slots=4, seconds=8))
    assert [tree for block in blocks for tree in block] == list(range(10, 10 + expected))
    assert all(blocks) and len(blocks) % 4 == 0
