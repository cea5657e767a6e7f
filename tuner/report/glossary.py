"""The terms that a report uses, for a reader who has not run it."""

from tuner.metrics import METRICS
from tuner.presentation.folder import RunFolder
from tuner.words import capital

GENERAL = {
    "Random forest": "Many decision trees, each grown on a random draw of the rows, whose predictions are combined.",
    "Out-of-bag (OOB)": "A training row scored only by the trees whose draw missed it, as if it were new.",
    "Validation and test rows": "Rows kept from the model that is scored on them. Test rows also make no choice.",
    "Chosen model": "The one that is saved: the tuned forest, boosting, the linear model, or a blend of them.",
    "95% interval": "The range in which the figure would probably lie on all new rows like these.",
    "Optimistic": "Measured on the rows that picked the winner, and so likely to flatter it.",
    "iterations": "The number of trees. The elbow is where more of them stop making a difference.",
    "numvars": "How many predictors, drawn at random, each split may choose from. Also called mtry.",
    "lsize": "A node splits only if it holds at least twice this many rows; a row drawn twice counts twice.",
    "Tie": "A setting whose gap from the best, compared row by row, could be chance.",
    "Untuned forest": "lsize 1, and numvars at the square root of the predictors (a third of them in regression).",
}
BOOSTING = {
    "Boosting": "Small trees grown one round after another, each to correct the errors of those before it.",
    "Shape": "How a booster's trees grow: symmetric (one test a level), random (random cuts) or best-first.",
}
BLEND = {"Blend": "A weighted mean of several models' predictions. A model that adds nothing gets no weight."}
OUTER = {"Outer folds": "Each is held out in turn while the whole search runs again on the other rows."}
ORIGINS = {"Rolling origin": "A point in time. A model of all earlier rows is scored on the span that follows it."}
NAIVE = {"Naive forecast": "The last known value, or that of the same season. A forecast must beat it to be of use."}
CLASSIFICATION = {
    "Precision": "Of the rows that the model puts in a class, the share that belong there.",
    "Recall": "Of the rows that belong in a class, the share that the model finds.",
    "Threshold": "The probability from which a row is flagged. Lowering it catches more, with more false alarms.",
    "False positive rate": "Of the rows outside a class, the share that are wrongly put in it.",
}


def glossary(run: RunFolder) -> dict[str, str]:
    used = {name for figures in run.summary["scores"]["model"].values() for name in figures or {}}
    metrics = {capital(metric.label): f"{capital(metric.meaning)}." for name, metric in METRICS.items() if name in used}
    optional = [
        (BOOSTING, run.has("rounds.csv")),
        (BLEND, run.kind == "blend" or len(run.details["candidates"]) > 1),
        (OUTER, run.details["outer"]),
        (ORIGINS, run.details["origins"]),
        (NAIVE, "naive" in run.details),
        (CLASSIFICATION, run.classes),
    ]
    return GENERAL | {term: text for terms, is_used in optional if is_used for term, text in terms.items()} | metrics
