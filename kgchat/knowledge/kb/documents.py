"""JSON, JSON Lines and YAML as plain lists and mappings whose scalars keep their spelling."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from kgchat.errors import KgchatError

MAX_DEPTH = 40
_MAX_ALIASED_VALUES = 200_000  # beyond ten for each character of the file
_YAML_WORDS = {
    "~": None,
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def too_deep(source: str) -> KgchatError:
    return KgchatError(f"{source} is nested over {MAX_DEPTH} levels deep. Flatten its records.")


class _RepeatedKey(str):
    """Equal to no other key, so that a second record under one key does not replace the first."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__


def _mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        mapping[_RepeatedKey(key) if key in mapping else key] = value
    return mapping


_JSON = json.JSONDecoder(
    object_pairs_hook=_mapping,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda _: None,
    strict=False,
)


def parse_json(text: str, source: str) -> object:
    # Exports often put one record on each line and still call the file .json.
    first, _, rest = text.strip().partition("\n")
    if first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{"):
        return parse_json_lines(text, source)
    return _decoded(text, source, 1)


def parse_json_lines(text: str, source: str) -> object:
    if text.startswith(("[\n", "[{")):  # a whole array, under the wrong suffix
        return _decoded(text, source, 1)
    lines = enumerate(text.split("\n"), 1)
    return [_decoded(line, source, number) for number, line in lines if line.strip()]


def _decoded(text: str, source: str, first_line: int) -> object:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise KgchatError(f"{source}, {place}: not valid JSON ({cause}). Correct it.") from None
    except RecursionError:
        raise too_deep(f"{source}, line {first_line},") from None


def parse_yaml(text: str, source: str) -> object:
    try:
        documents = _yaml_documents(text, source)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        before = text.encode()[: getattr(error, "position", 0)]
        line = 1 + (mark.line if mark else before.count(b"\n"))
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise KgchatError(f"{source}, line {line}: not valid YAML ({cause}). Correct it.") from None
    if len(documents) == 1:
        return documents[0]
    return [item for part in documents for item in (part if isinstance(part, list) else [part])]


@dataclass
class _Collection:
    anchor: str | None = None
    items: list[Any] = field(default_factory=list)
    size: int = 1  # in values, with its aliases expanded


def _yaml_documents(text: str, source: str) -> list[Any]:
    """Built from events: `yaml.load` meets depth and aliases too late to refuse them."""
    stack = [_Collection()]
    anchors: dict[str | None, tuple[Any, int]] = {}
    value: Any
    for event in yaml.parse(text, YAML_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Collection(event.anchor))
            if len(stack) > MAX_DEPTH:
                raise too_deep(f"{_place(source, event)},")
            continue
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _YAML_WORDS.get(event.value, event.value)
            anchor, size = event.anchor, 1
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            value = _merged(done.items) if isinstance(event, yaml.MappingEndEvent) else done.items
            anchor, size = done.anchor, done.size
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise KgchatError(
                    f"{_place(source, event)}: *{event.anchor} stands for nothing that ends "
                    "before it. Write the value out, or put it in quotes."
                )
            anchor, (value, size) = None, anchors[event.anchor]
        else:
            continue
        if anchor:
            anchors[anchor] = value, size
        stack[-1].items.append(value)
        stack[-1].size += size
        if stack[-1].size > _MAX_ALIASED_VALUES + 10 * len(text):
            raise KgchatError(
                f"{_place(source, event)}: its aliases expand to too many values. "
                "Refer to records by their ids instead."
            )
    return [document for document in stack[0].items if document]


def _merged(items: list[Any]) -> dict[str, Any]:
    """A mapping from its keys and values in turn, with the defaults that `<<` brings in."""
    keys = (key if isinstance(key, str) else _key_text(key) for key in items[::2])
    mapping = _mapping(zip(keys, items[1::2], strict=True))
    defaults = mapping.pop("<<", [])
    for default in defaults if isinstance(defaults, list) else [defaults]:
        if isinstance(default, dict):
            mapping |= {key: value for key, value in default.items() if key not in mapping}
    return mapping


def _key_text(key: object) -> str:
    return str(key).lower() if isinstance(key, bool) else ""


def _place(source: str, event: yaml.Event) -> str:
    return f"{source}, line {event.start_mark.line + 1}" if event.start_mark else source
