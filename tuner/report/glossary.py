"""The terms that a report uses, for a reader who has not run it."""

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.words import capital

GENERAL = {
    "Random forest": "Many decision trees, each grown on a random draw of the rows, whose predictions are combined.",
    "Out-of-bag (OOB)": "A training row scored only by the trees whose draw missed it, as if it were new.",
    "Validation and test rows": "Rows kept from every tree. Test rows also take no part in choosing the settings.",
    "95% interval": "The range in which the figure would probably lie on all new rows like these.",
    "Optimistic": "Measured on the rows that picked the winner, and so likely to flatter it.",
    "iterations": "The number of trees. The elbow is where more of them stop making a difference.",
    "numvars": "How many predictors, drawn at random, each split may choose from. Also called mtry.",
    "lsize": "A node splits only if it holds at least twice this many rows; a row drawn twice counts twice.",
    "Tie": "A setting whose gap from the best, compared row by row, could be chance.",
    "Untuned forest": "lsize 1, and numvars at the square root of the predictors (a third of them in regression).",
}
CLASSIFICATION = {
    "Precision": "Of the rows that the forest puts in a class, the share that belong there.",
    "Recall": "Of the rows that belong in a class, the share that the forest finds.",
    "False positive rate": "Of the rows outside a class, the share that are wrongly put in it.",
}


def glossary(run: RunFolder) -> dict[str, str]:
    used = {name for figures in run.summary["scores"]["forest"].values() for name in figures or {}}
    metrics = {capital(metric.label): f"{capital(metric.meaning)}." for name, metric in METRICS.items() if name in used}
    return GENERAL | metrics | (CLASSIFICATION if run.classes else {})
