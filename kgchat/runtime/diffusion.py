"""Diffusing from the conversation's entities to others."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.nkd.comentions import Comentions, KnownEntities
from kgchat.models.nkd.neighbourhood import Neighbourhood, neighbourhood_of
from kgchat.runtime.embeddings import Embeddings
from kgchat.runtime.graphs import Graph, padded, sigmoid
from kgchat.runtime.matching import Match

ENTITIES_IN_CONTEXT = 3  # the paper's N_e


class Diffusion(NamedTuple):
    nodes: list[int]  # best first
    scores: list[float]  # r^e
    c_s: np.ndarray


class EntityDiffuser:
    def __init__(self, graph: Graph, embed: Embeddings, comentions: Comentions) -> None:
        self._graph, self._embed, self._comentions = graph, embed, comentions
        self._known: WeakKeyDictionary[KnowledgeBase, KnownEntities] = WeakKeyDictionary()

    def known(self, kb: KnowledgeBase) -> KnownEntities:
        if kb not in self._known:
            self._known[kb] = KnownEntities(self._comentions, kb)
        return self._known[kb]

    def neighbourhood(self, match: Match, allowed: np.ndarray | None = None) -> Neighbourhood:
        return neighbourhood_of(match.scene, self.known(match.scene.kb), allowed)

    def inputs(self, turns: Sequence[tuple[Match, Neighbourhood]]) -> tuple[np.ndarray, ...]:
        """A DiffusionInput."""
        rows = [self._row(*turn) for turn in turns]
        return tuple(padded(arrays) for arrays in zip(*rows, strict=True))

    def __call__(self, match: Match, allowed: np.ndarray | None) -> Diffusion:
        near = self.neighbourhood(match, allowed)
        if not len(near.nodes):
            return Diffusion([], [], 0 * match.h_k)
        inputs = self.inputs([(match, near)])
        ((logits,),) = self._graph(*inputs)
        order = np.argsort(-logits, kind="stable")
        scores, best = sigmoid(logits[order]), order[:ENTITIES_IN_CONTEXT]
        (categories,), (shares,) = inputs[1:3]
        weights = scores[: len(best)] / max(scores[: len(best)].sum(), 1)
        c_s = weights @ shares[best] @ categories
        return Diffusion(near.nodes[order].tolist(), scores.tolist(), c_s)

    def _row(self, match: Match, near: Neighbourhood) -> tuple[np.ndarray, ...]:
        scene = match.scene
        names, neighbours = scene.kb.graph.names, scene.kb.neighbours
        by_user = [parse.h_c for parse, own in zip(scene.said, scene.own, strict=True) if not own]
        turn = np.stack([match.h_k, match.c_f, np.mean(by_user[-3:] or [0 * match.h_k], 0)])
        # One empty category, so that a KB that has none still gives arrays.
        categories = self._embed([*(names[node] for node in neighbours.categories), ""])
        shares = np.pad(neighbours.by_category[near.nodes].toarray(), ((0, 0), (0, 1)))
        present = np.ones(len(near.nodes), dtype=bool)
        return turn, categories, shares, near.signals.astype(np.float32), present
