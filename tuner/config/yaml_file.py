"""YAML 1.2 in and out. Reading builds no objects: it gives dicts, lists, typed text and each key's line."""

import io
import re
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter

from tuner.errors import UserError
from tuner.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES

_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "seq", "map", "merge", "value"}


class YamlFile:
    """A config file's content, with the line of each key and any problems that did not stop the reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[tuple[str, ...], int] = {}
        self.problems: list[tuple[int, str]] = []
        self._values = 0
        root = self._compose()
        if not isinstance(root, MappingNode):
            raise UserError(f"{path} holds no keys. A config needs at least `data:` with `path:` and `target:` in it.")
        self.content: dict[str, Any] = self._convert(root, ())

    def _compose(self) -> Node | None:
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_CONFIG_BYTES + 1)
        except OSError as error:
            raise UserError(f"Cannot read the config {self.path}: {error.strerror}.") from None
        if len(content) > MAX_CONFIG_BYTES:
            raise UserError(f"{self.path} is over {MAX_CONFIG_BYTES:,} bytes, the limit for a config. Is it a table?")
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = MAX_CONFIG_DEPTH
        try:
            return yaml.compose(content)
        except MaxDepthExceededError:
            raise self._too_deep() from None
        except AssertionError:  # how the library refuses a %YAML line with an unknown version
            raise UserError(f"{self.path} asks for a YAML version other than 1.2. Remove its %YAML line.") from None
        except ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise UserError(f"{self.path}, line {line}: this is not plain UTF-8 text. Save it as UTF-8.") from None
        except MarkedYAMLError as error:
            raise UserError(self._explain(error, content)) from None

    def _explain(self, error: MarkedYAMLError, content: bytes) -> str:
        line = error.problem_mark.line + 1
        found = f"{error.context or ''} {error.problem}".strip()
        if "'\\t'" in found:
            advice = "Indent with spaces, not tabs."
        elif "'`'" in found:
            advice = "Remove the ``` lines around the config."
        elif ":\xa0".encode() in content:
            line = content.count(b"\n", 0, content.index(":\xa0".encode())) + 1
            advice = "A no-break space follows the colon, as in text copied from a web page. Type a plain space."
        elif "alias" in found:
            advice = 'Put a pattern that starts with * in quotes, as in "*_id".'
        elif "double-quoted" in found:
            advice = "Put a path with backslashes in single quotes, or use / in it."
        else:
            start = error.context_mark.line + 1 if error.context_mark else max(line - 1, 1)
            where = f"from line {start} to here" if start < line else "on this line"
            advice = f"Check the indentation, brackets, quotes and the plain space after each colon {where}."
        return f"{self.path}, line {line}: this is not valid YAML ({found}). {advice}"

    def _too_deep(self) -> UserError:
        return UserError(f"{self.path} nests more than {MAX_CONFIG_DEPTH} levels deep, the limit for a config.")

    def _convert(self, node: Node, key: tuple[str, ...]) -> Any:
        # Aliases can repeat or enclose a node, so both limits are checked on what they expand to.
        self._values += 1
        if self._values > MAX_CONFIG_VALUES:
            raise UserError(f"{self.path} expands to more than {MAX_CONFIG_VALUES:,} values, the limit for a config.")
        if len(key) > MAX_CONFIG_DEPTH:
            raise self._too_deep()
        if str(node.tag).removeprefix(_STANDARD_TAG) not in _PLAIN_TAGS:
            self._note(node, f"{'.'.join(key)} has the tag {node.tag}; put text that starts with ! in quotes.")
        if isinstance(node, ScalarNode):
            is_null = node.tag == _STANDARD_TAG + "null" and not (node.value and _must_be_text(key))
            return None if is_null else node.value
        if isinstance(node, MappingNode):
            return self._mapping(node, key)
        return [self._convert(item, (*key, "-")) for item in node.value]

    def _mapping(self, node: MappingNode, parent: tuple[str, ...]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for name, value in node.value:
            if not isinstance(name, ScalarNode):
                self._note(name, "a key must be plain text, not a list or a map.")
                continue
            key = (*parent, name.value)
            if name.value in mapping:
                self._note(name, f"{'.'.join(key)} is given twice, first on line {self.lines[key]}. Keep one.")
                continue
            self.lines[key] = name.start_mark.line + 1
            mapping[name.value] = self._convert(value, key)
        return mapping

    def _note(self, node: Node, message: str) -> None:
        line = node.start_mark.line + 1
        self.problems.append((line, f"{self.path}, line {line}: {message}"))


def _must_be_text(key: tuple[str, ...]) -> bool:
    """Whether `null` here can only be a name or a code, since the place cannot be left empty."""
    under_column = len(key) == 3 and key[:2] in (("data", "where"), ("data", "missing"))
    return key[-1] == "-" or key == ("data", "target") or under_column


class _Representer(SafeRepresenter):
    """Writes the top level and its sections as blocks, and each key's value on one line."""

    def represent(self, data: Any) -> None:
        root = self.represent_data(data)
        for node in (root, *(value for _, value in root.value if isinstance(value, MappingNode))):
            node.flow_style = False
        self.serializer.serialize(root)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        """The library leaves bare some text that it cannot read back, such as ?x in a list, so we say what is bare."""
        is_bare = re.fullmatch(r"[\w./][\w./-]*( [\w./-]+)*", text)
        return self.represent_scalar(_STANDARD_TAG + "str", text, style=None if is_bare else '"')


_Representer.add_representer(str, _Representer.represent_text)


def to_yaml(content: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = True
    yaml.width = sys.maxsize  # folding a line can change the spaces in a text
    text = io.StringIO()
    yaml.dump(content, text)
    return text.getvalue()
