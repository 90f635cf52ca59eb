"""Users' knowledge-base files as one graph."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import decoded, read_bytes
from kgchat.knowledge.kb.documents import parse_json, parse_json_lines, parse_yaml
from kgchat.knowledge.kb.facts import add_facts
from kgchat.knowledge.kb.graph import Graph, GraphBuilder
from kgchat.knowledge.kb.records import Table
from kgchat.knowledge.kb.shapes import Contents
from kgchat.knowledge.kb.stored import stored_graph
from kgchat.knowledge.kb.tables import add_delimited
from kgchat.paths import BUNDLED
from kgchat.progress import notice

MAX_FILE_MEGABYTES = 200
_PARSERS = {
    ".json": parse_json,
    ".experiment": parse_json,
    ".jsonl": parse_json_lines,
    ".ndjson": parse_json_lines,
    ".yaml": parse_yaml,
    ".yml": parse_yaml,
}
_DELIMITED = (".csv", ".tsv", ".tab", ".psv", ".txt")
_RDF = (".ttl", ".nt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
KB_SUFFIXES = (*_PARSERS, *_DELIMITED, *_RDF, *_WORKBOOKS)  # each may be followed by .gz
_SAMPLE = Path("movies.json")


class Parsed(NamedTuple):
    """A graph, with what was found on the way to it."""

    graph: Graph
    tables: list[Table]
    contents: Contents


def read_kb(paths: Iterable[Path]) -> Graph:
    """One graph of all the files, so that ids and names link across them."""
    files = kb_files(paths)
    return stored_graph(files, lambda: parse_files(files).graph)


def kb_files(paths: Iterable[Path]) -> list[Path]:
    return list({file.resolve(): file for file in map(_located, paths)}.values())


def parse_files(files: list[Path]) -> Parsed:
    builder = GraphBuilder()
    contents = Contents(builder.dropped)
    for file in files:
        before = len(contents)
        builder.nouns.append(_add_file(file, contents))
        if len(contents) == before:
            raise _no_facts(str(file))
    return _built(contents, builder, " and ".join(map(str, files)))


def graph_of(content: object, name: str = "") -> Graph:
    """The graph of parsed JSON. `name` stands for the file's stem."""
    builder = GraphBuilder(nouns=[name] if name else [])
    contents = Contents(builder.dropped)
    source = name or "The knowledge base"
    contents.add(content, name, source)
    return _built(contents, builder, source).graph


def unzipped_name(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name)


def summary(graph: Graph) -> str:
    sizes = {"entities": graph.entity_count, "facts": len(graph), "relations": len(graph.relations)}
    line = ", ".join(_counted(count, noun) for noun, count in sizes.items())
    dropped = ", ".join(_counted(count, reason) for reason, count in graph.dropped.most_common())
    return f"{line}; dropped {dropped}" if dropped else line


def _counted(count: int, plural: str) -> str:
    if count != 1:
        return f"{count:,} {plural}"
    return "1 " + re.sub(r"s\b", "", plural.replace("entities", "entity"), count=1)


def _located(path: Path) -> Path:
    if path == _SAMPLE and not path.exists():
        notice(f"There is no {path} in this folder, so the bundled movie KB is used.")
        return BUNDLED / "kb" / path
    return path.expanduser()


def _add_file(path: Path, contents: Contents) -> str:
    """Returns the file's stem."""
    inner = unzipped_name(path)
    suffix = inner.suffix.lower()
    if path.is_dir():
        raise KgchatError(f"{path} is a folder. Give each KB file in it with its own --kb.")
    if suffix not in KB_SUFFIXES and path.exists():
        raise KgchatError(
            f"{path} is not in a known KB format. Save it as .json, .yaml, .csv, .xlsx or .ttl."
        )
    data = read_bytes(path, MAX_FILE_MEGABYTES)
    if suffix in _WORKBOOKS:
        from kgchat.knowledge.kb.workbooks import add_workbook

        add_workbook(data, MAX_FILE_MEGABYTES, inner.stem, str(path), contents)
        return inner.stem
    text, contents.encodings[str(path)] = decoded(data, path)
    del data  # it may be large
    if suffix in _PARSERS:
        contents.add(_PARSERS[suffix](text, str(path)), inner.stem, str(path))
    elif suffix in _RDF:
        from kgchat.knowledge.kb.rdf import parse_rdf

        contents.statements += parse_rdf(text, str(path))
    else:
        add_delimited(text, suffix, inner.stem, str(path), contents)
    return inner.stem


def _built(contents: Contents, builder: GraphBuilder, source: str) -> Parsed:
    tables = add_facts(contents, builder)
    graph = builder.build()
    if not len(graph):
        raise _no_facts(source)
    return Parsed(graph, tables, contents)


def _no_facts(source: str) -> KgchatError:
    return KgchatError(
        f"{source} holds no facts. Give records with a name and another field, or triples."
    )
