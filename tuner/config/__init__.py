"""The config: its model, and reading and writing it as YAML."""

from tuner.config.boosting_settings import BOOSTING_SETTINGS
from tuner.config.forest_settings import FOREST_SETTINGS
from tuner.config.loading import dump_config, load_config, make_config
from tuner.config.model import Config
from tuner.config.values import Range, values_of

__all__ = [
    "BOOSTING_SETTINGS",
    "FOREST_SETTINGS",
    "Config",
    "Range",
    "dump_config",
    "load_config",
    "make_config",
    "values_of",
]
