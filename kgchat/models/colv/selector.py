"""Knowledge selection: the latent z_k and the span heads (CoLV, sections 3.3 to 3.5).

z_k is categorical over small talk, "unanswerable" and the candidates, and its vector is their
weighted encoding. The span lies in the candidate that z_k names, so z_k cannot be ignored.

Shapes: B turns, T tokens, K candidates, D hidden size, W shortlist width, E embedding size.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.window import FIRST_CANDIDATE, LAST_TURN, PADDING
from kgchat.models.layers import (
    MASKED,
    average_pool,
    heuristic_match,
    masked_max,
    mlp,
    with_adapters,
    zero_linear,
)

ADAPTED = ["query", "value", "output.dense"]
HEAD_WIDTH = 96
HINT_SCALE = 0.05  # brings the shortlist's hints to the scale of word embeddings


class SelectorInput(NamedTuple):
    tokens: Tensor  # (B, T)
    turns: Tensor  # (B, T)
    owners: Tensor  # (B, T)
    hints: Tensor  # (B, K, W)
    shortlist_scores: Tensor  # (B, K)
    message: Tensor  # (B, E)


class Encoding(NamedTuple):
    states: Tensor  # (B, T, D)
    members: Tensor  # (B, K, T) which tokens form each candidate
    h_c: Tensor  # (B, 1, D)
    h_kp: Tensor  # (B, K, D)


class Selector(nn.Module):
    def __init__(self, reader: Any, embedding_size: int, config: ColvConfig) -> None:
        """`reader` is a question-answering model of `transformers`."""
        super().__init__()
        size, width = reader.config.hidden_size, config.shortlist_width
        self.encoder: Any = with_adapters(reader.base_model, config.adapter_rank, ADAPTED)
        self.turn_embedding = nn.Embedding(LAST_TURN + config.context_turns, size)
        nn.init.zeros_(self.turn_embedding.weight)
        self.hint_embedding = zero_linear(width, size)

        self.boundaries = reader.qa_outputs  # start and end logits before z_k is known
        self.matched_boundaries = zero_linear(4 * size, 2)
        self.candidate_prior = mlp(4 * size + width, HEAD_WIDTH, 1)
        self.no_knowledge_prior = mlp(2 * size + width + embedding_size + 1, HEAD_WIDTH, 2)
        # How far the prior trusts the reader's span, the shortlist, and the reader's "no answer".
        self.trust = nn.Parameter(torch.tensor([0.3, 0.8, 0.4]))
        self.candidate_posterior = zero_linear(4 * size, 1)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A SelectorInput -> log p(z_k | c) (B, 2 + K), start and end logits (B, T).

        Each token is matched with its own candidate's vector, so one pass gives the span of
        every value that z_k can take.
        """
        batch = SelectorInput(*inputs)
        encoding = self.encode(batch)
        z_k = encoding.members.transpose(1, 2).to(encoding.h_kp.dtype) @ encoding.h_kp
        starts, ends = self.span_logits(encoding, z_k).unbind(-1)
        return self.prior(batch, encoding), starts, ends

    def encode(self, batch: SelectorInput) -> Encoding:
        """e = WE + PE + TE, H = BERT(e), h = Avgpool(H). The backbone adds PE itself."""
        candidates = torch.arange(batch.hints.shape[1], device=batch.owners.device)
        members = batch.owners[:, None] == candidates[:, None]
        hints = members.transpose(1, 2).float() @ self.hint_embedding(HINT_SCALE * batch.hints)
        embedded = self.encoder.get_input_embeddings()(batch.tokens)
        embedded = embedded + self.turn_embedding(batch.turns) + hints
        present = batch.turns != PADDING
        states = self.encoder(inputs_embeds=embedded, attention_mask=present).last_hidden_state
        h_c = average_pool(states, (batch.turns >= LAST_TURN)[:, None])
        return Encoding(states, members, h_c, average_pool(states, members))

    def prior(self, batch: SelectorInput, encoding: Encoding) -> Tensor:
        """log p(z_k | c), (B, 2 + K)."""
        states, members, h_c, h_kp = encoding
        present = members.any(-1)
        # A pretrained reader points at its first token when there is no answer.
        readable = torch.cat([torch.ones_like(members[:, 0, :1]), members.any(1)[:, 1:]], 1)
        boundaries = _log_softmax_within(self.boundaries(states), readable[:, None])[:, 0]
        holds_span = boundaries[:, None].masked_fill(~members[..., None], MASKED).logsumexp(2)

        matched = torch.cat([heuristic_match(h_kp, h_c), batch.hints], -1)
        candidates = (
            self.candidate_prior(matched).squeeze(-1).float()
            + self.trust[0] * holds_span.mean(-1)
            + self.trust[1] * batch.shortlist_scores
        ).masked_fill(~present, MASKED)

        doubt = (boundaries[:, :1] - holds_span.logsumexp(1, keepdim=True)).mean(-1)  # (B, 1)
        message = batch.message * batch.message.shape[-1] ** 0.5
        summary = [states[:, 0], h_c[:, 0], masked_max(batch.hints, present), message, doubt]
        small_talk, unanswerable = (
            self.no_knowledge_prior(torch.cat(summary, -1)).float().split(1, -1)
        )
        # Against "some candidate" at 0, both start as the rarer outcome.
        no_knowledge = [small_talk - 3, unanswerable - 1 + self.trust[2] * doubt]
        return torch.cat([*no_knowledge, candidates.log_softmax(-1)], -1).log_softmax(-1)

    def posterior(self, encoding: Encoding, log_prior: Tensor, gold: Tensor, h_k: Tensor) -> Tensor:
        """log q(z_k | c, k), (B, 2 + K): the prior, corrected by the gold knowledge h_k.

        It is zero outside `gold`, the values of z_k that can produce k.
        """
        correction = self.candidate_posterior(heuristic_match(encoding.h_kp, h_k)).squeeze(-1)
        logits = log_prior.detach() + functional.pad(correction.float(), (FIRST_CANDIDATE, 0))
        return logits.masked_fill(~gold, MASKED).log_softmax(-1)

    def span_logits(self, encoding: Encoding, z_k: Tensor) -> Tensor:
        """Heuristic matching of each token with z_k, into the start and end heads: (B, T, 2)."""
        matched = self.matched_boundaries(heuristic_match(encoding.states, z_k))
        return (self.boundaries(encoding.states) + matched).float()

    def elbo_terms(
        self, batch: SelectorInput, gold: Tensor, spans: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """KL(q(z_k | c, k) || p(z_k | c)), -E_q log p(k | z_k, c) and log p(z_k | c).

        `gold` is (B, 2 + K); `spans` (B, K, 2) holds each gold candidate's first and last token.
        """
        encoding = self.encode(batch)
        gold_candidates = gold[:, FIRST_CANDIDATE:]
        positions = torch.arange(batch.tokens.shape[1], device=spans.device)
        in_span = (positions >= spans[..., :1]) & (positions <= spans[..., 1:])
        h_k = average_pool(encoding.states, (in_span & gold_candidates[..., None]).any(1, True))

        log_p = self.prior(batch, encoding)
        log_q = self.posterior(encoding, log_p, gold, h_k)
        kl = (log_q.exp() * (log_q - log_p)).sum(-1)

        choice = functional.gumbel_softmax(log_q, hard=True)[:, FIRST_CANDIDATE:]
        z_k = choice[:, None].to(encoding.h_kp.dtype) @ encoding.h_kp
        boundaries = _log_softmax_within(self.span_logits(encoding, z_k), encoding.members)
        span_nll = -boundaries.gather(2, spans[:, :, None]).sum((2, 3))  # (B, K)
        return kl, (choice * span_nll * gold_candidates).sum(-1), log_p


def _log_softmax_within(logits: Tensor, members: Tensor) -> Tensor:
    """(B, T, 2), (B, K, T) -> (B, K, T, 2), normalised over the tokens of each group."""
    return logits.float()[:, None].masked_fill(~members[..., None], MASKED).log_softmax(2)
