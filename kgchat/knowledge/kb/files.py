"""Users' knowledge-base files as one graph."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import read_text
from kgchat.knowledge.kb.documents import parse_json, parse_json_lines, parse_yaml
from kgchat.knowledge.kb.facts import add_facts
from kgchat.knowledge.kb.graph import Graph, GraphBuilder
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
KB_SUFFIXES = (*_PARSERS, ".csv", ".tsv", ".tab", ".psv", ".txt")  # each may be followed by .gz
_SAMPLE = Path("movies.json")


def read_kb(paths: Iterable[Path]) -> Graph:
    """One graph of all the files, so that ids and names link across them."""
    files = list({file.resolve(): file for file in map(_located, paths)}.values())
    return stored_graph(files, lambda: _parsed(files))


def _parsed(files: list[Path]) -> Graph:
    builder = GraphBuilder()
    contents = Contents(builder.dropped)
    for file in files:
        before = len(contents.tables), len(contents.triples)
        builder.nouns.append(_add_file(file, contents))
        tables, triples = contents.tables[before[0] :], len(contents.triples) - before[1]
        if not triples and not any(row for table in tables for _, row in table.rows):
            raise _no_facts(str(file))
    return _built(contents, builder, " and ".join(map(str, files)))


def graph_of(content: object, name: str = "") -> Graph:
    """The graph of parsed JSON. `name` stands for the file's stem."""
    builder = GraphBuilder(nouns=[name] if name else [])
    contents = Contents(builder.dropped)
    source = name or "The knowledge base"
    contents.add(content, name, source)
    return _built(contents, builder, source)


def summary(graph: Graph) -> str:
    is_record = np.array([bool(table) for table in graph.tables], bool)
    entities = int(np.count_nonzero(is_record | (graph.out_degree > 0)))
    sizes = {"entities": entities, "facts": len(graph), "relations": len(graph.relations)}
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
    inner = Path(path.name.removesuffix(".gz"))
    suffix = inner.suffix.lower()
    if path.is_dir():
        raise KgchatError(f"{path} is a folder. Give each KB file in it with its own --kb.")
    if suffix not in KB_SUFFIXES and path.exists():
        raise KgchatError(
            f"{path} is not in a known KB format. Save it as .json, .jsonl, .yaml, .csv or .tsv."
        )
    text = read_text(path, MAX_FILE_MEGABYTES)
    if suffix in _PARSERS:
        contents.add(_PARSERS[suffix](text, str(path)), inner.stem, str(path))
    else:
        add_delimited(text, suffix, inner.stem, str(path), contents)
    return inner.stem


def _built(contents: Contents, builder: GraphBuilder, source: str) -> Graph:
    add_facts(contents, builder)
    graph = builder.build()
    if not len(graph):
        raise _no_facts(source)
    return graph


def _no_facts(source: str) -> KgchatError:
    return KgchatError(
        f"{source} holds no facts. Give records with a name and another field, or triples."
    )
