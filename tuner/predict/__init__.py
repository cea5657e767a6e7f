"""Scoring new data with a finished run."""

from tuner.predict.entry import load_model, predict_file, predict_frame
from tuner.predict.profile import training_profile
from tuner.predict.summary import ScoringSummary

__all__ = ["ScoringSummary", "load_model", "predict_file", "predict_frame", "training_profile"]
