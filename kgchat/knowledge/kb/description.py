"""How the files of a knowledge base were understood, for `kgchat inspect`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgchat.knowledge.kb.files import Parsed, kb_files, parse_files, unzipped_name
from kgchat.knowledge.kb.records import Table
from kgchat.knowledge.kb.schema import Relation, Sort, relation_of

SAMPLE_FACTS = 8
_FORMATS = {
    "JSON": ".json .experiment",
    "JSON Lines": ".jsonl .ndjson",
    "YAML": ".yaml .yml",
    "Turtle": ".ttl",
    "N-Triples": ".nt",
    "Excel": ".xlsx .xlsm .xls",
    "OpenDocument": ".ods",
}


@dataclass(frozen=True)
class TableDescription:
    name: str
    records: int
    id_column: str  # "" where keys or names serve as ids
    name_columns: list[str]  # several are joined, like first and last name
    nested: bool  # its records are written inside another table's


@dataclass(frozen=True)
class FileDescription:
    path: str
    format: str
    encoding: str  # "" for a workbook
    shape: str  # "records", "table", "triples" or "RDF"
    delimiter: str  # "" unless it is delimited text
    title_rows: list[str]  # skipped above a header
    sheets: list[str]  # those that were read
    tables: list[TableDescription]


@dataclass(frozen=True)
class RelationDescription:
    name: str  # as in the file
    kind: Sort
    unit: str
    facts: int
    split: bool  # whether its cells were cut into lists
    links: bool  # whether its values are mostly other entities
    example: str


@dataclass(frozen=True)
class Description:
    """Files make one graph, so all but `files` is of them together."""

    files: list[FileDescription]
    entities: int
    facts: int
    relations: list[RelationDescription]
    sample_facts: list[tuple[str, str, str]]  # the names of subject, relation and object
    dropped: dict[str, int]  # by reason, commonest first


def describe(paths: Iterable[Path]) -> Description:
    files = kb_files(paths)
    parsed = parse_files(files)
    graph = parsed.graph
    split = {column for table in parsed.tables for column in table.split}
    relations = [relation_of(graph, number) for number in range(len(graph.relations))]
    sample = range(0, len(graph), len(graph) // SAMPLE_FACTS + 1)
    return Description(
        [_file(file, parsed) for file in files],
        graph.entity_count,
        len(graph),
        [_relation(relation, split) for relation in relations],
        [
            (
                graph.names[graph.subjects[fact]],
                graph.relations[graph.predicates[fact]],
                graph.names[graph.objects[fact]],
            )
            for fact in sample
        ],
        dict(graph.dropped.most_common()),
    )


def _file(path: Path, parsed: Parsed) -> FileDescription:
    def is_own(source: str) -> bool:
        return source == str(path) or source.startswith(in_sheet)

    in_sheet, suffix = f"{path}, sheet ", unzipped_name(path).suffix.lower()
    format = next((name for name, ends in _FORMATS.items() if suffix in ends.split()), "delimited")
    grids = [grid for grid in parsed.contents.grids if is_own(grid.source)]
    tables = [table for table in parsed.tables if is_own(table.source)]
    shape = "triples" if not tables else "table" if grids else "records"
    return FileDescription(
        str(path),
        format,
        parsed.contents.encodings.get(str(path), ""),
        "RDF" if format in ("Turtle", "N-Triples") else shape,
        grids[0].delimiter if grids else "",
        [title for grid in grids for title in grid.titles],
        [grid.source.removeprefix(in_sheet) for grid in grids if not grid.delimiter],
        list(map(_table, tables)),
    )


def _table(table: Table) -> TableDescription:
    names = list(table.identity.names[0]) if table.identity.names else []
    return TableDescription(table.name, len(table.records), table.identity.id, names, table.nested)


def _relation(relation: Relation, split: set[str]) -> RelationDescription:
    graph = relation.graph
    name, ends = graph.relations[relation.number], graph.objects[relation.facts]
    links = 2 * sum(bool(graph.tables[end] or graph.out_degree[end]) for end in ends) > len(ends)
    example = relation.shown(graph.names[ends[0]])
    return RelationDescription(
        name, relation.sort, relation.unit, len(ends), name in split, bool(links), example
    )
