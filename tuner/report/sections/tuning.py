"""What the search tried, and how the error moved."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tuner.presentation.folder import RunFolder
from tuner.presentation.page import PageSection
from tuner.presentation.wording import count, names, plain, sentences
from tuner.report.plots import BLUE, GREEN, GREY, INK, RED, Axis, Chart, Heatmap, Series, Style, XYPlot
from tuner.words import PART_NAMES, capital, listing, number

CURVES: dict[str, tuple[Style, str]] = {"oob": ("line", BLUE), "validation": ("dashed", RED)}
AXIS_LABELS = {
    "numvars": "numvars (predictors tried per split)",
    "lsize": "lsize (a node needs 2 × lsize rows to split)",
    "depth": "depth (0 is unlimited)",
    "max_leaves": "max_leaves (0 is unlimited)",
}


def tuning(run: RunFolder) -> PageSection:
    where = PART_NAMES[run.search["choose_on"]]
    has_folds = run.search.get("folds") or run.details["origins"]
    folds = f", pooled over {run.choosing_rows} (out-of-bag curves are the last one's)" * bool(has_folds)
    trees = run.settings["trees"]
    sizes = "up to " * (trees.nunique() > 1) + count(trees.max(), "tree")
    lead = sentences(
        f"After the number of trees, {count(len(run.settings), 'setting')} of {listing(run.swept)} were compared by "
        f"{where} {run.metric.label}{folds}, with {sizes} each."
        if run.swept
        else "Only the number of trees was swept: every other setting had a single value.",
        f"A band is the {'approximate ' * (where == PART_NAMES['oob'])}95% interval.",
        "Ties are judged row by row, which is sharper." * bool(run.swept),
    )
    charts = [*_iterations(run), *_settings(run), *_selection(run), *_costs(run)]
    return PageSection("tuning", "Tuning the forest", lead, charts, run.details.get("notes") or [], unfolded=2)


def _limit(run: RunFolder) -> float | None:
    """The first curve's limit of many trees. The later sweep estimates it again, and the page must give one figure."""
    start, table = run.search["start"], run.settings
    if set(run.swept) <= set(start) and "oob_endless" in table:
        again = table.loc[(table[list(start)] == pd.Series(start)).all(axis=1), "oob_endless"].dropna()
        if len(again):
            return again.iloc[0]
    return run.search.get("endless")


def _iterations(run: RunFolder) -> Iterator[Chart]:
    table = run.table("iterations.csv")
    numbers = table.filter(["iterations", *_figure_columns(table), "oob_rows"])
    parts = _parts(numbers)
    if not parts:
        return
    series, show = _curves(run, numbers, numbers["iterations"]), run.metric.show
    elbow, limit = run.search.get("elbow"), _limit(run)
    if limit is not None:
        series.append(Series("Limit of many trees", "level", GREY, y=[limit]))
    if elbow:
        series.append(Series("Elbow", "rule", INK, [elbow]))
    known = numbers.dropna(subset=parts[0])
    first, last = (
        f"{show(row[parts[0]])} with {count(row['iterations'], 'tree')}"
        for row in known.iloc[[0, -1]].to_dict("records")
    )
    start = listing(
        [f"{key} {plain(value)}" for key, value in run.search["start"].items() if key in AXIS_LABELS and value]
    )
    reading = sentences(
        f"At {start}, the {PART_NAMES[parts[0]]} {run.metric.label}",
        f"goes from {first} to {last}." if len(known) > 1 else f"is {last}.",
        f"Past the elbow at {elbow:,}, more trees change little."
        if elbow
        else "No elbow was found." * (len(known) > 1),
        f"At these settings, the limit of many trees is about {show(limit)}." if limit is not None else "",
    )
    plot = XYPlot(
        _number_axis("Number of trees", numbers["iterations"]), _error_axis(run), series, numbers["iterations"]
    )
    yield Chart("iterations", f"{capital(run.metric.label)} by number of trees", reading, numbers, plot)


def _settings(run: RunFolder) -> Iterator[Chart]:
    if not run.swept:
        return
    table, caveat = _comparable(run.settings)
    for setting in sorted(run.swept, key="numvars".__ne__):
        if setting == "numvars":
            yield _setting_curve(run, setting, *_comparable(run.table("numvars.csv")))
        else:
            yield _setting_curve(run, setting, _slice(run, table, [setting]), caveat)
    if {"numvars", "lsize"} <= set(run.swept):
        yield _surface(run, _slice(run, table, ["numvars", "lsize"]), caveat)


def _comparable(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The figures that the choice was made on, and a sentence on them. Fewer trees alone would raise an error."""
    parts = _parts(table)
    if all(f"{part}_endless" in table and table[f"{part}_endless"].notna().any() for part in parts):
        ends = ("", "_low", "_high")
        limits = {part + end: table.get(f"{part}_endless{end}", np.nan) for part in parts for end in ends}
        return table.assign(**limits), "Figures are estimates for the limit of many trees."
    return table, "Clear losers got fewer trees, which makes them look a little worse." * (table["trees"].nunique() > 1)


def _slice(run: RunFolder, table: pd.DataFrame, free: list[str]) -> pd.DataFrame:
    """The combinations in which every setting but the `free` ones has its chosen value."""
    fixed = table[[setting for setting in run.swept if setting not in free]].astype("str").fillna("")
    return table[(fixed == fixed[table["chosen"] == 1].iloc[0]).all(axis=1)]


def _setting_curve(run: RunFolder, setting: str, table: pd.DataFrame, caveat: str) -> Chart:
    table = table.sort_values(setting)
    numbers = table.filter([setting, *_figure_columns(table), "trees", "tie", "chosen"])
    values, label = numbers[setting], AXIS_LABELS.get(setting, setting)
    texts = ["none" if pd.isna(value) else plain(value) for value in values]
    if values.dtype.kind in "if" and (values > 0).all():
        axis, x = _number_axis(label, values), values.to_numpy(float)
    else:  # words, or a 0 that means no limit and so has no place on a number line
        axis, x = Axis(label, names=texts), np.arange(len(values), dtype=float)

    part = run.search["choose_on"]
    ties, chosen = (numbers["tie"] == 1).to_numpy(), (numbers["chosen"] == 1).to_numpy()
    early = (numbers["trees"] < numbers["trees"].max()).to_numpy()
    series = _curves(run, numbers, x)
    series.append(Series("", "dots", CURVES[part][1], x[~early], numbers[part][~early]))
    if early.any():
        series.append(Series("Fewer trees", "rings", CURVES[part][1], x[early], numbers[part][early]))
    series += [
        Series("Chosen", "rule", INK, x[chosen]),
        Series("Ties", "rug", GREEN, x[ties]),
    ]

    tied = [text for text, is_tie in zip(texts, ties & ~chosen, strict=True) if is_tie]
    held = listing([f"{other} {plain(run.final[other])}" for other in run.swept if other != setting])
    merit = numbers[part] if run.metric.higher_is_better else -numbers[part]
    best, worst = merit.fillna(-np.inf).argmax(), merit.fillna(np.inf).argmin()
    at_best, at_worst = run.show_apart(*numbers[part].iloc[[best, worst]])
    moves = f"is best at {setting} {texts[best]} ({at_best}) and worst at {texts[worst]} ({at_worst})"
    moves = f"stays at {at_best}" if at_best == at_worst else moves
    span = f"the {PART_NAMES[part]} {run.metric.label} {moves}."
    if len(tied) == len(texts) - 1:
        about_ties = "but every value tried ties with the best"
    elif len(tied) > 6:
        about_ties = f"in a tie with {len(tied)} other values from {tied[0]} to {tied[-1]}"
    else:
        about_ties = f"in a tie with {listing(tied)}" if tied else "and no other value tried ties with it"
    choice = f"The choice is {texts[chosen.argmax()]}, {about_ties}."
    passed_over = _passed_over(run, numbers["trees"].iloc[best], f"The value {texts[best]}") * (not chosen[best])
    reading = sentences(f"At {held}, {span}" if held else capital(span), choice, passed_over, caveat)
    plot = XYPlot(axis, _error_axis(run), series, x)
    return Chart(setting, f"{capital(run.metric.label)} by {setting}", reading, numbers, plot)


def _surface(run: RunFolder, table: pd.DataFrame, caveat: str) -> Chart:
    part, show = run.search["choose_on"], run.metric.show
    numbers = table.filter(["numvars", "lsize", *_parts(table), "trees", "tie", "chosen"]).dropna(subset=part)
    column, numvars = pd.factorize(numbers["numvars"], sort=True)
    row, lsizes = pd.factorize(numbers["lsize"], sort=True)
    # Shading by rank keeps the good settings apart, however bad the worst are.
    merit = numbers[part] if run.metric.higher_is_better else -numbers[part]
    best, worst = numbers.loc[merit.idxmax()], numbers.loc[merit.idxmin()]
    ties, chosen = (numbers["tie"] == 1).to_numpy(), (numbers["chosen"] == 1).to_numpy()
    plot = Heatmap(
        Axis(AXIS_LABELS["numvars"], names=[plain(value) for value in numvars]),
        Axis("lsize (half the rows needed to split)", names=[plain(value) for value in lsizes]),
        column,
        row,
        merit.rank(pct=True) - 0.5 / len(merit),
        (f"{capital(run.metric.label)}, by rank", show(worst[part]), show(best[part])),
        series=[
            Series("Ties with the best", "rings", INK, column[ties & ~chosen], row[ties & ~chosen]),
            Series("Chosen", "dots", RED, column[chosen], row[chosen]),
        ],
    )
    reading = sentences(
        f"The best drawn is numvars {best['numvars']:,.0f} with lsize {best['lsize']:,.0f}, at "
        f"{show(best[part])}; the worst drawn scores {show(worst[part])}.",
        _passed_over(run, best["trees"], "That setting") * (not best["chosen"]),
        f"Of {len(numbers):,} settings drawn, {ties.sum():,} tie for best."
        if ties.sum() > 1
        else "No other setting drawn ties.",
        caveat,
    )
    return Chart("surface", "numvars and lsize together", reading, numbers, plot)


def _passed_over(run: RunFolder, trees: float, subject: str) -> str:
    """Why the best figure drawn is not the chosen one: only settings that got every tree can be chosen."""
    if trees >= run.settings["trees"].max():
        return ""
    return f"{subject} was dropped after {count(int(trees), 'tree')}, so its better figure is less sure."


def _selection(run: RunFolder) -> Iterator[Chart]:
    if not run.has("selection.csv"):
        return
    table = run.table("selection.csv").sort_values("predictors")
    numbers = table.filter(["predictors", "error", "error_low", "error_high", "chosen"])
    kept, show = numbers["predictors"], run.metric.show
    chosen, whole = numbers.loc[numbers["chosen"].idxmax()], numbers.iloc[-1]
    series = [
        Series("", "line", BLUE, kept, numbers["error"], numbers.get("error_low", ()), numbers.get("error_high", ())),
        Series("", "dots", BLUE, kept, numbers["error"]),
        Series("Smallest set that ties with the best", "rule", INK, [chosen["predictors"]]),
    ]
    selected = run.search.get("selected")
    reading = (
        f"The smallest set that ties with the best has {count(chosen['predictors'], 'predictor')}"
        f"{f' ({names(selected, 12)})' if selected else ''}. It scores {show(chosen['error'])}, against "
        f"{show(whole['error'])} for {whole['predictors']:,.0f}, on rows that took no part in ranking them."
    )
    plot = XYPlot(_number_axis("Predictors kept", kept), _error_axis(run), series, kept)
    yield Chart("selection", f"{capital(run.metric.label)} by predictors kept", reading, numbers, plot)


def _costs(run: RunFolder) -> Iterator[Chart]:
    costs = [cost for cost in run.search.get("costs") or [] if cost["error"] is not None]
    if len(costs) < 2:
        return
    costs.sort(key=lambda cost: cost["seconds"])
    numbers = pd.DataFrame(
        [
            {key: value for key, value in cost["settings"].items() if key in run.swept}
            | {"seconds": cost["seconds"], run.search["choose_on"]: cost["error"], "chosen": int(cost["chosen"])}
            for cost in costs
        ]
    )
    seconds, error, chosen = numbers["seconds"], numbers[run.search["choose_on"]], numbers["chosen"] == 1

    def described(cost: dict) -> str:
        settings = ", ".join(f"{key} {plain(value)}" for key, value in cost["settings"].items() if key in run.swept)
        return f"({settings}) takes {number(cost['seconds'], 2)} s and scores {run.metric.show(cost['error'])}"

    ends = [(f"The {end} timed", cost) for end, cost in (("quickest", costs[0]), ("slowest", costs[-1]))]
    told = [("The chosen setting", cost) for cost in costs if cost["chosen"]] + [
        end for end in ends if not end[1]["chosen"]
    ]
    series = [
        Series("Other settings", "rings", BLUE, seconds[~chosen], error[~chosen]),
        Series("Chosen", "dots", RED, seconds[chosen], error[chosen]),
    ]
    plot = XYPlot(
        Axis("Seconds per 100 trees, on one thread", from_zero=True), _error_axis(run), series, seconds, error
    )
    reading = sentences("Times are for 100 trees.", *(f"{name} {described(cost)}." for name, cost in told))
    yield Chart("time", f"{capital(run.metric.label)} by time to fit", reading, numbers, plot)


def _parts(table: pd.DataFrame) -> list[str]:
    return [part for part in CURVES if part in table and table[part].notna().any()]


def _figure_columns(table: pd.DataFrame) -> list[str]:
    return [part + end for part in _parts(table) for end in ("", "_low", "_high")]


def _curves(run: RunFolder, table: pd.DataFrame, x: pd.Series | np.ndarray) -> list[Series]:
    """Only the curve that the choice rests on gets a band: two would overlap and hide each other."""
    series = []
    for part in _parts(table):
        style, colour = CURVES[part]
        low, high = (table.get(part + end, ()) if part == run.search["choose_on"] else () for end in ("_low", "_high"))
        if len(table) == 1:  # a line through one point would not show
            style = "dots" if style == "line" else "rings"
        series.append(Series(capital(PART_NAMES[part]), style, colour, x, table[part], low, high))
    return series


def _number_axis(label: str, values: pd.Series) -> Axis:
    """Logarithmic when the values crowd at the low end."""
    low, high = values.min(), values.max()
    crowded = high >= 20 * low and values.median() < low + (high - low) / 4
    return Axis(label, log=bool(crowded), whole=values.dtype.kind == "i")


def _error_axis(run: RunFolder) -> Axis:
    return Axis(run.metric_label, percent=run.metric.is_share)
