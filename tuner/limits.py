"""Limits on input, set well above what real studies bring. Past one we refuse before allocating."""

MAX_CELLS = 1_000_000_000  # rows x columns of a table that is held in memory
MAX_SHEET_CELLS = 100_000_000  # the rectangle around a worksheet's filled cells
MAX_COLUMNS = 200_000
MAX_LINE_BYTES = 16 * 2**20

# A compressed file may expand freely up to the allowance; beyond it, by this factor at most.
EXPANSION_ALLOWANCE_BYTES = 256 * 2**20
MAX_EXPANSION = 200

MAX_CLASSES = 1_000
MAX_LEVELS = 100_000  # of one categorical predictor
MAX_INDICATOR_LEVELS = 1_000
MAX_TARGET = 1e100  # in size, and its inverse is the least range: squared errors must neither overflow nor vanish

MAX_TREES = 2**16  # the forest's own, which is too slow to import for checking a config
MAX_ROUNDS = 20_000
MAX_BOOSTERS = 300  # combinations of boosting's settings
MAX_SWEEP_VALUES = 20_000  # of one setting
MAX_SWEEP_SETTINGS = 100_000  # combinations of all settings but iterations
MAX_FOLDS = 1_000
MAX_REPEATS = 100
FEWEST_SUBGROUP_ROWS = 10  # a smaller level's figures get no intervals

MAX_CONFIG_BYTES = 2**20
MAX_CONFIG_DEPTH = 10
MAX_CONFIG_VALUES = 250_000  # after aliases are expanded
