"""Response generation: the latent z_r and the copying decoder (CoLV, sections 3.4 and 3.6).

Shapes: B rows, S source tokens, T reply tokens, D hidden size, Z latent size, V vocabulary.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.prompt import CONTEXT, PADDING, SENTENCE, SPAN, START_TOKEN
from kgchat.models.colv.response_terms import NO_TARGET, copy_mixture, draw, eased_kl, surprisals
from kgchat.models.layers import MASKED, average_pool, mlp, with_adapters, zero_linear
from kgchat.models.t5_decoder import T5Decoder

ADAPTED = ["q", "v", "o", "wo"]
HEAD_WIDTH = 128


class Source(NamedTuple):
    """What the decoder needs of a prompt. One row of it serves any number of samples."""

    parts: Tensor  # (B, S)
    memory: Sequence[Tensor]  # see T5Decoder.memory
    copy_keys: Tensor  # (B, S, HEAD_WIDTH)


class Generator(nn.Module):
    def __init__(self, writer: Any, config: ColvConfig) -> None:
        """`writer` is a T5 model of `transformers`."""
        super().__init__()
        size, latent = writer.config.d_model, config.latent_size
        writer.requires_grad_(False)
        self.encoder: Any = with_adapters(writer.encoder, config.adapter_rank, ADAPTED)
        self.decoder = T5Decoder(with_adapters(writer.decoder, config.adapter_rank, ADAPTED))
        self.vocabulary = nn.Embedding.from_pretrained(writer.lm_head.weight)  # on the output side
        self.output_scale = size**-0.5 if writer.config.scale_decoder_outputs else 1.0
        self.embedding_scale = float(writer.shared.weight.std())

        self.prior_network = mlp(2 * size, HEAD_WIDTH, 2 * latent)
        self.posterior_network = nn.Sequential(
            nn.Linear(5 * size, HEAD_WIDTH), nn.GELU(), nn.Linear(HEAD_WIDTH, 2 * latent)
        )
        self.posterior_length = nn.Linear(2, latent)
        self.latent_to_input = zero_linear(latent, size)
        self.latent_to_output = zero_linear(latent, size)

        self.copy_query = nn.Linear(size, HEAD_WIDTH)
        self.copy_key = nn.Linear(size, HEAD_WIDTH)
        self.copy_gate = zero_linear(size, 1)

    def encode(self, tokens: Tensor, parts: Tensor) -> tuple[Source, Tensor]:
        """The source, and (B, 3, D): h_c, the vector of z_k (its sentence) and h_ks (its span)."""
        states = self._encoded(tokens, parts != PADDING)
        groups = torch.stack([parts == part for part in (CONTEXT, SENTENCE, SPAN)], 1)
        unit = _unit(states)
        source = Source(parts, self.decoder.memory(states), self.copy_key(unit))
        return source, average_pool(unit, groups)

    def prior(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation of p(z_r | z_k, c), each (B, Z)."""
        mean, spread = self.prior_network(pooled[:, :2].flatten(1)).float().chunk(2, -1)
        return mean, functional.softplus(spread + 0.5) + 1e-3

    def posterior(self, pooled: Tensor, parts: Tensor, reply: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation of q(z_r | z_k, c, k, r), each (B, Z).

        An average loses how a reply opens and how long it is, which are what z_r should vary,
        so both are given beside h_r.
        """
        present = reply != NO_TARGET
        with torch.no_grad():
            tokens = reply.clamp(min=0)
            h_r = average_pool(_unit(self._encoded(tokens, present)), present[:, None])
            opening = _unit(self.encoder.embed_tokens(tokens[:, :1]))
        inputs = torch.cat([pooled, h_r, opening], 1).flatten(1)
        mean, spread = self.posterior_network(inputs).float().chunk(2, -1)
        lengths = torch.stack([present.sum(1), (parts == SENTENCE).sum(1)], -1).log1p() - 3
        return mean + self.posterior_length(lengths), functional.softplus(spread - 1) + 1e-3

    def decode(
        self, previous: Tensor, z_r: Tensor, past: Sequence[Tensor], source: Source
    ) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
        """Output states (B, T, D), copy weights (B, T, S), the gate (B, T, 1), the new past."""
        embedded = self.encoder.embed_tokens(previous)
        embedded = embedded + self.embedding_scale * self.latent_to_input(z_r)[:, None]
        states, past = self.decoder(embedded, past, source.memory, source.parts != PADDING)
        states = states + self.decoder.final_norm.weight * self.latent_to_output(z_r)[:, None]

        unit, in_span = _unit(states), (source.parts == SPAN)[:, None]
        attention = self.copy_query(unit) @ source.copy_keys.transpose(1, 2) * HEAD_WIDTH**-0.5
        alpha = attention.float().masked_fill(~in_span, MASKED).softmax(-1)
        gate = (self.copy_gate(unit).float() - 2).sigmoid() * in_span.any(-1, keepdim=True)
        return states * self.output_scale, alpha, gate, past

    def elbo_terms(
        self,
        tokens: Tensor,
        parts: Tensor,
        reply: Tensor,
        kl_weight: float = 1,
        free_nats: float = 0,
    ) -> tuple[Tensor, Tensor]:
        """KL(q(z_r | z_k, c, k, r) || p(z_r | z_k, c)) and -E_q log p(r | z_r, k, c), each (B,)."""
        source, pooled = self.encode(tokens, parts)
        posterior = self.posterior(pooled, parts, reply)
        kl = eased_kl(posterior, self.prior(pooled), kl_weight, free_nats)
        previous = functional.pad(reply[:, :-1].clamp(min=0), (1, 0), value=START_TOKEN)
        no_past = [layer[:, :, :0] for layer in source.memory]
        states, alpha, gate, _ = self.decode(previous, draw(posterior), no_past, source)
        logits = functional.linear(states, self.vocabulary.weight)
        return kl, surprisals(logits, alpha, gate, tokens, reply).sum(-1)

    def _encoded(self, tokens: Tensor, present: Tensor) -> Tensor:
        return self.encoder(input_ids=tokens, attention_mask=present).last_hidden_state


class PromptEncoder(nn.Module):
    """The generator's once-a-turn graph."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, tokens: Tensor, parts: Tensor, writable: Tensor) -> tuple[Tensor, ...]:
        """A prompt (1, S) and the tokens (V,) that a reply may use -> the mean and deviation of
        z_r's prior, those tokens' output embeddings (D, V), the copy keys and the memory."""
        source, pooled = self.generator.encode(tokens, parts)
        outputs = self.generator.vocabulary(writable).T
        return *self.generator.prior(pooled), outputs, source.copy_keys, *source.memory


class DecoderStep(nn.Module):
    """The generator's once-a-token graph."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(
        self,
        previous: Tensor,
        z_r: Tensor,
        places: Tensor,
        parts: Tensor,
        outputs: Tensor,
        copy_keys: Tensor,
        *caches: Tensor,
    ) -> tuple[Tensor, ...]:
        """P(y_t), (B, T, V), and the new past.

        `places` (1, S) finds the prompt's tokens among the V. `caches`: the memory, then the past.
        """
        memory, past = caches[: len(caches) // 2], caches[len(caches) // 2 :]
        source = Source(parts, memory, copy_keys)
        states, alpha, gate, longer = self.generator.decode(previous, z_r, past, source)
        return copy_mixture(states @ outputs, alpha, gate, places), *longer


def _unit(states: Tensor) -> Tensor:
    """T5's states come at very different scales; the new heads want them near one."""
    return functional.layer_norm(states, states.shape[-1:])
