"""CoLV as published: one encoder, and the whole ELBO in one pass.

    ELBO = - KL(q(z_k | c, k) || p(z_k | c))                + E_q log p(k | z_k, c)
           - KL(q(z_r | z_k, c, k, r) || p(z_r | z_k, c))   + E_q log p(r | z_r, k, c)

Shapes: B turns, C context tokens, P paragraph tokens, T reply tokens.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.colv.response_terms import NO_TARGET, draw, eased_kl, surprisals
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.colv_decoder import Decoder, ResponseLatent, Span, Step
from kgchat.models.paper.colv_encoder import Encoded, EncodedPool, Encoder
from kgchat.models.paper.colv_selector import Selector


class Batch(NamedTuple):
    context: Tensor  # (B, C)
    turns: Tensor  # (B, C)
    paragraph: Tensor  # (B, P)
    owners: Tensor  # (B, P)
    selectable: Tensor  # (B, P)
    span: Tensor  # (B, 2) the first and last token of k
    reply: Tensor  # (B, T); all NO_TARGET where a turn has no reply text


class PaperColv(nn.Module):
    def __init__(self, config: PaperColvConfig, bert: Any, start_token: int) -> None:
        super().__init__()
        self.config, self.start_token, size = config, start_token, bert.config.hidden_size
        self.encoder = Encoder(bert, config.context_turns)
        self.decoder = Decoder(bert.config, config)
        self.selector = Selector(size, config) if config.knowledge else None
        self.response_latent = (
            ResponseLatent(size, config.latent_size) if config.has_response_latent else None
        )

    def elbo_terms(
        self, batch: Batch, kl_weight: float = 1, free_nats: float = 0
    ) -> tuple[dict[str, Tensor], Tensor | None]:
        """The terms of -ELBO by name, and whether the prior's choice lies in k. Each is (B,)."""
        context = self.encoder.context(batch.context, batch.turns)
        if not self.selector:
            step = self.forced(batch.reply, context, None, None)
            return {"reply_nll": surprisals(*step, batch.reply).sum(1)}, None

        pool = self.encoder.pool(batch.paragraph, batch.owners)
        span = span_of(batch.paragraph, pool, batch.span)
        h_c, h_k = context.pooled, span.encoded.pooled
        kl_k, z_k = self.selector.inferred_z_k(h_c, h_k, pool)
        boundaries = self.selector.boundaries(h_c, z_k, pool, batch.selectable)
        terms = {"kl_k": kl_k, "span_nll": self.selector.nll(boundaries, batch.span)}

        z_r, worded = None, batch.reply != NO_TARGET
        if self.response_latent:
            h_r = self.encoder(batch.reply, worded | ~worded[:, :1]).pooled
            prior = self.response_latent.prior(z_k[:, 0], h_c)
            posterior = self.response_latent.posterior(z_k[:, 0], h_c, h_k, h_r)
            terms["kl_r"] = eased_kl(posterior, prior, kl_weight, free_nats) * worded[:, 0]
            z_r = draw(posterior)
        step = self.forced(batch.reply, context, span, z_r)
        terms["reply_nll"] = surprisals(*step, batch.reply).sum(1)

        with torch.no_grad():
            _, z_k = self.selector.likeliest_z_k(h_c, pool, 1)
            start = self.selector.boundaries(h_c, z_k, pool, batch.selectable)[:, 0, 0].argmax(-1)
        chosen, gold = pool.owners.gather(1, torch.stack([start, batch.span[:, 0]], 1)).unbind(1)
        return terms, chosen == gold

    def forced(
        self, reply: Tensor, context: Encoded, span: Span | None, z_r: Tensor | None
    ) -> Step:
        """P(y_t | z_r, k, c) at each place of a given reply."""
        previous = functional.pad(reply[:, :-1].clamp(min=0), (1, 0), value=self.start_token)
        return self.decoder.step(self.decoder(previous, context, span, z_r), span)


def span_of(paragraph: Tensor, pool: EncodedPool, ends: Tensor) -> Span:
    """The tokens from `ends[:, 0]` to `ends[:, 1]`, with their states."""
    first, last = ends[:, :1], ends[:, 1:]
    places = first + torch.arange(int((last - first).max()) + 1, device=ends.device)
    within = places.minimum(last)
    states = pool.states.take_along_dim(within[..., None], 1)
    return Span(paragraph.gather(1, within), Encoded(states, places <= last))
