"""The knowledge retriever: fact matching, then entity diffusion.

Shapes: M messages, F candidate facts, N entities, K items, D the size of an embedding.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from kgchat.models.layers import MASKED
from kgchat.models.nkd.pointing import TINY
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.models.paper.nkd_symbols import UNKNOWN, Symbols

HIDDEN_AT_ONCE = 2**24  # numbers in the hidden layer of r^e: 64 MB


class Retrieval(NamedTuple):
    fact_logits: Tensor  # of r^f, (M, F); MASKED for padding
    entity_logits: Tensor  # of r^e, (M, N); MASKED for those already mentioned
    knowledge: Tensor  # [C^f, C^s], (M, 2 D)
    facts: Tensor  # the places of the retrieved facts among the candidates, best first
    entities: Tensor  # and of the retrieved entities among all
    names: Tensor  # (M, K): the token that says each item; facts first, then entities
    items: Tensor  # (M, K, D): h_f or e
    relevance: Tensor  # R = [r^f, r^e], (M, K); 0 for what cannot be said


class Mlp(nn.Module):
    """MLP([query, item]) for every pair. The first layer is split in two, which is the same
    function: an item's half is then computed once, and not once for each query."""

    def __init__(self, query_size: int, item_size: int, hidden: int, choices: int) -> None:
        super().__init__()
        self.query_half = nn.Linear(query_size, hidden)
        self.item_half = nn.Linear(item_size, hidden, bias=False)
        self.out = nn.Linear(hidden, 1)
        nn.init.constant_(self.out.bias, -math.log(choices))  # few of many are right

    def forward(self, queries: Tensor, items: Tensor) -> Tensor:
        """The two halves, (M, H) and (M, F, H) or (N, H) -> logits (M, F) or (M, N)."""
        hidden = (queries[:, None] + items).relu_()
        # The bias is added in full precision: bfloat16 has steps of 0.06 around -12.
        return functional.linear(hidden, self.out.weight)[..., 0].float() + self.out.bias


class KnowledgeRetriever(nn.Module):
    name_of: Tensor

    def __init__(self, config: PaperNkdConfig, symbols: Symbols) -> None:
        super().__init__()
        self.config, self.records = config, symbols.records
        h_k, size, hidden = 2 * config.hidden_size, config.embedding_size, config.mlp_size
        self.fact_mlp = Mlp(h_k, size, hidden, config.retrieved_facts)
        self.entity_mlp = Mlp(h_k + size, size, hidden, self.records.stop - self.records.start)
        self.register_buffer("name_of", torch.from_numpy(symbols.name_of), persistent=False)
        self._fixed_entity_half: Tensor | None = None

    def forward(self, table: Tensor, h_k: Tensor, facts: Tensor, mentioned: Tensor) -> Retrieval:
        """The embedding table, h^K, the candidates' tokens (M, F, 3), and those of the entities
        that the conversation has named (M, any number)."""
        h_f = functional.embedding_bag(facts.flatten(0, 1), table, mode="mean")
        h_f = h_f.unflatten(0, facts.shape[:2])
        fact_logits = self.fact_matching(h_k, h_f).masked_fill(facts[..., 0] == UNKNOWN, MASKED)
        c_f = weighted_mean(fact_logits.sigmoid(), h_f)
        r_f, best_facts = _best(fact_logits, self.config.retrieved_facts)

        entity_logits = self.entity_diffusion(h_k, c_f, table[self.records], mentioned)
        r_e, best_entities = _best(entity_logits, self.config.retrieved_entities)
        entity_tokens = self.records.start + best_entities
        e = functional.embedding(entity_tokens, table)
        c_s = weighted_mean(r_e, e)

        names = self.name_of[torch.cat([facts[..., 2].gather(1, best_facts), entity_tokens], 1)]
        return Retrieval(
            fact_logits,
            entity_logits,
            torch.cat([c_f, c_s], 1),
            best_facts,
            best_entities,
            names,
            torch.cat([h_f.take_along_dim(best_facts[..., None], 1), e], 1),
            torch.cat([r_f, r_e], 1) * (names != UNKNOWN),
        )

    def fact_matching(self, h_k: Tensor, h_f: Tensor) -> Tensor:
        """The logits of r^f = sigmoid MLP([h^K, h_f])."""
        return self.fact_mlp(self.fact_mlp.query_half(h_k), self.fact_mlp.item_half(h_f))

    def entity_diffusion(self, h_k: Tensor, c_f: Tensor, e: Tensor, mentioned: Tensor) -> Tensor:
        """The logits of r^e = sigmoid MLP([h^K, C^f, e]), exactly, for every entity.

        The hidden layer of all pairs would take 13 GB for a batch of the official data. So it
        exists for one slice of the entities at a time, and the backward pass computes it again.
        """
        mlp, entities = self.entity_mlp, self._fixed_entity_half
        queries = mlp.query_half(torch.cat([h_k, c_f], 1))
        entities = mlp.item_half(e) if entities is None else entities
        parts = entities.split(max(1, HIDDEN_AT_ONCE // queries.numel()))
        if len(parts) > 1 and torch.is_grad_enabled():
            scored = [checkpoint(mlp, queries, part, use_reentrant=False) for part in parts]
        else:
            scored = [mlp(queries, part) for part in parts]
        # Padding goes to one more column, which is then dropped.
        places = (mentioned - self.records.start).masked_fill(mentioned == UNKNOWN, len(e))
        return functional.pad(torch.cat(scored, 1), (0, 1)).scatter(1, places, MASKED)[:, :-1]

    def fix_entities(self, table: Tensor) -> None:
        """Once the weights no longer change, the entities' half of r^e serves every message."""
        self._fixed_entity_half = self.entity_mlp.item_half(table[self.records]).detach()


def weighted_mean(r: Tensor, vectors: Tensor) -> Tensor:
    """C^f or C^s: (M, K), (M, K, D) -> (M, D); zero if there is nothing to weigh."""
    weights = r / r.sum(1, keepdim=True).clamp(min=TINY)
    return (weights[:, None] @ vectors)[:, 0].float()


def _best(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    best, places = logits.topk(min(count, logits.shape[1]))
    return best.sigmoid(), places
