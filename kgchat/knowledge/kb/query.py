"""Conditions on records, computed over the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from kgchat.knowledge.kb.graph import Graph


@dataclass(frozen=True, eq=False)
class Condition:
    text: str  # as replies and computed facts show it
    holders: np.ndarray  # the records that meet it, sorted
    facts: np.ndarray  # those that show it, for any of the holders

    @classmethod
    def shown_by(cls, text: str, graph: Graph, facts: np.ndarray) -> "Condition":
        return cls(text, np.flatnonzero(np.bincount(graph.subjects[facts])), facts)

    def either(self, other: "Condition", word: str) -> "Condition":
        return Condition(
            f"{self.text}{word}{other.text}",
            np.union1d(self.holders, other.holders),
            np.union1d(self.facts, other.facts),
        )


def negation(text: str, graph: Graph, refused: np.ndarray, among: np.ndarray) -> Condition:
    """The subjects of the facts `among` that have none of the facts `refused`.

    A record that lacks the relation is left out: nothing is known about it.
    """
    kept = among[~np.isin(graph.subjects[among], graph.subjects[refused])]
    return Condition.shown_by(text, graph, kept)


def meeting(conditions: Sequence[Condition], graph: Graph) -> np.ndarray:
    if not conditions:
        return np.flatnonzero(graph.out_degree)
    return reduce(partial(np.intersect1d, assume_unique=True), (c.holders for c in conditions))


def ranked(facts: np.ndarray, amounts: np.ndarray, sign: int, places: slice) -> np.ndarray:
    """The facts at these places, from the highest amount or the lowest. A tie brings all in."""
    known = ~np.isnan(amounts)
    keys = -sign * amounts[known]
    order = np.argsort(keys, kind="stable")
    return facts[known][order[np.isin(keys[order], keys[order][places])]]
