"""JSON, YAML and CSV as documents: a record with a text is a passage, and any other is a row.

The knowledge bases' parsers read them. Those give no positions, so each value is looked up among
the file's own tokens.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import text_of
from kgchat.knowledge.kb.documents import (
    MAX_DEPTH,
    YAML_LOADER,
    parse_json,
    parse_json_lines,
    parse_yaml,
)
from kgchat.knowledge.kb.tables import Delimited, all_rows
from kgchat.knowledge.layout import Layout

_TITLES = (
    headers.QUESTIONS,
    headers.TITLES | headers.NAMES,
    {"heading", "section", "topic", "term"},
)
_WRAPPERS = frozenset(["pool", "passages", "documents", "sections", "items", "data", "entries"])
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s,:\[\]{}"]+|\n')
_HTML = re.compile(r"</(?:p|div|li|h[1-6]|table)>|<br\b")
_MARKUP = re.compile(r"</\w+>|<br\b|\*\*|\]\(|^(?:#+|[-*]) ", re.MULTILINE)
_SENTENCE = re.compile(r"\S \S+ \S.*[.!?][\"”’)]?\s*\Z|[。！？]", re.DOTALL)


class Value(NamedTuple):
    text: str
    line: int


Fields = list[tuple[str, Any]]  # each holds a Value, a list, or the `Record` inside it


class Record(NamedTuple):
    fields: Fields


def read_json(text: str, layout: Layout) -> None:
    _write(_located(parse_json(text, str(layout.path)), _json_tokens(text), layout), layout)


def read_json_lines(text: str, layout: Layout) -> None:
    _write(_located(parse_json_lines(text, str(layout.path)), _json_tokens(text), layout), layout)


def read_yaml(text: str, layout: Layout) -> None:
    _write(_located(parse_yaml(text, str(layout.path)), _yaml_tokens(text), layout), layout)


def read_delimited(text: str, layout: Layout) -> None:
    source = str(layout.path)
    if _is_one_column(text):
        for number, (line, cells) in enumerate(all_rows(text, "\t", source)):
            if number or headers.squeezed(cells[0]) not in headers.BODIES:
                layout.add(" ".join(cells), [line])
        return
    table = Delimited(text, layout.path.suffix.lower(), source)
    holds_pages = any(map(headers.is_name, table.header)) and _HTML.search(text)
    if not (holds_pages or headers.body_columns(table.header)):
        header = [(table.header_line, table.header)] if table.header else []
        layout.table(header + table.body(), len(header))
        return
    for line, cells in table.body():
        values = (Value(text_of(cell), line) for cell in cells)
        _write_record(list(zip(table.header, values, strict=False)), layout, 1)


def _is_one_column(text: str) -> bool:
    """Such as a list of notes, where only the odd line has a comma outside quotes."""
    lines = re.sub(r'"[^"]*"', "x", text[:20_000]).split("\n")
    cut = [bool(re.search(r"[,;\t|]", line)) for line in lines if line.strip()]
    return not any(cut) or 2 * sum(cut) < len(cut) - 1


def _json_tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for found in _JSON_TOKEN.finditer(text):
        token = found[0]
        if token != "\n":
            yield json.loads(token, strict=False) if "\\" in token else token.strip('"'), line
        line += token.count("\n")


def _yaml_tokens(text: str) -> Iterator[tuple[str, int]]:
    for event in yaml.parse(text, YAML_LOADER):
        if isinstance(event, yaml.ScalarEvent) and event.start_mark:
            yield event.value, event.start_mark.line + 1 + (event.style in ("|", ">"))


def _located(content: object, tokens: Iterable[tuple[str, int]], layout: Layout) -> Any:
    """The content with a line on each value. What an alias repeats has the line of its text."""
    lines: dict[str, list[int]] = defaultdict(list)
    for token, number in tokens:
        lines[token].append(number)
    for numbers in lines.values():
        numbers.reverse()
    line = 1

    def locate(value: object, depth: int) -> Any:
        nonlocal line
        if depth > MAX_DEPTH:
            raise layout.too_deep(MAX_DEPTH)
        if isinstance(value, list):
            return [locate(item, depth + 1) for item in value]
        if isinstance(value, dict):
            pairs = value.items()
            return Record([(locate(key, depth).text, locate(v, depth + 1)) for key, v in pairs])
        # The slice makes a repeated key, which equals no other, a plain string.
        if isinstance(value, str) and (numbers := lines.get(value[:])):
            line = numbers.pop() if len(numbers) > 1 else numbers[0]
        layout.count(text := text_of(value))
        return Value(text, line)

    return locate(content, 0)


def _write(content: Any, layout: Layout, level: int = 1) -> None:
    if isinstance(content, Value):
        _write_text(content, layout)
    elif isinstance(content, Record):
        _write_record(content.fields, layout, level)
    else:
        for item in content:
            if isinstance(item, list) and item and _are_cells(item):
                layout.row((("", value.text) for value in item), item[0].line)
            else:
                _write(item, layout, level)


def _write_text(value: Value, layout: Layout) -> None:
    """Help desks and wikis export their articles as HTML or Markdown."""
    if _MARKUP.search(value.text):
        from kgchat.knowledge.formats.markdown import read_markdown

        inner = Layout(layout.path, len(value.text))
        read_markdown(value.text, inner)
        layout.include(inner, value.line)
    else:
        layout.add(value.text, [value.line])


def _write_record(fields: Fields, layout: Layout, level: int) -> None:
    if {"pool", "messages"} <= {key for key, _ in fields}:  # a dialogue's messages are no knowledge
        fields = [(key, value) for key, value in fields if key == "pool"]
    bodies, name = headers.body_columns(key for key, _ in fields), _name(fields)
    cells: list[tuple[str, Value]] = []
    sections: Fields = []
    for key, value in fields:
        flat = None if key in bodies else _flat(key, value, is_named=bool(name))
        if flat is None:
            sections.append((key, value))
        elif (key, value) != name and not (bodies and headers.squeezed(key) in headers.IDS):
            cells += flat
    if name and sections:
        layout.heading(level, name[1].text)
    if name and not bodies and (cells or not sections):
        cells.insert(0, name)  # a row's first cell says what it is about
    if cells and not bodies:
        _write_row(cells, layout)
    for key, value in sections:
        is_wrapper = key in bodies or headers.squeezed(key) in _WRAPPERS
        layout.heading(level + 1, "" if is_wrapper else key.replace("_", " "))
        _write(value, layout, level + 2)
    layout.heading(level + 1, "")
    if cells and bodies:
        _write_row(cells, layout)
    layout.heading(level, "")


def _write_row(cells: list[tuple[str, Value]], layout: Layout) -> None:
    layout.row(((key, value.text) for key, value in cells), min(v.line for _, v in cells))


def _name(fields: Fields) -> tuple[str, Value] | None:
    texts = [(key, value) for key, value in fields if isinstance(value, Value) and value.text]
    found = (field for kind in _TITLES for field in texts if headers.squeezed(field[0]) in kind)
    return next(found, None)


def _flat(key: str, value: Any, is_named: bool) -> list[tuple[str, Value]] | None:
    """As cells of a row, or None for what needs a section. A named record keeps its small parts."""
    if isinstance(value, Value):
        is_cell = not _HTML.search(value.text) if is_named else _are_cells([value])
        return [(key, value)] if is_cell else None
    if isinstance(value, Record):
        if not is_named or not _are_cells([part for _, part in value.fields]):
            return None
        return [(f"{key} {inner}", part) for inner, part in value.fields]
    if not _are_cells(value):
        return None
    text = ", ".join(item.text for item in value if item.text)
    return [(key, Value(text, value[0].line))] if value else []


def _are_cells(values: list[Any]) -> bool:
    """Neither nested nor prose."""
    return all(isinstance(v, Value) and not _SENTENCE.search(v.text[-300:]) for v in values)
