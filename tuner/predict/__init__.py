"""Scoring new data with a finished run."""

from tuner.predict.entry import load_model, predict_file, predict_frame
from tuner.predict.profile import training_profile
from tuner.predict.summary import ScoringSummary
lazy from tuner.predict.explaining import explain_file, explain_frame

__all__ = [
    "ScoringSummary",
    "explain_file",
    "explain_frame",
    "load_model",
    "predict_file",
    "predict_frame",
    "training_profile",
]
