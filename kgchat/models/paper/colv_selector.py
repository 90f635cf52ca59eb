"""The latent z_k and heuristic knowledge selection (CoLV, sections 3.4 and 3.5).

z_k is categorical over the candidates, and its vector is their weighted encoding. Every score is a
product with a query, to which the layers add a correction that starts at zero.

Shapes: B turns, P paragraph tokens, K candidates, Z values of z_k, D hidden size.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.layers import MASKED, heuristic_match
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.colv_encoder import EncodedPool

SHARPNESS = 20.0  # cosines differ by tenths, and logits must differ by units
# q starts on the gold, and the span inside z_k. Starting softer, z_k is ignored and collapses.
TRUST_IN_K, TRUST_IN_Z_K = 3.0, 2.0
STEADY_SIZE = 128


class Correction(nn.Linear):
    """Adam moves every weight at one rate, so a wider layer's output would jump further in a step.
    Scaled down by its width, BERT-base's is as steady as a small encoder's."""

    def __init__(self, inputs: int, size: int, queries: int = 1) -> None:
        super().__init__(inputs, queries * size)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)
        self.scale = min(1.0, STEADY_SIZE / size)

    def forward(self, input: Tensor) -> Tensor:
        return self.scale * super().forward(input)


class KnowledgeLatent(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.prior_network = Correction(size, size)
        self.posterior_network = Correction(2 * size, size)

    def prior(self, h_c: Tensor, pool: EncodedPool) -> Tensor:
        """log p(z_k | c), (B, K)."""
        return _among_candidates((h_c + self.prior_network(h_c))[:, None], pool)[:, 0]

    def posterior(self, h_c: Tensor, h_k: Tensor, pool: EncodedPool) -> Tensor:
        """log q(z_k | c, k), (B, K)."""
        query = h_k + self.posterior_network(torch.cat([h_c, h_k], -1))
        return _among_candidates(TRUST_IN_K * query[:, None], pool)[:, 0]


class Selector(nn.Module):
    def __init__(self, size: int, config: PaperColvConfig) -> None:
        super().__init__()
        self.latent = KnowledgeLatent(size) if config.knowledge_latent else None
        self.selects_spans = config.heuristic_matching
        # The start and end heads, or one head for whole sentences.
        self.heads = (
            Correction(4 * size, size, 2) if self.selects_spans else Correction(2 * size, size)
        )

    def likeliest_z_k(self, h_c: Tensor, pool: EncodedPool, count: int) -> tuple[Tensor, Tensor]:
        """Their log p(z_k | c) (B, Z), and vectors (B, Z, D). With no latent, h_c stands in."""
        if not self.latent:
            return torch.zeros_like(h_c[:, :1]), h_c[:, None]
        log_p, values = self.latent.prior(h_c, pool).topk(min(count, pool.h_kp.shape[1]))
        return log_p, pool.h_kp.take_along_dim(values[..., None], 1)

    def inferred_z_k(self, h_c: Tensor, h_k: Tensor, pool: EncodedPool) -> tuple[Tensor, Tensor]:
        """KL(q(z_k | c, k) || p(z_k | c)) (B,), and a Gumbel-softmax draw from q (B, 1, D)."""
        if not self.latent:
            return torch.zeros_like(h_c[:, 0]), h_c[:, None]
        log_p, log_q = self.latent.prior(h_c, pool), self.latent.posterior(h_c, h_k, pool)
        choice = functional.gumbel_softmax(log_q, hard=True)
        return (log_q.exp() * (log_q - log_p)).sum(-1), (choice[:, None] @ pool.h_kp).float()

    def boundaries(self, h_c: Tensor, z_k: Tensor, pool: EncodedPool, selectable: Tensor) -> Tensor:
        """log p(start | z_k, c) and log p(end | z_k, c) over the whole paragraph, (B, Z, 2, P).

        Without heuristic matching, k is a sentence, and each of its tokens has its probability.
        """
        h_c, owners = h_c[:, None].expand_as(z_k), pool.owners.clamp(min=0)
        if not self.selects_spans:
            sentences = _among_candidates(
                TRUST_IN_Z_K * z_k + self.heads(torch.cat([h_c, z_k], -1)), pool
            )
            by_token = sentences.take_along_dim(owners[:, None], 2)[:, :, None].expand(
                -1, -1, 2, -1
            )
            return by_token.masked_fill(~selectable[:, None, None], MASKED)
        queries = self.heads(heuristic_match(h_c, z_k)).unflatten(-1, (2, -1))
        by_sentence = _products((TRUST_IN_Z_K * z_k[:, :, None] + queries).flatten(1, 2), pool.h_kp)
        logits = _products(queries.flatten(1, 2), pool.states)
        logits = logits + by_sentence.take_along_dim(owners[:, None], 2)
        return (
            logits.masked_fill(~selectable[:, None], MASKED).log_softmax(-1).unflatten(1, (-1, 2))
        )

    def nll(self, boundaries: Tensor, span: Tensor) -> Tensor:
        """-log p(k | z_k, c), (B,), from one z_k's boundaries, and k's ends (B, 2)."""
        start, end = boundaries[:, 0].take_along_dim(span[..., None], 2)[..., 0].unbind(1)
        return -(start + end) if self.selects_spans else -start


def _among_candidates(queries: Tensor, pool: EncodedPool) -> Tensor:
    """(B, Z, D) -> log-probabilities (B, Z, K)."""
    return _products(queries, pool.h_kp).masked_fill(~pool.present[:, None], MASKED).log_softmax(-1)


def _products(queries: Tensor, keys: Tensor) -> Tensor:
    # BERT's vectors are all alike, and half precision would round their differences away.
    with torch.autocast(keys.device.type, enabled=False):
        return queries.float() @ keys.mT * SHARPNESS / keys.shape[-1]
