"""Packing a subtree's rows side by side. Scattered over a large table, nearly every read of them misses the cache."""

from forest.kernels.compile import routine
from forest.kernels.lanes import LANES, load, store
from forest.kernels.layout import Work
from forest.kernels.memory import Record


@routine
def pack_rows(work: Work, packed: Work, branch: Record) -> None:
    """Move the branch into `packed`, with all that is read by row number. Its rows keep their order."""
    row_bytes = work.table.n_columns * work.table.code_bytes
    for place in range(branch.size + branch.scored_size):
        in_bag = place < branch.size
        row = work.search.rows[branch.start + place if in_bag else branch.scored_start + place - branch.size]
        packed.search.rows[place] = place
        source, target = work.table.by_row + row * row_bytes, packed.table.by_row + place * row_bytes
        for at in range(0, row_bytes, LANES):
            store(target + at, load(source + at))
        if in_bag:
            packed.bag.samples[2 * place] = work.bag.samples[2 * row]
            packed.bag.samples[2 * place + 1] = work.bag.samples[2 * row + 1]
            if work.bag.weighted:
                packed.bag.draws[place] = work.bag.draws[row]
        else:
            packed.scores.places[place] = work.scores.places[row]
    branch.start, branch.scored_start, branch.free = 0, branch.size, branch.size + branch.scored_size
