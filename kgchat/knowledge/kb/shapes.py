"""Finding the tables and triples in JSON-like content."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from kgchat.errors import KgchatError
from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import EMPTY_FIELDS, clean, is_code, text_of
from kgchat.knowledge.kb.documents import MAX_DEPTH, too_deep
from kgchat.knowledge.kb.exports import as_records
from kgchat.knowledge.kb.graph import Triple

# A subject, a predicate, an object and, if that is a literal, its language or "".
Statement = tuple[str, str, str, str | None]
NAMELESS = "records with no name or id"
_ENVELOPES = frozenset(["data", "result", "record", "row", "response", "payload", "table", "kb"])
_METADATA = frozenset(
    """meta metadata info schema version description source license licence count total page
    created updated generated exported date url status""".split()  # noqa: SIM905
)


@dataclass
class Rows:
    """A table as the file has it."""

    name: str
    source: str
    rows: list[tuple[str, dict[Any, Any]]]  # each with its key, or ""


@dataclass
class Grid:
    """How a delimited file or a sheet was laid out."""

    source: str
    delimiter: str
    titles: list[str]  # the rows that were skipped above its header


@dataclass
class Contents:
    """What the files hold, before ids and names are resolved."""

    dropped: Counter[str]
    tables: list[Rows] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)  # of RDF
    grids: list[Grid] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)  # by file

    def __len__(self) -> int:
        rows = sum(bool(row) for table in self.tables for _, row in table.rows)
        return rows + len(self.triples) + len(self.statements)

    def add(self, content: object, name: str, source: str, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(source)
        content = as_records(content)
        if isinstance(content, list | tuple):
            self._add_list(list(content), name, source)
        elif not isinstance(content, dict):
            return
        elif _is_one_record(content):
            named = any(headers.is_name_like(str(key)) for key in content)
            self._add_keyed({"" if named else name: content}, name, source)
        elif tables := _tables_in(content):
            for key, table in tables.items():
                title = name if headers.topic(str(key)) in _ENVELOPES else clean(str(key))
                if _is_keyed(table) and headers.topic(str(key)) not in _ENVELOPES:
                    self._add_keyed(table, title, source)
                else:
                    self.add(table, title, source, depth + 1)
        else:
            self._add_keyed(content, name, source)

    def _add_keyed(self, content: dict[Any, Any], name: str, source: str) -> None:
        rows = [
            (text_of(key), row)
            for key, row in content.items()
            if isinstance(row, dict) and str(key).strip("_$") not in ("meta", "metadata")
        ]
        self.tables.append(Rows(name, source, rows))

    def _add_list(self, items: list[Any], name: str, source: str) -> None:
        rows = []
        for number, item in enumerate(items, 1):
            if isinstance(item, list | tuple):
                if len(item) != 3:
                    raise KgchatError(
                        f"{source}, record {number}: a list of {len(item)} is not a triple. "
                        "Give [subject, relation, object], or an object with named fields."
                    )
                if number > 1 or not headers.triple_columns(map(str, item)):
                    self._add_triple(item, f"{source}, record {number}")
            elif not isinstance(item, dict):
                self.dropped[NAMELESS] += 1
            elif len(item) < 7 and (columns := headers.triple_columns(map(str, item))):
                self._add_triple([item[key] for key in columns], f"{source}, record {number}")
            else:
                rows.append(("", item))
        if rows:
            self.tables.append(Rows(name, source, rows))

    def _add_triple(self, parts: list[Any] | tuple[Any, ...], place: str) -> None:
        subject, relation, objects = parts
        for value in (objects or [None]) if isinstance(objects, list) else [objects]:
            if any(isinstance(part, list | dict) for part in (subject, relation, value)):
                raise KgchatError(f"{place}: a part of this triple is nested. Give it as text.")
            triple = text_of(subject), text_of(relation), text_of(value)
            if all(triple):
                self.triples.append(triple)
            else:
                self.dropped[EMPTY_FIELDS] += 1


def _is_listed(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _is_keyed(value: object) -> bool:
    """A mapping of records. Those are named or alike, and the parts of one record are not."""
    if not isinstance(value, dict):
        return False
    rows = [row for row in value.values() if row]
    if not rows or not all(isinstance(row, dict) for row in rows):
        return False
    fields = Counter(str(key) for row in islice(rows, 50) for key in row)
    return len(rows) == 1 or max(fields.values()) > 1 or any(map(headers.is_name, fields))


def _is_metadata(key: object) -> bool:
    return not _METADATA.isdisjoint(headers.words(str(key)))


def _is_one_record(content: dict[Any, Any]) -> bool:
    plain = [
        str(key)
        for key, value in content.items()
        if not isinstance(value, dict) and not _is_listed(value)
    ]
    if len(plain) == len(content):
        return True
    if not any(map(headers.is_name, plain)):
        return False
    # A wrapper may have a name too, but beside it only tables and words about the file.
    about_a_thing = any(not headers.is_name(key) and not _is_metadata(key) for key in plain)
    return about_a_thing or not _tables_in(content)


def _tables_in(content: dict[Any, Any]) -> dict[Any, Any]:
    """The entries that are tables or wrap some; none if the entries are records themselves."""
    mappings = {key: value for key, value in content.items() if value and isinstance(value, dict)}
    tables = {
        key: value
        for key, value in content.items()
        if _is_listed(value) or _is_keyed(value) or (key in mappings and _wraps(key, value))
    }
    if any(map(_is_listed, tables.values())):
        # Beside lists, a lone mapping with a name is a table of one record.
        return tables | {
            key: [value]
            for key, value in mappings.items()
            if key not in tables and not _is_metadata(key) and _is_one_record(value)
        }
    if any(key not in tables and not _is_metadata(key) for key in mappings):
        return {}
    # Tables may share the key "1". Entries that all share the key "director" are records.
    shared = set.intersection(*map(set, tables.values())) if len(tables) > 1 else set()
    return {} if any(not is_code(str(key)) and len(str(key)) > 2 for key in shared) else tables


def _wraps(key: object, value: dict[Any, Any]) -> bool:
    return headers.topic(str(key)) in _ENVELOPES or all(map(_is_listed, value.values()))
