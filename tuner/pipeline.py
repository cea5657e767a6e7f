"""The recipe: read, split, sweep iterations, sweep numvars, grow the final forest, compare it, write the run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from tuner.config import Config
from tuner.execution import CHECKPOINTS_NAME, MemoryBudget, Progress, Workers
from tuner.execution.machine import thread_count
from tuner.report import write_report
from tuner.results import files
from tuner.results.details import gather_details
from tuner.results.findings import Findings
from tuner.results.folder import check_may_write, default_folder, holds_run, run_identity, writing_run
from tuner.results.summary import summarise
from tuner.results.warnings import data_warnings, result_warnings
from tuner.search import sizes
from tuner.search.baselines import simple_baselines, untuned_forest
from tuner.search.choice import choose_settings
from tuner.search.clock import Clock
from tuner.search.final import grow_final, refit_on_all_rows, score_final
from tuner.search.importance import measure_importance
from tuner.search.iterations import sweep_iterations
from tuner.search.race import within_time
from tuner.search.selection import select_predictors, selection_rotations
from tuner.search.space import Space, plan_space
from tuner.search.study import Study, encode
from tuner.split import split_rows
from tuner.stats.diagnostics import profiles
from tuner.storage import folder_lock
from tuner.table import load_table


def run_pipeline(
    config: Config,
    frame: pd.DataFrame | None,
    folder: Path | None,
    jobs: int | None,
    cluster: str | None,
    overwrite: bool,
    quiet: bool,
    started: float,
) -> Path:
    """Return the run folder. All that can be refused is refused before it is touched."""
    with Progress(quiet) as progress:
        clock = Clock(started, config.tuning.time_budget_seconds, lambda: progress.compile_seconds)
        with clock.timing("read"), progress.stage("Reading the table"), _reading_threads(jobs):
            table = load_table(config, frame)
            identity = run_identity(config, table.digest)
        folder = folder or default_folder(config, identity)
        if not overwrite and holds_run(folder, identity):
            progress.note("This run is already finished. Add --overwrite to do it again.")
            return folder
        check_may_write(folder, identity, overwrite, config.data.path)

        memory = MemoryBudget(config.tuning.memory_budget_bytes, held=int(table.predictors.memory_usage().sum()))
        most_threads = memory.check_table(len(table), table.predictors.shape[1], len(table.classes))
        workers = Workers(min(thread_count(jobs), most_threads), cluster, folder / CHECKPOINTS_NAME, memory, progress)
        with clock.timing("encode"):
            split = split_rows(table, config)
            study = Study(
                config, table, split, *encode(table, split.train, workers.threads), workers, memory, progress, clock
            )
        space = sizes.within_memory(study, plan_space(study))
        if config.tuning.select_predictors:
            selection_rotations(study)

        with folder_lock(folder), workers, writing_run(folder, identity) as staging:
            check_may_write(folder, identity, overwrite, config.data.path)  # another process may have just finished
            if workers.resumed:
                progress.note("Found an interrupted run; whatever it finished on this data and config is reused.")
            summary = _tune(study, space, staging, folder)
            del study, table  # the report reads every row's predictions back, in the memory that these leave

            files.write_json(staging / "summary.json", summary | {"seconds": clock.timings()})
            with clock.timing("report"), progress.stage("Writing the report"):
                write_report(staging)
            files.write_json(staging / "summary.json", summary | {"seconds": clock.timings()})
    return folder


def _tune(study: Study, space: Space, staging: Path, folder: Path) -> dict[str, Any]:
    """Write every file but the report and the summary, and return that."""
    config, timing = study.config, study.clock.timing
    study.clock.reserve_for_writing(len(study.table) * (4 * len(study.table.classes) + 8))

    # What cannot be cut short comes first, so that a time budget knows how much is left for the rest.
    with timing("checks"), study.progress.stage("Checking the table"):
        warnings = data_warnings(study)
        column_profiles = profiles(study.dataset.values, study.schema.columns)
    with timing("baselines"):
        simple = simple_baselines(study)

    with timing("iterations"):
        curve = sweep_iterations(study, space.start)
    with timing("numvars"):
        space = within_time(study, space, study.clock.seconds["iterations"] / curve.trees)
        choice = choose_settings(study, space, sizes.sweep_trees(study, curve.elbow or curve.trees))
        settings = choice.chosen.settings
        size = sizes.final_trees(study, space, settings, choice.chosen.convergence)
    with timing("selection"):
        selection = select_predictors(study, settings) if config.tuning.select_predictors else None
    with timing("baselines"):
        untuned, untuned_trees = untuned_forest(study, space.untuned, curve)
    with timing("final"):
        forest = grow_final(study, settings, size)
    with timing("scoring"):
        fit = score_final(study, forest)
    with timing("importance"):
        importance = measure_importance(study, forest)

    baselines = {"default_forest": untuned, **simple}
    findings = Findings(study, space, curve, choice, selection, fit, baselines, untuned_trees, importance)
    with timing("diagnostics"):
        summary = summarise(findings, warnings + result_warnings(findings))
        details = gather_details(findings, forest, column_profiles)
    if config.final.rows == "all":
        with timing("refit"):
            forest = refit_on_all_rows(study, forest)

    with timing("save"), study.progress.stage("Writing the run folder"):
        files.write_config(staging, findings, folder)
        files.write_model(staging, findings, forest)
        files.write_tables(staging, findings)
        files.write_json(staging / "details.json", details)
    return summary


@contextmanager
def _reading_threads(jobs: int | None) -> Iterator[None]:
    """Hold Arrow to --jobs as well. Its setting is the whole process's, so it is put back."""
    before = pyarrow.cpu_count()
    pyarrow.set_cpu_count(thread_count(jobs))
    try:
        yield
    finally:
        pyarrow.set_cpu_count(before)
