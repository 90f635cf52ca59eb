"""A knowledge base's entities and relations as rows of the model's one embedding table.

The rows are, in order: word pieces, records, other values, one row for all long texts, and each
relation in both directions. They are sorted by id, so the order of the KB's file does not matter.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import key_of

UNKNOWN = 0  # SentencePiece never needs it, so it pads, and stands for a name that cannot be said


class Candidates(NamedTuple):
    facts: np.ndarray  # (F,): their numbers in the graph
    ends: np.ndarray  # (F, 2): the named node, and the node that the fact leads to
    tokens: np.ndarray  # (F, 3): the named node, the relation in that direction, the other node


class Symbols:
    def __init__(self, kb: KnowledgeBase, pieces: int) -> None:
        self.kb, self.first = kb, pieces
        graph = kb.graph
        self.is_record = np.array(graph.tables, dtype=bool) | (graph.out_degree > 0)
        is_short = np.array([relation.sort != "text" for relation in kb.relations], dtype=bool)
        listed = self.is_record.copy()
        listed[graph.objects[is_short[graph.predicates]]] = True
        self.nodes: list[int] = sorted(
            np.flatnonzero(listed).tolist(),
            key=lambda node: (not self.is_record[node], graph.ids[node], graph.names[node]),
        )
        self.records = slice(pieces, pieces + int(self.is_record.sum()))

        long_text = pieces + len(self.nodes)
        self.token_of = np.full(len(graph.ids), long_text)  # by node
        self.token_of[self.nodes] = np.arange(pieces, long_text)
        self._relation_tokens = long_text + 1 + 2 * np.argsort(np.argsort(graph.relations))
        self.size = long_text + 1 + 2 * len(graph.relations)

        # By token: the token that says it. In text, namesakes are one token: the first of them.
        self.name_of = np.full(self.size, UNKNOWN)
        first_with: dict[str, int] = {}
        for token, node in enumerate(self.nodes, pieces):
            name = graph.names[node]
            self.name_of[token] = first_with.setdefault(key_of(name) or name, token)

    def node_of(self, token: int) -> int:
        return self.nodes[token - self.first]

    def name_token(self, *namesakes: int) -> int:
        return int(self.name_of[self.token_of[list(namesakes)]].min())

    def candidates(self, ages: Mapping[int, int], limit: int) -> Candidates:
        """The facts of the named nodes, either way round. `ages` says how many messages ago each
        was last named. Past the limit, a node's share of the places falls with its age."""
        graph, rows = self.kb.graph, [np.zeros((0, 4), np.int64)]
        for node, age in ages.items():
            own, inverse = graph.facts_of(node)[:limit], graph.facts_of(node, inverse=True)[:limit]
            places = np.arange(len(own) + len(inverse))
            row = [np.append(own, inverse), np.full(len(places), age), places >= len(own), places]
            rows.append(np.column_stack(row))
        found = np.concatenate(rows)
        # A fact between two named nodes leads away from the one named last, else from its subject.
        found = found[np.lexsort((found[:, 2], found[:, 1]))]
        found = found[np.unique(found[:, 0], return_index=True)[1]]
        kept = np.argsort((found[:, 1] + 1) * (found[:, 3] + 1), kind="stable")[:limit]
        facts, inverse = found[kept, 0], found[kept, 2]
        ends = np.column_stack([graph.subjects[facts], graph.objects[facts]])
        ends = np.where(inverse[:, None], ends[:, ::-1], ends)
        relations = self._relation_tokens[graph.predicates[facts]] + inverse
        return Candidates(facts, ends, np.insert(self.token_of[ends], 1, relations, axis=1))
