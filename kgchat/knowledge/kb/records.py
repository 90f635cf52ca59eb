"""The rows of tables as entities, each with an id, a name and fields."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import EMPTY_FIELDS, clean, is_number, text_of
from kgchat.knowledge.kb.documents import MAX_DEPTH, too_deep
from kgchat.knowledge.kb.graph import GraphBuilder
from kgchat.knowledge.kb.identity import Identity, identify
from kgchat.knowledge.kb.shapes import NAMELESS, Rows


@dataclass(eq=False, slots=True)
class Record:
    id: str = ""  # only if the file gives one
    name: str = ""
    node: int = -1  # until it has one, and for good if it is dropped
    fields: list["Field"] = field(default_factory=list)


Field = tuple[str, str | Record, bool]  # its column, its value, and whether a list held it


@dataclass(eq=False)
class Table:
    name: str
    source: str
    nested: bool = False
    records: list[Record] = field(default_factory=list)
    identity: Identity = field(default_factory=lambda: Identity("", []))
    split: set[str] = field(default_factory=set)  # the columns whose cells were cut into lists


def read_records(found: list[Rows], builder: GraphBuilder) -> list[Table]:
    """Every table, nested ones included, with a node for each distinct entity."""
    reader = _Reader(builder)
    for rows in found:
        table = Table(rows.name, rows.source)
        reader.tables.append(table)
        for number, (key, row) in enumerate(rows.rows, 1):
            record = Record(key)
            table.records.append(record)
            record.fields = list(reader.fields(row, "", table, False, number, 0))
    topics = {headers.topic(table.name) for table in reader.tables}
    for table in reader.tables:
        reader.name(table, topics)
    # Named records first: a row that has only an id may add to one of them.
    for named in (True, False):
        for table in reader.tables:
            reader.place(table, named)
    return reader.tables


@dataclass
class _Reader:
    builder: GraphBuilder
    tables: list[Table] = field(default_factory=list)
    _nested: dict[tuple[str, str], Table] = field(default_factory=dict)
    _nodes: dict[object, int] = field(default_factory=dict)
    _by_id: dict[str, set[int]] = field(default_factory=dict)
    _contents: dict[Record, int] = field(default_factory=dict)
    _distinct: dict[object, int] = field(default_factory=dict)
    _first_named: dict[tuple[str, str], list[Field]] = field(default_factory=dict)
    _seen: set[object] = field(default_factory=set)

    def fields(
        self, value: Any, column: str, table: Table, listed: bool, number: int, depth: int
    ) -> Iterator[Field]:
        if depth > MAX_DEPTH:
            raise too_deep(f"{table.source}, record {number},")
        if not isinstance(value, dict | list | tuple):
            if (text := text_of(value)) and column:
                yield column, text, listed
            else:
                self.builder.dropped["fields with no column name" if text else EMPTY_FIELDS] += 1
        elif not value:
            self.builder.dropped.update([EMPTY_FIELDS] if column else [])
        elif not isinstance(value, dict):
            for item in value:
                yield from self.fields(item, column, table, True, number, depth + 1)
        elif column and _is_named(value):
            record = Record(fields=list(self.fields(value, "", table, False, number, depth + 1)))
            self._table_under(column, table.source).records.append(record)
            yield column, record, listed
        else:
            for key, inner in value.items():
                path = f"{column} {clean(str(key))}".strip()
                yield from self.fields(inner, path, table, listed, number, depth + 1)

    def name(self, table: Table, topics: set[str]) -> None:
        columns: dict[str, list[str]] = {}
        for record in table.records:
            for column, value, listed in record.fields:
                if isinstance(value, str) and (not listed or headers.is_name(column)):
                    columns.setdefault(column, []).append(value)
        keys = [record.id for record in table.records if record.id]
        table.identity = identity = identify(columns, keys, table.name, topics)
        header = identity.names[0] if identity.names else ()
        self.builder.nouns += filter(None, [table.name, *header])
        for record in table.records:
            _take_identity(record, identity)

    def place(self, table: Table, named: bool) -> None:
        if table.identity.owner:
            return
        for record in table.records:
            if bool(record.name) != named:
                continue
            if not record.name and not record.id:
                self.builder.dropped[NAMELESS] += 1
                continue
            content = self._content(record)
            record.node = self._node(record, table, content)
            if (record.node, content) in self._seen:
                # Nested objects repeat by design: a director is written out under each film.
                self.builder.dropped.update([] if table.nested else ["duplicate records"])
                record.fields = []
            self._seen.add((record.node, content))

    def _node(self, record: Record, table: Table, content: int) -> int:
        key: object
        if not record.id and not table.nested and self._adds_to_namesake(record, table):
            key = ("name", table.name, record.name.casefold())
        elif not record.id:
            key = (None if table.nested else table.name, content)
        elif record.name:
            key = ("id", record.id, record.name.casefold())
        elif len(same := self._by_id.get(record.id, ())) == 1 and not is_number(record.id):
            return next(iter(same))
        else:
            key = ("row", record.id, table)
        if key not in self._nodes:
            id, name = record.id or record.name, record.name or record.id
            self._nodes[key] = self.builder.record(id, name, table.name or "records")
            self._by_id.setdefault(id, set()).add(self._nodes[key])
        return self._nodes[key]

    def _adds_to_namesake(self, record: Record, table: Table) -> bool:
        """Rows of one name are one thing, unless they disagree, as two films' years do."""
        held = self._first_named.setdefault((table.name, record.name.casefold()), [])
        if not held:
            held += record.fields
            return True
        ours, theirs = _by_column(record.fields), _by_column(held)
        agrees = all(theirs.get(column, values) == values for column, values in ours.items())
        if agrees:
            held += (field for field in record.fields if field[0] not in theirs)
        return agrees

    def _content(self, record: Record) -> int:
        """One number for records that are wholly identical."""
        if record not in self._contents:
            fields = frozenset(
                (column, value if isinstance(value, str) else self._content(value))
                for column, value, _ in record.fields
            )
            key = record.id, record.name, fields
            self._contents[record] = self._distinct.setdefault(key, len(self._distinct))
        return self._contents[record]

    def _table_under(self, column: str, source: str) -> Table:
        if (column, source) not in self._nested:
            self._nested[column, source] = Table(column, source, nested=True)
            self.tables.append(self._nested[column, source])
        return self._nested[column, source]


def _by_column(fields: list[Field]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for column, value, _ in fields:
        values.setdefault(column, []).append(value if isinstance(value, str) else value.name)
    return values


def _is_named(value: dict[Any, Any]) -> bool:
    filled = {
        headers.squeezed(str(key))
        for key, inner in value.items()
        if not isinstance(inner, dict | list) and text_of(inner)
    }
    return any(map(headers.is_name, filled)) or bool(
        filled & headers.FIRST_NAMES and filled & headers.LAST_NAMES
    )


def _take_identity(record: Record, identity: Identity) -> None:
    """Move the id and the name out of the fields. Further names in a list stay facts."""
    first = {column: value for column, value, _ in record.fields[::-1] if isinstance(value, str)}
    record.id = first.get(identity.id, record.id)
    columns = next((name for name in identity.names if any(part in first for part in name)), ())
    record.name = " ".join(first[column] for column in columns if column in first)
    taken = {(column, first.get(column)) for column in (identity.id, *columns)}
    record.fields = [field for field in record.fields if field[:2] not in taken]
