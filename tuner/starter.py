"""`tuner init`: describe a table's columns, and write a short config that runs as it is."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tuner.config import Config, make_config
from tuner.config.loading import relative_path
from tuner.config.reference import SCHEMA_PATH
from tuner.errors import UserError, listed, quoted
from tuner.storage import check_may_replace, write_text
from tuner.table import Table, load_table
from tuner.table.likely import likeliest_group
from tuner.table.predictors import UnreadableColumns
from tuner.table.table import Profile

_MOST_COMMENTED = 10


def write_starter(
    data: Path, target: str, task: str | None = None, out: Path | None = None, overwrite: bool = False
) -> str:
    """Write the config, and return the text to show."""
    keys = {"path": data, "target": target, "task": task or "auto"}
    config = make_config({"data": keys})
    out = out or Path(f"{config.name}.yaml")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise UserError(f"A config's name ends in .yaml, and {out} does not. Give another name with --out.")
    check_may_replace(out, overwrite)

    unreadable: dict[str, str] = {}
    try:
        table = load_table(config)
    except UnreadableColumns as error:
        # What settles these is a key in the config, so write one that runs without them and says how to go on.
        unreadable = error.problems
        try:
            table = load_table(make_config({"data": {**keys, "exclude": list(unreadable)}}))
        except UserError:
            raise error from None
    write_text(out, "\n".join(_config_lines(config, table, unreadable, out.parent)) + "\n")
    command = f'"{out}"' if " " in str(out) else out
    return "\n".join([*_description(table, unreadable), "", f"Wrote {out}. Run it with: tuner tune {command}"])


def _description(table: Table, unreadable: dict[str, str]) -> Iterator[str]:
    gaps = table.rows.read - table.rows.used
    yield f"{table.source}: {table.rows.read:,} rows" + (f", of which {gaps:,} have no target" if gaps else "")
    yield from table.notes
    yield ""
    target = Profile("categorical", gaps, len(table.task.classes)) if table.task.classes else Profile.of(table.target)
    columns: list[tuple[str, Profile | None, str]] = [
        (table.target_name, Profile(target.kind, gaps, target.distinct), f"target ({table.task.name})"),
        *((str(name), Profile.of(values), "predictor") for name, values in table.predictors.items()),
        *(
            (column.name, column.profile, f"left out: {'see below' if column.name in unreadable else column.reason}")
            for column in table.left_out
        ),
    ]
    rows = [("column", "kind", "gaps", "distinct", "use")]
    for name, profile, use in columns:
        figures = (profile.kind, f"{profile.gaps:,}", f"{profile.distinct:,}") if profile else ("", "", "")
        label = table.variable_labels.get(name)
        rows.append((_printable(name), *figures, f"{use}; {quoted(label)}" if label else use))
    width = min(max(_screen_width(row[0]) for row in rows), 40)
    for name, kind, blank, distinct, use in rows:
        yield f"{name}{' ' * (width - _screen_width(name))}  {kind:<11} {blank:>9} {distinct:>9}  {use}"
    if table.likely_time:
        yield ""
        yield f"The rows are dated by {listed(table.likely_time.columns)}. To score later rows, set data.time."
    if unreadable:
        yield ""
        yield from unreadable.values()


def _config_lines(config: Config, table: Table, unreadable: dict[str, str], folder: Path) -> Iterator[str]:
    assert config.data.path is not None
    yield f"# yaml-language-server: $schema={SCHEMA_PATH.as_uri()}"
    yield "data:"
    yield f"  path: {_scalar(relative_path(config.data.path, folder))}"
    yield f"  target: {_scalar(table.target_name)}"
    yield f"  task: {table.task.name}" + (f"  # classes: {listed(table.task.classes, 4)}" if table.task.classes else "")
    if table.task.event is not None:
        yield f"  event: {_scalar(table.task.classes[table.task.event])}  # the class of interest"
    for message in list(unreadable.values())[:_MOST_COMMENTED]:
        yield from textwrap.wrap(_printable(message), 110, initial_indent="  # ", subsequent_indent="  #   ")
    yield f"  exclude: [{', '.join(map(_scalar, unreadable))}]  # add any column that is known only after the outcome"
    for column in [column for column in table.left_out if column.name not in unreadable][:_MOST_COMMENTED]:
        yield f"  # {quoted(column.name)} is left out ({column.reason}), unless `predictors` names it."
    if table.ids is not None:
        yield f"  # id: {_scalar(str(table.ids.name))}  # copied to the predictions"
    yield "  # categorical: []  # columns of number codes that have no order"
    yield "  # missing: [-9]  # codes that mark a gap"
    yield from _group_lines(table)
    yield from _time_lines(table)
    yield "split:"
    yield f"  validation: {config.split.validation}  # the share of rows held out"
    yield "forest:  # one value fixes a setting; a list or {from, to, by} sweeps it"
    yield "  iterations: auto  # trees"
    yield "  numvars: auto  # columns tried at each split"
    yield "  lsize: auto  # a node splits only if it holds 2 x lsize draws"
    yield "tuning:"
    yield "  time_budget: null  # such as 10m"


def _group_lines(table: Table) -> Iterator[str]:
    name = likeliest_group(dict(table.predictors.items()) | dict(table.keys.items()))
    if name is None:
        yield "  # group: customer  # keeps one customer's rows together"
        return
    yield f"  # Many rows share their {quoted(name)}. To score new ones, or with `time` the future of each, set"
    yield f"  # group: {_scalar(name)}"


def _time_lines(table: Table) -> Iterator[str]:
    if (time := table.likely_time) is None:
        yield "  # time: date  # a column of dates or numbers; holds out the latest rows"
        return
    names = list(map(_scalar, time.columns))
    yield "  # The rows are dated, and a random split can flatter a forecast. To score the latest rows, set"
    yield f"  # time: {names[0] if len(names) == 1 else f'[{", ".join(names)}]'}"
    if time.gaps:
        first = pd.Series(time.values).min()
        first = first.year if len(names) > 1 else first.date() if time.values.dtype.kind == "M" else first
        yield f"  # where: {{{names[0]}: {{min: {first}}}}}  # drops the {time.gaps:,} row(s) without a time"


def _scalar(text: str) -> str:
    """Text as YAML, quoted unless every YAML reader would take it for the same text."""
    is_plain = re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text)
    is_keyword = text.lower() in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
    return text if is_plain and not is_keyword else _printable(json.dumps(text, ensure_ascii=False))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in text)


def _screen_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
