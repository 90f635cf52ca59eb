"""What people mention together: an extra for diffusion, used where a KB's entity is a known one.

An entity is known by its name and year together, so that the novel Dune is not taken for the film.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from scipy import sparse

from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import key_of
from kgchat.paths import replacing

FILE = "comentions.safetensors"
MAX_ENTITIES = 8000
NEIGHBOURS = 96
RIDGE = 150.0
NEARBY = 0.7  # two mentions count this much less for each one between them


def entity_key(kb: KnowledgeBase, node: int) -> str:
    year = kb.years[node]
    return f"{key_of(kb.graph.names[node])} {'' if np.isnan(year) else int(year)}"


@dataclass(frozen=True, eq=False)
class Comentions:
    keys: list[str]
    neighbours: np.ndarray  # (K, NEIGHBOURS)
    weights: np.ndarray  # (K, NEIGHBOURS)
    counts: np.ndarray  # (K, 2): dialogues that mention it, and that do so after another

    @classmethod
    def fit(cls, dialogues: Sequence[Sequence[str]]) -> Self:
        """From each dialogue's entity keys, in order.

        A ridge regression from each entity to the others (EASE; Steck 2019), in which an entity
        predicts most those that soon follow it.
        """
        dialogues = [list(dict.fromkeys(dialogue)) for dialogue in dialogues]
        seen = Counter(key for dialogue in dialogues for key in dialogue)
        keys = [key for key, count in seen.most_common(MAX_ENTITIES) if count > 1]
        index = {key: number for number, key in enumerate(keys)}
        together = np.zeros((len(keys), len(keys)), np.float32)
        following = np.zeros_like(together)
        counts = np.zeros((len(keys), 2), np.float32)
        for dialogue in dialogues:
            known = np.array([index[key] for key in dialogue if key in index], dtype=int)
            steps = np.arange(len(known)) - np.arange(len(known))[:, None]
            together[np.ix_(known, known)] += 1
            following[np.ix_(known, known)] += np.where(steps > 0, 1, 0.5) * NEARBY ** (
                abs(steps) - 1.0
            )
            counts[known, 0] += 1
            counts[known[2:], 1] += 1
        inverse = np.linalg.inv(together + RIDGE * np.eye(len(keys), dtype=np.float32))
        ease = -inverse / np.diag(inverse)
        frequency = counts[:, 0]
        nearby = following / (frequency[:, None] + 10) ** 0.7 / (frequency + 10) ** 0.3
        weights = 4 * ease + 2 * nearby
        np.fill_diagonal(weights, 0)
        best = np.argsort(-weights, 1)[:, :NEIGHBOURS]
        kept = np.sqrt(np.take_along_axis(weights, best, 1).clip(0))
        shares = counts / max(len(dialogues), 1) * 10_000
        return cls(keys, best.astype(np.uint16), kept.astype(np.float16), shares)

    def save(self, folder: Path) -> None:
        arrays = {"neighbours": self.neighbours, "weights": self.weights, "counts": self.counts}
        with replacing(folder / FILE) as scratch:
            save_file(arrays, scratch, {"keys": json.dumps(self.keys)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).exists():
            return cls.fit([])
        try:
            with safe_open(folder / FILE, "np") as file:
                arrays = map(file.get_tensor, ("neighbours", "weights", "counts"))
                return cls(json.loads(file.metadata()["keys"]), *arrays)
        except SafetensorError as error:
            raise KgchatError(f"{folder / FILE} is damaged ({error}). Restore it.") from None


class KnownEntities:
    """Comentions, by the nodes of one KB."""

    def __init__(self, table: Comentions, kb: KnowledgeBase) -> None:
        index = {key: number for number, key in enumerate(table.keys)}
        size = len(kb.graph.ids)
        self._table = table
        self._numbers = np.full(size, -1)
        if index:
            records = kb.neighbours.records
            self._numbers[records] = [index.get(entity_key(kb, n), -1) for n in records.tolist()]
        known = np.flatnonzero(self._numbers >= 0)
        ones = np.ones(len(known), np.float32)
        self._nodes = sparse.csr_array((ones, (known, self._numbers[known])), (size, len(index)))
        self.popularity, self.suggested = (self._nodes @ np.log1p(table.counts) / 7).T
        self.latest_year = np.nanmax(np.append(kb.years[known], 0))

    def together(self, nodes: Sequence[int]) -> sparse.csr_array:
        """(nodes, all nodes)."""
        weights = np.zeros((len(nodes), len(self._table.keys)), np.float32)
        for row, number in zip(weights, self._numbers[list(nodes)], strict=True):
            if number >= 0:
                row[self._table.neighbours[number]] = self._table.weights[number]
        return sparse.csr_array(weights) @ self._nodes.T

    def are_together(self, node: int, other: int) -> bool:
        number, others = self._numbers[node], self._table.neighbours
        return (
            number >= 0
            and self._table.weights[number, others[number] == self._numbers[other]].any()
        )
