"""What several charts must show alike."""

from tuner.presentation.folder import RunFolder
from tuner.report.plots import Axis


def score_axis(run: RunFolder) -> Axis:
    """For models set side by side."""
    better = "higher" if run.metric.higher_is_better else "lower"
    return Axis(f"{run.metric_label} ({better} is better)", percent=run.metric.is_share)
