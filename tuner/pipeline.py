"""The order of a run's stages: read, plan, fit the learners, evaluate, explain, write the run folder and its report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from forest import Model
from tuner.config import Config
from tuner.conformal import fit_intervals
from tuner.errors import UserError
from tuner.evaluation import LaterRows, cross_validate, data_warnings, evaluate, interval_coverage, score_warnings
from tuner.execution import Checkpoints, Clock, MemoryBudget, Progress, Resources, TimeBudget, Workers
from tuner.execution.checkpoints import CHECKPOINTS_NAME
from tuner.execution.machine import thread_count
from tuner.explain import describe_model, measure_importance, sample_contributions
from tuner.learners import LEARNERS, ForestFit
from tuner.modelling import fit_models
from tuner.problem import Problem
from tuner.report import write_report
from tuner.resampling import plan_for
from tuner.results import files
from tuner.results.findings import Findings
from tuner.results.folder import check_may_write, default_folder, holds_run, run_identity, writing_run
from tuner.results.summary import summarise
from tuner.saved_model import saved_model
from tuner.stats.diagnostics import profiles
from tuner.storage import folder_lock
from tuner.table import Table, load_table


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
        clock = Clock(started, lambda: progress.compile_seconds)
        with clock.timing("read"), progress.stage("Reading the table"), _reading_threads(jobs):
            table = load_table(config, frame)
            identity = run_identity(config, table.content_hash)
        folder = folder or default_folder(config, identity)
        if not overwrite and holds_run(folder, identity):
            progress.note("This run is already finished. Add --overwrite to do it again.")
            return folder
        check_may_write(folder, identity, overwrite, config.data.path)

        resources = _resources(config, table, folder, jobs, cluster, clock, progress)
        with clock.timing("encode"):
            problem = Problem.of(table, plan_for(table, config), config, resources.threads)
        for learner in LEARNERS:
            learner.check(problem, config, resources)

        with folder_lock(folder):
            with resources.workers, writing_run(folder, identity) as staging:
                check_may_write(folder, identity, overwrite, config.data.path)  # another may have just finished
                if resources.checkpoints.found:
                    progress.note("Found an interrupted run; whatever it finished on this data and config is reused.")
                summary = _tune(config, table, problem, resources, staging, folder)
                del table, problem  # the report reads every row's predictions back, in the memory that these leave

                files.write_json(staging / "summary.json", summary | {"seconds": clock.timings()})
                with clock.timing("report"), progress.stage("Writing the report"):
                    write_report(staging)
                files.write_json(staging / "summary.json", summary | {"seconds": clock.timings()})
            resources.checkpoints.clear()
    return folder


def fit_alone(config: Config, frame: pd.DataFrame, jobs: int | None) -> Model:
    """Only the model: nothing is evaluated, shown or written."""
    table, clock = load_table(config, frame), Clock(0.0, lambda: 0.0)
    resources = _resources(config, table, None, jobs, None, clock, Progress(quiet=True))
    problem = Problem.of(table, plan_for(table, config), config, resources.threads)
    models = fit_models(problem, config, resources)
    return saved_model(table, models.problem, models.chosen, True, resources.threads)


def _tune(
    config: Config, table: Table, problem: Problem, resources: Resources, staging: Path, folder: Path
) -> dict[str, Any]:
    """Write every file but the report and the summary, and return that."""
    timing, stage, threads = resources.clock.timing, resources.progress.stage, resources.threads
    with timing("checks"), stage("Checking the table"):
        warnings = data_warnings(table, problem)
        column_profiles = profiles(problem.dataset.values, problem.schema.columns)

    resources.time.refits = len(table) / problem.training_rows if config.final.rows == "all" else 0.0
    if later_rows := LaterRows.of(table, config):
        resources.time.refits += int(later_rows.fold.fitted.sum()) / problem.training_rows
    models = fit_models(problem, config, resources)
    if models.decision and models.decision.shortfall:  # an outer fold makes do with the nearest threshold
        raise UserError(f"{config.locate(f'decision.{config.decision.rule}')} {models.decision.shortfall}")
    resources.time.reserve_refits(models.chosen.seconds)
    with timing("outer"):
        evaluation = evaluate(models, cross_validate(table, problem, config, resources))

    problem = models.problem  # it knows how classes are predicted
    fits, forest = models.fits, next(fit for fit in models.fits if isinstance(fit, ForestFit))
    with timing("importance"):
        importance = measure_importance(problem, forest, models.blend.parts, config, resources)
    later_score = None
    if later_rows:
        with timing("later_rows"):
            later_score = later_rows.score(models, evaluation, config, resources)
        warnings += later_score.warnings
    scored = Model(models.chosen.members, problem.schema, table.task.classes, calibration=models.chosen.calibration)
    with timing("contributions"), stage("Explaining a sample of rows"):
        contributions = sample_contributions(table, problem, scored, threads)
    with timing("diagnostics"):
        warnings += score_warnings(evaluation, table.row_numbers, problem.plan)
        findings = Findings(
            config=config,
            table=table,
            problem=problem,
            profiles=column_profiles,
            models=models,
            evaluation=evaluation,
            later_rows=later_score,
            importance=importance.assign(shap=contributions.importance),
            contributions=contributions.details,
            description=describe_model(problem, scored, importance, column_profiles, table.charted, threads),
            warnings=[*warnings, *(w for fit in fits for w in fit.warnings)],
            notes=[*(note for fit in fits for note in fit.notes), *resources.notes],
        )
        summary = summarise(findings)
    with timing("intervals"):
        intervals = fit_intervals(problem, models.blend, threads)
        summary |= interval_coverage(evaluation, models, intervals, threads)
    with timing("refit"):
        model = saved_model(table, problem, models.chosen, config.final.rows == "all", threads)
        model = replace(model, intervals=intervals and intervals.recoded(problem.schema, model.schema))

    with timing("save"), stage("Writing the run folder"):
        files.write_config(staging, config, resources.pinned, folder)
        files.write_findings(staging, findings, model)
    return summary


def _resources(
    config: Config,
    table: Table,
    folder: Path | None,
    jobs: int | None,
    cluster: str | None,
    clock: Clock,
    progress: Progress,
) -> Resources:
    memory = MemoryBudget(config.tuning.memory_budget_bytes, held=int(table.predictors.memory_usage().sum()))
    threads = min(thread_count(jobs), memory.check_table(len(table), table.predictors.shape[1], table.task.n_classes))
    time = TimeBudget(clock, config.tuning.time_budget_seconds, threads, len(table) * (4 * table.task.n_classes + 8))
    checkpoints = Checkpoints(folder and folder / CHECKPOINTS_NAME)
    workers = Workers(threads, cluster, checkpoints, memory, progress)
    return Resources(threads, workers, checkpoints, memory, time, clock, progress)


@contextmanager
def _reading_threads(jobs: int | None) -> Iterator[None]:
    """Hold Arrow to --jobs as well. Its setting is the whole process's, so it is put back."""
    before = pyarrow.cpu_count()
    pyarrow.set_cpu_count(thread_count(jobs))
    try:
        yield
    finally:
        pyarrow.set_cpu_count(before)
