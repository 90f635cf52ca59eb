"""A knowledge base ready for chat: its graph, with the indexes and wordings that turns need."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from kgchat.knowledge.kb.graph import Graph
from kgchat.knowledge.kb.names import NameIndex
from kgchat.knowledge.kb.schema import Relation, relation_of
from kgchat.knowledge.words import is_chinese

if TYPE_CHECKING:
    from kgchat.knowledge.kb.neighbours import Neighbours

Language = Literal["en", "zh"]


def _tells_less(relation: Relation) -> tuple[bool, bool]:
    """People tell works apart by their year, and anything else by a name."""
    is_year = relation.sort == "date" and re.match(
        "year|release|publi|上映|出版|年份", relation.label
    )
    return not is_year, relation.sort != "name"


class KnowledgeBase:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.relations = [relation_of(graph, number) for number in range(len(graph.relations))]
        self.names = NameIndex(graph, self.relations)
        self._labels: dict[int, str] = {}

    @cached_property
    def language(self) -> Language:
        names = self.graph.names
        sample = " ".join(name[:40] for name in names[:: len(names) // 500 + 1])
        return "zh" if is_chinese(sample + " ".join(self.graph.relations[:50]) * 3) else "en"

    @cached_property
    def neighbours(self) -> "Neighbours":
        from kgchat.knowledge.kb.neighbours import Neighbours

        return Neighbours(self.graph, self.relations)

    @cached_property
    def commonest_relations(self) -> list[Relation]:
        return sorted(self.relations, key=lambda relation: -len(relation.facts))

    @cached_property
    def years(self) -> np.ndarray:
        """By node, from the first of its dates; NaN if it has none."""
        years = np.full(len(self.graph.ids), np.nan)
        for relation in self.commonest_relations[::-1]:
            if relation.sort == "date":
                subjects = self.graph.subjects[relation.facts]
                years[subjects[::-1]] = np.floor(relation.amounts[::-1])
        return years

    def relation(self, fact: int) -> Relation:
        return self.relations[self.graph.predicates[fact]]

    def is_record(self, node: int) -> bool:
        """Whether it has facts of its own, and is not only a value in others'."""
        return bool(self.graph.out_degree[node])

    def label(self, node: int) -> str:
        """A node's name, with what tells it from any other of that name: "Dune (2021)"."""
        if node not in self._labels:
            self._labels |= self._told_apart(self.names.namesakes(node) or [node])
        return self._labels[node]

    def value(self, fact: int) -> str:
        """A fact's object in words, with its unit."""
        return self.relation(fact).shown(self.label(int(self.graph.objects[fact])))

    def fact_text(self, fact: int) -> str:
        subject = self.label(int(self.graph.subjects[fact]))
        return f"{subject}: {self.relation(fact).label}: {self.value(fact)}"

    def _told_apart(self, namesakes: list[int]) -> dict[int, str]:
        names, ids = self.graph.names, self.graph.ids
        notes: dict[int, str] = {}
        telling = [r for r in self.relations if r.sort in ("date", "name", "number")]
        for relation in sorted(telling, key=_tells_less) if namesakes[1:] else ():
            values = {node: self._first_value(node, relation) for node in namesakes}
            counts = Counter(values.values())
            notes = {node: v for node, v in values.items() if v and counts[v] == 1} | notes
        if namesakes[1:]:
            notes = {node: ids[node] for node in namesakes if ids[node] != names[node]} | notes
        return {n: f"{names[n]} ({notes[n]})" if n in notes else names[n] for n in namesakes}

    def _first_value(self, node: int, relation: Relation) -> str:
        facts = self.graph.facts_of(node)
        values = self.graph.objects[facts[self.graph.predicates[facts] == relation.number]]
        return self.graph.names[values[0]] if len(values) else ""
