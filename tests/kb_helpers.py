"""Writing a KB's file, and looking at its graph."""

from pathlib import Path

from kgchat.knowledge.kb.files import read_kb


def read(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return read_kb([Path(name)])


def triples(graph):
    return [graph.triple(fact) for fact in range(len(graph))]


def named(graph):
    """Its facts, by the names of their ends."""
    return [
        (graph.names[subject], graph.relations[relation], graph.names[end])
        for subject, relation, end in zip(
            graph.subjects, graph.predicates, graph.objects, strict=True
        )
    ]


def links(graph):
    """The facts whose object is a record."""
    return [
        fact for fact, end in zip(named(graph), graph.objects, strict=True) if graph.tables[end]
    ]
