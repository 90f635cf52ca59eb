"""A knowledge base as a graph. Records and plain values are both nodes, known by their numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

Triple = tuple[str, str, str]  # subject id, relation, object id or value
_JOINT = re.compile(r"(?<=[^\W\d]{2})(?:-|, )(?=[^\W\d]{2})")  # "sci-fi", "Downey, Jr."


@dataclass(eq=False)
class Graph:
    ids: list[str]  # by node; a value's id is its text
    names: list[str]
    tables: list[str]  # by node: the table that holds its record; "" for a value or in triples
    relations: list[str]
    subjects: np.ndarray  # by fact, in the order of the file
    predicates: np.ndarray
    objects: np.ndarray
    nouns: list[str]  # what the files call their contents: file names, tables, name columns
    respelled: dict[int, Triple]  # facts that spell a node in another way
    dropped: Counter[str]  # by reason

    def __len__(self) -> int:
        return len(self.subjects)

    def triple(self, fact: int) -> Triple:
        """As the file has it."""
        return self.respelled.get(fact) or (
            self.ids[self.subjects[fact]],
            self.relations[self.predicates[fact]],
            self.ids[self.objects[fact]],
        )

    def facts_of(self, node: int, inverse: bool = False) -> np.ndarray:
        """The facts whose subject is the node or, if `inverse`, whose object is."""
        facts, starts = self._by_object if inverse else self._by_subject
        return facts[starts[node] : starts[node + 1]]

    def facts_with(self, relation: int) -> np.ndarray:
        facts, starts = self._by_relation
        return facts[starts[relation] : starts[relation + 1]]

    def ends(self, facts: np.ndarray, inverse: bool = False) -> np.ndarray:
        """Where these facts lead: their objects or, if `inverse`, their subjects."""
        return (self.subjects if inverse else self.objects)[facts]

    @property
    def entity_count(self) -> int:
        """Records and the subjects of triples, but no plain values."""
        return int(np.count_nonzero(np.array(self.tables, dtype=bool) | (self.out_degree > 0)))

    @cached_property
    def out_degree(self) -> np.ndarray:
        return np.bincount(self.subjects, minlength=len(self.ids))

    @cached_property
    def in_degree(self) -> np.ndarray:
        return np.bincount(self.objects, minlength=len(self.ids))

    @cached_property
    def _by_subject(self) -> tuple[np.ndarray, np.ndarray]:
        return _grouped(self.subjects, len(self.ids))

    @cached_property
    def _by_object(self) -> tuple[np.ndarray, np.ndarray]:
        return _grouped(self.objects, len(self.ids))

    @cached_property
    def _by_relation(self) -> tuple[np.ndarray, np.ndarray]:
        return _grouped(self.predicates, len(self.relations))


def _grouped(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys, kind="stable")
    return order, np.searchsorted(keys[order], np.arange(count + 1))


@dataclass
class GraphBuilder:
    """Collects the nodes and facts of any number of files."""

    nouns: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    _nodes: list[tuple[str, str, str]] = field(default_factory=list)
    _by_text: dict[str, int] = field(default_factory=dict)
    _relations: dict[str, int] = field(default_factory=dict)
    _facts: dict[tuple[int, int, int], None] = field(default_factory=dict)
    _respelled: dict[int, Triple] = field(default_factory=dict)

    def record(self, id: str, name: str, table: str) -> int:
        """A new node, apart from any other of that name."""
        self._nodes.append((id, name, table))
        return len(self._nodes) - 1

    def add(self, subject: int | str, relation: str, object: int | str) -> None:
        """A fact. Each end is a record's node, or text.

        Texts that differ only in letter case, or by a hyphen or comma between words, are one node.
        """
        predicate = self._relations.setdefault(relation, len(self._relations))
        fact = (self._node(subject), predicate, self._node(object))
        if fact in self._facts:
            self.dropped["duplicate facts"] += 1
            return
        ids = self._nodes[fact[0]][0], self._nodes[fact[2]][0]
        first = subject if isinstance(subject, str) else ids[0]
        last = object if isinstance(object, str) else ids[1]
        if (first, last) != ids:
            self._respelled[len(self._facts)] = (first, relation, last)
        self._facts[fact] = None

    def build(self) -> Graph:
        ids, names, tables = ([node[part] for node in self._nodes] for part in range(3))
        subjects, predicates, objects = np.array(list(self._facts), np.int64).reshape(-1, 3).T
        return Graph(
            ids,
            names,
            tables,
            list(self._relations),
            subjects.copy(),
            predicates.copy(),
            objects.copy(),
            list(dict.fromkeys(self.nouns)),
            self._respelled,
            self.dropped,
        )

    def _node(self, end: int | str) -> int:
        if not isinstance(end, str):
            return end
        key = end.casefold()
        if "-" in key or "," in key:
            key = _JOINT.sub(" ", key)
        node = self._by_text.setdefault(key, len(self._nodes))
        if node == len(self._nodes):
            self._nodes.append((end, end, ""))
        return node
