"""What several charts must show alike."""

import colorsys

from tuner.presentation.folder import RunFolder
from tuner.report.plots import BLUE, PALETTE, RED, Axis

GOLDEN_TURN = 0.381966  # hues this far apart stay spread, however many there are


def score_axis(run: RunFolder) -> Axis:
    """For models set side by side."""
    better = "higher" if run.metric.higher_is_better else "lower"
    return Axis(f"{run.metric_label} ({better} is better)", percent=run.metric.is_share)


def class_colour(run: RunFolder, index: int) -> str:
    """A class's own, whichever others a chart shows."""
    if run.event is not None:
        return RED if index == run.event else BLUE
    if index < len(PALETTE):
        return PALETTE[index]
    channels = colorsys.hls_to_rgb(index * GOLDEN_TURN % 1, (0.36, 0.48, 0.6)[index % 3], 0.6)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
