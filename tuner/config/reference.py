"""Generate the config reference and the JSON Schema from the model: `python -m tuner.config.reference`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from tuner import limits
from tuner.config.loading import SECTIONS
from tuner.config.model import Config
from tuner.config.values import Takes

SCHEMA_PATH = Path(__file__).with_name("schema.json")

_INTRODUCTION = f"""\
# Config reference

<!-- Generated from tuner/config/model.py by `python -m tuner.config.reference`. -->

A config is a YAML 1.2 file. It needs only a table and a target, and `tuner init DATA --target COLUMN` writes one.

```yaml
data:
  path: loans.csv
  target: default
  exclude: [recovery_*]
forest:
  numvars: sweep
  lsize: [1, 5, 25]
  iterations: {{from: 10, to: 500, by: 10}}
```

- A name keeps the text that was typed, so `no`, `010` and `12:30` need no quotes. A bare `null` leaves an optional key
  unset. A pattern that starts with `*` needs quotes.
- Column names match despite letter case and outer spaces when only one column can be meant. Patterns use `*`, `?` and
  `[abc]`. [Files and columns](files.md) says how a table is read.
- All mistakes are reported together, each with its line, before anything is fitted.
- Editors can complete and check keys with the JSON Schema `tuner/config/schema.json`, which is installed with the
  package. `tuner init` puts the comment that points to it on the config's first line.
- Limits: {limits.MAX_CONFIG_BYTES:,} bytes, {limits.MAX_CONFIG_DEPTH} levels of nesting and \
{limits.MAX_CONFIG_VALUES:,} values in a config; {limits.MAX_SWEEP_VALUES:,} values of one setting and
  {limits.MAX_SWEEP_SETTINGS:,} combinations in a sweep.
"""


class _Schema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> str:
    schema = Config.model_json_schema(schema_generator=_Schema)
    return json.dumps({"$schema": _Schema.schema_dialect, **schema, "title": "forest-tuner config"}, indent=1) + "\n"


def reference() -> str:
    top = {name: field for name, field in Config.model_fields.items() if name not in SECTIONS}
    lines = [_INTRODUCTION, "## Top level", "", *_table(top)]
    for name, section in SECTIONS.items():
        lines += ["", f"## {name}", "", str(section.__doc__), "", *_table(section.model_fields)]
    return "\n".join(lines) + "\n"


def _table(fields: dict[str, FieldInfo]) -> Iterator[str]:
    yield "| Key | Default | Takes | Meaning |"
    yield "|---|---|---|---|"
    for name, field in fields.items():
        takes = next(item.phrase for item in field.metadata if isinstance(item, Takes))
        yield f"| `{name}` | {_default(name, field)} | {takes} | {field.description} |"


def _default(name: str, field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if name == "name":
        return "the file's name"
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


if __name__ == "__main__":
    SCHEMA_PATH.write_text(json_schema(), encoding="utf-8")
    (Path(__file__).parents[2] / "docs" / "config.md").write_text(reference(), encoding="utf-8")
