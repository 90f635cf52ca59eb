"""Tables and triples as the facts of one graph."""

from kgchat.knowledge.kb.cells import BLANKS, EMPTY_FIELDS
from kgchat.knowledge.kb.graph import GraphBuilder, Triple
from kgchat.knowledge.kb.links import Column, Link, Targets
from kgchat.knowledge.kb.lists import split_column
from kgchat.knowledge.kb.records import Record, Table, read_records
from kgchat.knowledge.kb.resources import add_statements
from kgchat.knowledge.kb.shapes import NAMELESS, Contents

_DANGLING = "dangling ids"
_Fact = tuple[int | str, str, str | Record]


def add_facts(contents: Contents, builder: GraphBuilder) -> list[Table]:
    tables = read_records(contents.tables, builder)
    targets = Targets(tables)
    for table in tables:
        if table.identity.owner:
            _give_to_owners(table, targets, builder)
        _add_table(table, targets, builder)
    if tables:
        _add_linked_triples(contents.triples, targets, builder)
    else:
        for subject, relation, value in contents.triples:
            builder.add(subject, relation, value)
    add_statements(contents.statements, builder)
    return tables


def _give_to_owners(table: Table, targets: Targets, builder: GraphBuilder) -> None:
    """A row such as (movie_id, actor_id) states facts about the movie."""
    owner = table.identity.owner
    owners = {
        record: value
        for record in table.records
        for column, value, _ in record.fields
        if column == owner and isinstance(value, str)
    }
    link = targets.link(Column(owner, table, [(-1, value) for value in owners.values()]))
    for record in table.records:
        node = targets.resolve(link, -1, owners[record]) if link and record in owners else None
        if isinstance(node, int):
            record.node = node
            record.fields = [field for field in record.fields if field[0] != owner]
        else:
            builder.dropped[_DANGLING if record in owners else NAMELESS] += 1


def _add_table(table: Table, targets: Targets, builder: GraphBuilder) -> None:
    records = [record for record in table.records if record.node >= 0]
    splits = _splits(records, targets)
    table.split = {header for header, cells in splits.items() if cells}
    columns: dict[str, Column] = {}
    facts: list[_Fact] = []
    for record in records:
        for header, cell, listed in record.fields:
            if isinstance(cell, Record):
                facts.append((record.node, header, cell))
                continue
            column = columns.get(header) or columns.setdefault(header, Column(header, table))
            values = [cell] if listed else splits[header].get(cell, [cell])
            column.listed |= listed or len(values) > 1
            for value in values:
                if value in BLANKS:
                    builder.dropped[EMPTY_FIELDS] += 1
                else:
                    column.values.append((record.node, value))
                    facts.append((record.node, header, value))
    _add(facts, columns, targets, builder)


def _splits(records: list[Record], targets: Targets) -> dict[str, dict[str, list[str]]]:
    cells: dict[str, dict[str, None]] = {}
    for record in records:
        for header, cell, listed in record.fields:
            if isinstance(cell, str) and not listed:
                cells.setdefault(header, {})[cell] = None
    return {
        header: {
            cell: values
            for cell, values in split_column(header, found).items()
            if cell.casefold() not in targets.names  # "I, Robot" is one film
        }
        for header, found in cells.items()
    }


def _add_linked_triples(triples: list[Triple], targets: Targets, builder: GraphBuilder) -> None:
    columns: dict[str, Column] = {}
    facts: list[_Fact] = []
    for text, relation, value in triples:
        subject = targets.only(text)
        column = columns.get(relation) or columns.setdefault(relation, Column(relation, None))
        column.values.append((subject if isinstance(subject, int) else -1, value))
        facts.append((subject, relation, value))
    _add(facts, columns, targets, builder)


def _add(
    facts: list[_Fact], columns: dict[str, Column], targets: Targets, builder: GraphBuilder
) -> None:
    links: dict[str, Link | None] = {name: targets.link(column) for name, column in columns.items()}
    for subject, relation, value in facts:
        end: int | str | None
        if isinstance(value, Record):
            end = value.node if value.node >= 0 else None
        elif link := links[relation]:
            end = targets.resolve(link, subject if isinstance(subject, int) else -1, value)
        else:
            end = value
        if end is None:
            builder.dropped[_DANGLING] += 1
        else:
            builder.add(subject, relation, end)
