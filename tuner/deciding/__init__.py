"""From the blend's probabilities to decisions: calibration, then a threshold. Both go by the plan's choosing rows."""

from tuner.deciding.calibration import choose_calibration
from tuner.deciding.threshold import Decision, choose_decision

__all__ = ["Decision", "choose_calibration", "choose_decision"]
