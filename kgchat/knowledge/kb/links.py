"""Values that stand for other records.

A quantity can equal an id and a genre can equal a title, so a whole column is judged at once: by
its header, and by how many of its values one table accounts for.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import is_code, is_number
from kgchat.knowledge.kb.records import Table

_LONG_ID = 6  # digits; a shorter number may well be a year or a price
_DIGITS = re.compile(r"\d+")
Lookup = dict[str, dict[Table, set[int]]]


@dataclass
class Column:
    header: str
    table: Table | None  # none in triples
    values: list[tuple[int, str]] = field(default_factory=list)  # each with its subject's node
    listed: bool = False


@dataclass
class Link:
    """How a column points at records."""

    table: Table
    by_id: bool


class Targets:
    """The records that a value can point at."""

    def __init__(self, tables: list[Table]) -> None:
        self.ids: Lookup = {}
        self.names: Lookup = {}
        self._shapes: dict[str, dict[Table, None]] = {}
        for table in tables:
            for record in table.records:
                if record.node < 0:
                    continue
                name = (record.name or record.id).casefold()
                self.names.setdefault(name, {}).setdefault(table, set()).add(record.node)
                # A key such as "Drama" is a name, and must meet the stricter test for names.
                if record.id and (record.id.casefold() != name or is_code(record.id)):
                    id = _as_id(record.id)
                    self.ids.setdefault(id, {}).setdefault(table, set()).add(record.node)
                    self._shapes.setdefault(_shape(id), {})[table] = None

    def link(self, column: Column) -> Link | None:
        if table := self._table_by_id(column):
            return Link(table, by_id=True)
        if table := self._table_by_name(column):
            return Link(table, by_id=False)
        return None

    def resolve(self, link: Link, subject: int, value: str) -> int | str | None:
        """A record's node, the value itself, or nothing for an id that leads to no one record."""
        if link.by_id:
            id = _as_id(value)
            holders = self.ids.get(id, {})
            nodes = holders.get(link.table) or (() if _is_small(id) else _union(holders))
            if len(nodes) == 1:
                return next(iter(nodes))
            if nodes or link.table in self._shapes.get(_shape(id), ()):
                return None
        holders = self.names.get(value.casefold(), {})
        nodes = holders.get(link.table, ())
        others = [node for node in nodes if node != subject] if len(nodes) < 3 else []
        return others[0] if len(others) == 1 else value

    def only(self, text: str) -> int | str:
        """The one record with this id or name, else the text."""
        nodes = _union(self.ids.get(text) or self.names.get(text.casefold(), {}))
        return next(iter(nodes)) if len(nodes) == 1 else text

    def _table_by_id(self, column: Column) -> Table | None:
        if not self.ids:
            return None
        header, topic = column.header, headers.topic(column.header)
        values = list(dict.fromkeys(_as_id(value) for _, value in column.values))
        hits = Counter(table for value in values for table in _some(self.ids.get(value, ())))
        worded = topic in headers.PEERS or topic in headers.ROLES
        # Ids that all dangle still show by their form which table they were meant for.
        for shape in dict.fromkeys(map(_shape, values[:20])):
            for meant in _some(self._shapes.get(shape, ())):
                if _is_called(meant, header) or (worded and shape != "0" and "0" in shape):
                    hits.setdefault(meant, 0)
        table = _best(hits, column)
        if table is None:
            return None
        found = [value for value in values if table in self.ids.get(value, ())]
        called = _is_called(table, header)
        if topic in headers.CATEGORIES and table is column.table and not called:
            return None
        most = 2 * sum(value in self.ids for value in values) >= len(values)
        if not all(map(_is_small, found or values)):
            round_sums = all(is_number(value) and value.endswith("000") for value in found)
            hinted = worded or called or headers.is_reference(header)
            return table if hinted or (most and not round_sums) else None
        return table if self._numbers_link(column, table, hits, most) else None

    def _numbers_link(self, column: Column, table: Table, hits: Counter[Table], most: bool) -> bool:
        header, topic = column.header, headers.topic(column.header)
        reference = headers.is_reference(header)
        if headers.is_plural(header) and not reference and not column.listed:
            return False  # "children: 2" and "stars: 4" count things
        if _is_called(table, header):
            return reference or table is not column.table or column.listed
        if topic in headers.PEERS:
            return True
        if table is column.table:
            # Record 1 with "store_id" 1 is not its own store.
            own = any(
                node in self.ids.get(_as_id(value), {}).get(table, ())
                for node, value in column.values
            )
            return reference and most and not own
        rivals = [
            t
            for t in hits
            if t is not column.table and _rank(t, hits, column) == _rank(table, hits, column)
        ]
        return len(rivals) == 1 and (topic in headers.ROLES or (reference and most))

    def _table_by_name(self, column: Column) -> Table | None:
        values = dict.fromkeys(text.casefold() for _, text in column.values if not is_number(text))
        hits = Counter(table for value in values for table in _some(self.names.get(value, ())))
        table = _best(hits, column)
        if table is None:
            return None
        topic, own = headers.topic(column.header), table is column.table
        if topic in headers.PEERS or (_is_called(table, column.header) and not own):
            return table
        if topic in headers.CATEGORIES or (own and headers.is_name_like(column.header)):
            return None
        if topic in headers.ROLES and headers.topic(table.name) in headers.PEOPLE | headers.ROLES:
            return table
        if own:
            # An "original title" mostly repeats the record's own name, which is no evidence.
            others = {
                value.casefold()
                for node, value in column.values
                if (nodes := self.names.get(value.casefold(), {}).get(table)) and node not in nodes
            }
            return table if len(others) >= max(3, 0.8 * len(values)) else None
        return table if hits[table] >= 0.6 * len(values) else None


def _some(tables: Iterable[Table]) -> Iterable[Table]:
    """A file of thousands of tiny tables must not take quadratic time."""
    return islice(tables, 100)


def _best(hits: Counter[Table], column: Column) -> Table | None:
    return max(hits, key=lambda table: _rank(table, hits, column), default=None)


def _rank(table: Table, hits: Counter[Table], column: Column) -> tuple[int, ...]:
    topic, own = headers.topic(column.header), table is column.table
    return (
        _is_called(table, column.header),
        own and topic in headers.PEERS and hits[table] > 0,
        topic in headers.ROLES and headers.topic(table.name) in headers.PEOPLE and hits[table] > 0,
        not own and topic in headers.ROLES and hits[table] > 0,
        hits[table],
        not own,
        column.table is not None and table.source == column.table.source,
    )


def _is_called(table: Table, header: str) -> bool:
    return bool(table.name) and headers.topic(table.name) == headers.topic(header)


def _as_id(value: str) -> str:
    """Data frames write the id 7 as 7.0 in a column that has gaps."""
    return value[:-2] if value.endswith(".0") and value[:-2].isdigit() else value


def _is_small(value: str) -> bool:
    return len(value) < _LONG_ID and is_number(value)


def _shape(id: str) -> str:
    """Ids of one table tend to differ only in their digits, or only in their capital letters."""
    return "A" * len(id) if id.isalpha() and id.isupper() else _DIGITS.sub("0", id)


def _union(holders: dict[Table, set[int]]) -> Collection[int]:
    """Enough of the nodes to tell none, one and several apart."""
    return {node for table in _some(holders) for node in islice(holders[table], 2)}
