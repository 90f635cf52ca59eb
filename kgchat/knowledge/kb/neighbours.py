"""What records have in common: values, words of their long texts, and nearness in numbers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from kgchat.knowledge.kb.graph import Graph
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.words import text_terms

COMMON_SHARE = 0.02  # a value that more records hold is a category, like a genre
MAX_CATEGORIES = 96
MAX_SCALES = 6


class Traits:
    """Records as unit vectors over the things that they hold, with the rarer weighing more."""

    def __init__(self, holders: Sequence[int], traits: Sequence[int], shape: tuple[int, int]):
        held = sparse.csr_array((np.ones(len(holders), np.float32), (holders, traits)), shape)
        held.data[:] = 1
        self.counts = np.bincount(held.indices, minlength=shape[1])
        rarity = np.log1p(len(set(holders)) / np.maximum(self.counts, 1)).astype(np.float32)
        held.data *= rarity[held.indices]
        lengths = np.sqrt(held.multiply(held).sum(1))
        held.data /= np.repeat(lengths, np.diff(held.indptr))
        self.by_record, self._by_trait = held, held.T.tocsr()

    def like(self, records: Sequence[int]) -> sparse.csr_array:
        """Cosines (records, nodes)."""
        return self.by_record[np.array(records, int)] @ self._by_trait

    def holding(self, traits: Sequence[int]) -> np.ndarray:
        """(nodes,)."""
        return self._by_trait[np.array(traits, int)].sum(0)

    def shared(self, record: int, other: int) -> list[int]:
        """Rarest first."""
        held, starts = self.by_record.indices, self.by_record.indptr
        both = np.intersect1d(*(held[starts[node] : starts[node + 1]] for node in (record, other)))
        return both[np.argsort(self.counts[both], kind="stable")].tolist()


class Neighbours:
    def __init__(self, graph: Graph, relations: Sequence[Relation]) -> None:
        nodes = len(graph.ids)
        self.records = np.flatnonzero(graph.out_degree)
        named = _facts_of(r for r in relations if r.sort == "name")
        holders, values = graph.subjects[named], graph.objects[named]
        self.values = Traits(holders.tolist(), values.tolist(), (nodes, nodes))
        counts = self.values.counts
        common = np.flatnonzero(counts > max(1, COMMON_SHARE * len(self.records)))
        self.categories = common[np.argsort(-counts[common], kind="stable")][:MAX_CATEGORIES]
        self.by_category = self.values.by_record[:, self.categories].tocsr()
        kept = np.isin(values, self.categories)
        self.kinds = Traits(holders[kept].tolist(), values[kept].tolist(), (nodes, nodes))

        self._terms: dict[str, int] = defaultdict(lambda: len(self._terms))
        texts = [(record, graph.names[record]) for record in self.records.tolist()]
        for fact in _facts_of(r for r in relations if r.sort == "text").tolist():
            texts.append((int(graph.subjects[fact]), graph.names[graph.objects[fact]]))
        pairs = [(record, self._terms[term]) for record, text in texts for term in text_terms(text)]
        self.words = Traits([p[0] for p in pairs], [p[1] for p in pairs], (nodes, len(self._terms)))
        self.term_texts = list(self._terms)

        ordered = sorted((r for r in relations if r.ordered), key=lambda r: -len(r.facts))
        self.scales = ordered[:MAX_SCALES]
        self.percentiles = np.full((nodes, len(self.scales)), np.nan, np.float32)
        for column, relation in enumerate(self.scales):
            known = ~np.isnan(relation.amounts)
            amounts = relation.amounts[known]
            ranks = np.searchsorted(np.sort(amounts), amounts) / len(amounts)
            self.percentiles[graph.subjects[relation.facts[known]], column] = ranks

    def worded_like(self, text: str) -> np.ndarray:
        """How much of each record's name and long text is in this text, (nodes,)."""
        return self.words.holding([self._terms[t] for t in text_terms(text) if t in self._terms])


def _facts_of(relations: Iterable[Relation]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(relation.facts for relation in relations)])
