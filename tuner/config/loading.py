"""Turn a YAML file or Python keywords into a Config, reporting every mistake at once; and write one back."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tuner.config.boosting_settings import BOOSTING_SETTINGS
from tuner.config.checks import conflicts
from tuner.config.forest_settings import FOREST_SETTINGS
from tuner.config.model import Config, Origin
from tuner.config.values import Section
from tuner.config.yaml_file import YamlFile, to_yaml
from tuner.errors import raise_all, suggestion

SECTIONS: dict[str, type[Section]] = {
    name: field.annotation
    for name, field in Config.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, Section)
}

# What other forests call our keys.
_OTHER_NAMES = {
    **{f"forest.{setting.name}": setting.other_names for setting in FOREST_SETTINGS},
    **{f"boosting.{setting.name}": setting.other_names for setting in BOOSTING_SETTINGS},
    "data.path": ("file",),
    "data.separator": ("sep", "delimiter"),
    "seed": ("random_state",),
}


def load_config(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config file. `overrides` is nested like the file, and a `data.path` in it is relative to the caller."""
    path = Path(path)
    file = YamlFile(path)
    content = file.content
    if content.get("name") is None:
        content["name"] = _default_name(path)
    data = content.get("data")
    if isinstance(data, dict) and isinstance(data.get("path"), str):
        data["path"] = path.parent / os.path.expanduser(data["path"])
    origin = Origin(str(path), file.lines)
    _override(content, overrides or {}, origin)
    return _validate(content, origin, file.problems)


def make_config(content: Mapping[str, Any]) -> Config:
    """Build a config from Python values, nested like the file."""
    merged: dict[str, Any] = {}
    _override(merged, content, Origin())
    if merged.get("name") is None:
        data = merged.get("data")
        source = (data.get("path") or data.get("example")) if isinstance(data, dict) else None
        merged["name"] = _default_name(Path(str(source or "table")))
    return _validate(merged, Origin(), [])


def dump_config(config: Config, folder: Path | None = None) -> str:
    """The complete config as YAML. With `folder`, where it will be saved, the table's path is relative to that."""
    content = config.model_dump(mode="json")
    if config.data.path and folder:
        content["data"]["path"] = relative_path(config.data.path, folder)
    return to_yaml(content)


def relative_path(path: Path, folder: Path) -> str:
    """A table's path as a config in `folder` gives it; absolute only if it is on another drive."""
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def _default_name(path: Path) -> str:
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".zst")
    stem = Path(path.stem).stem if compressed else path.stem
    return stem.encode(errors="replace")[:200].decode(errors="ignore").replace("\\", "_").strip(". ") or "table"


def _override(content: dict[str, Any], overrides: Mapping[str, Any], origin: Origin) -> None:
    for name, value in overrides.items():
        if not (name in SECTIONS and isinstance(value, Mapping)):
            content[name] = value
            origin.lines.pop((name,), None)
            continue
        section = content.get(name) or {}
        if isinstance(section, dict):
            if name == "data" and (value.get("path") or value.get("example")):
                section = {key: kept for key, kept in section.items() if key not in ("path", "example")}
            content[name] = {**section, **value}
            for key in value:
                origin.lines.pop((name, key), None)


def _validate(content: dict[str, Any], origin: Origin, problems: list[tuple[int, str]]) -> Config:
    content = {key: value for key, value in content.items() if not (key in SECTIONS and value is None)}
    data = content.setdefault("data", {})
    if isinstance(data, dict) and isinstance(data.get("path"), str | Path):
        data["path"] = Path(os.path.expanduser(data["path"])).absolute()

    faulty: set[str] = set()
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        for details in error.errors():
            key = tuple(str(part) for part in details["loc"])
            problems.append(_placed(origin, key, _explain(key, details)))
            faulty.add(".".join(key))
            _drop(content, key)
        # The sound keys can still be checked against each other.
        content["data"] = {"target": "", **content.get("data", {})}
        config = Config.model_validate(content)
    for keys, message in conflicts(config):
        if faulty.isdisjoint(keys):
            problems.append(_placed(origin, tuple(keys[0].split(".")), message))
    raise_all([message for _, message in sorted(problems)])
    config._origin = origin
    return config


def _placed(origin: Origin, key: tuple[str, ...], message: str) -> tuple[int, str]:
    if key in origin.lines or not message.startswith("is required") or not origin.file:
        return origin.lines.get(key, 0), f"{origin.locate(*key)} {message}"
    line = origin.lines.get(key[:1], 1)
    return line, f"{origin.file}, line {line}: {'.'.join(key)} {message}"


def _drop(content: dict[Any, Any], key: tuple[str, ...]) -> None:
    holder = content[key[0]] if len(key) > 1 else content
    name = key[min(len(key), 2) - 1]
    for found in [found for found in holder if str(found) == name]:
        del holder[found]


def _explain(key: tuple[str, ...], details: ErrorDetails) -> str:
    if details["type"] == "missing":
        return "is required: name the column to predict."
    if details["type"] == "model_type":
        names = ", ".join(list(SECTIONS[key[0]].model_fields)[:3])
        return f"must hold keys ({names}...), each on an indented line as `key: value`, with a plain space."
    if details["type"] in ("extra_forbidden", "invalid_key"):
        return "is not a key." + _nearest_key(key)
    return details["msg"]


def _nearest_key(key: tuple[str, ...]) -> str:
    *section, name = key
    siblings = list((SECTIONS[section[0]] if section else Config).model_fields)
    everywhere = [*Config.model_fields, *(f"{part}.{own}" for part in SECTIONS for own in SECTIONS[part].model_fields)]
    if name != name.strip() or "\xa0" in name:
        return " It holds a no-break space; type it again with plain spaces."
    if name in everywhere and "." in name:
        return " Write it as `{}:` with `{}:` indented on the next line.".format(*name.split("."))
    exact = [full for full in everywhere if name == full.rpartition(".")[2] or name in _OTHER_NAMES.get(full, ())]
    if exact:
        return f" Did you mean {' or '.join(map(repr, exact))}?"
    by_own_name = {full.rpartition(".")[2]: full for full in reversed(everywhere)}
    elsewhere = next((f" Did you mean {full!r}?" for own, full in by_own_name.items() if own == name + "s"), "")
    return suggestion(name, siblings) or elsewhere or f" The keys here are {', '.join(siblings)}."
