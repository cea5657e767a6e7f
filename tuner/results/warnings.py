"""Which of the statistical checks a run is put through, and on which rows."""

from tuner import stats
from tuner.results.findings import Findings
from tuner.search.space import describe
from tuner.search.study import Study


def data_warnings(study: Study) -> list[stats.RunWarning]:
    """Those that need no forest: leaking predictors, and rows repeated across the split."""
    table, train, seed = study.table, study.split.train, study.config.seed
    shared = (study.dataset.values, study.dataset.level_counts, study.schema.names, study.whole, train, ~train)
    keys = dict(table.keys.items()) | ({} if table.ids is None else {str(table.ids.name): table.ids})
    found = stats.leak_warnings(*shared, seed) + stats.repeat_warnings(*shared, table.row_numbers, keys, seed)
    if table.target_warning:
        found.append(stats.RunWarning("dropped_class", table.target_warning, (table.target_name,)))
    return found


def result_warnings(findings: Findings) -> list[stats.RunWarning]:
    study, fit, rows = findings.study, findings.fit, findings.headline_rows
    sample, classes = study.samples[findings.headline_part], study.table.classes
    found = stats.rare_class_warnings(study.whole, classes, rows)

    held_out = [part for part in study.samples if part != "oob"]
    for part in held_out[:1]:
        masks = study.split.scored_parts()
        oob, held = (stats.estimate(study.metric, study.samples[p], fit.predictions[masks[p]]) for p in ("oob", part))
        found += stats.gap_warnings(study.metric, oob, held, study.split.is_by_time)
    for model in ("linear", "constant", "forest"):
        predictions = findings.predictions[model][rows]
        if few_rows := stats.few_rows_warnings(model, sample, predictions, study.table.row_numbers[rows]):
            found += few_rows  # an outlying target weighs on every model, and once is enough to say so
            break

    if study.config.tuning.rule == "lowest":  # `simplest` seeks out the edge
        found += _edge_warnings(findings)
    squared = stats.score(stats.squared_metric(len(classes)), sample, fit.predictions[rows]) ** (1 if classes else 2)
    return found + stats.plateau_warnings(fit.trees, fit.noise, max(squared, study.least_loss))


def _edge_warnings(findings: Findings) -> list[stats.RunWarning]:
    """`auto` stops short of all predictors, or of lsize 1, only where a limit was set. A wider range is no remedy."""
    space = findings.space
    chosen = describe(findings.choice.chosen.settings, findings.study.table.classes)
    for key, limit in (("numvars", space.grid.numvars[-1]), ("lsize", space.grid.rules[0].lsize)):
        if key in space.raced and chosen[key] == limit:
            del chosen[key]
    return stats.edge_warnings(chosen, findings.tried, space.most_numvars) + _cut_short_warnings(findings)


def _cut_short_warnings(findings: Findings) -> list[stats.RunWarning]:
    """A limit on numvars that ended the search while the error was still clearly falling."""
    space, limit = findings.space, findings.space.grid.numvars[-1]
    is_limited = "numvars" in space.raced and 1 < limit < space.most_numvars
    if not is_limited or any(trial.settings.numvars < limit for trial in findings.choice.ties):
        return []
    # The saved config turns a time budget into max_numvars and must give the same summary, so both are named.
    message = (
        f"The search stopped at numvars {limit:,} of {space.most_numvars:,} while the error was still falling, so a "
        "larger one may do better. Raise tuning.time_budget or tuning.max_numvars to find out."
    )
    return [stats.RunWarning("cut_short", message)]
