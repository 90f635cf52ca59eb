"""The latent z_r, and a new Transformer decoder that copies (CoLV, sections 3.4 and 3.6).

Shapes: B rows, T reply tokens, S span tokens, D hidden size, V vocabulary.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.colv.response_terms import Gaussian
from kgchat.models.layers import MASKED, mlp
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.colv_encoder import Encoded


class Span(NamedTuple):
    """The selected knowledge."""

    tokens: Tensor  # (B, S)
    encoded: Encoded


class Step(NamedTuple):
    """The arguments of `copy_mixture`."""

    logits: Tensor  # (B, T, V)
    alpha: Tensor  # (B, T, S)
    gate: Tensor  # (B, T, 1)
    source: Tensor  # (B, S)


class ResponseLatent(nn.Module):
    def __init__(self, size: int, latent_size: int) -> None:
        super().__init__()
        self.prior_network = mlp(2 * size, size, 2 * latent_size)
        self.posterior_network = nn.Sequential(
            nn.Linear(4 * size, size), nn.GELU(), nn.Linear(size, 2 * latent_size)
        )

    def prior(self, z_k: Tensor, h_c: Tensor) -> Gaussian:
        """p(z_r | z_k, c)."""
        return _gaussian(self.prior_network(torch.cat([z_k, h_c], -1)))

    def posterior(self, z_k: Tensor, h_c: Tensor, h_k: Tensor, h_r: Tensor) -> Gaussian:
        """q(z_r | z_k, c, k, r)."""
        return _gaussian(self.posterior_network(torch.cat([z_k, h_c, h_k, h_r], -1)))


class Decoder(nn.Module):
    def __init__(self, bert: Any, config: PaperColvConfig) -> None:
        """It takes its width, heads and vocabulary from `bert`, the encoder's configuration."""
        super().__init__()
        size, self.scale = bert.hidden_size, config.embedding_size**0.5
        self.words = nn.Embedding(bert.vocab_size, config.embedding_size)  # also the output layer
        nn.init.normal_(self.words.weight, std=1 / self.scale)
        self.word_bias = nn.Parameter(torch.zeros(bert.vocab_size))
        self.from_word = nn.Linear(config.embedding_size, size)
        self.to_word = nn.Linear(size, config.embedding_size)
        self.positions = nn.Embedding(config.reply_tokens, size)
        # Normalising first lets it train at the paper's learning rate, with no warm-up.
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(
                size,
                bert.num_attention_heads,
                bert.intermediate_size,
                config.dropout,
                batch_first=True,
                norm_first=True,
            )
            for _ in range(config.decoder_layers)
        )
        self.norm = nn.LayerNorm(size)
        if config.has_response_latent:
            self.from_latent = nn.Linear(config.latent_size, size)
        if config.knowledge:
            self.copy_query, self.copy_gate = nn.Linear(size, size), nn.Linear(size, 1)
            self.span_marker = nn.Parameter(torch.zeros(size))

    def forward(
        self, previous: Tensor, context: Encoded, span: Span | None, z_r: Tensor | None
    ) -> Tensor:
        """Output states (B, T, D), from the tokens before each place (B, T)."""
        places = torch.arange(previous.shape[1], device=previous.device)
        states = self.from_word(self.scale * self.words(previous)) + self.positions(places)
        if z_r is not None:
            states = states + self.from_latent(z_r)[:, None]
        memory, present = context
        if span:
            memory = torch.cat([memory, span.encoded.states + self.span_marker], 1)
            present = torch.cat([present, span.encoded.present], 1)
        future = places[:, None] < places
        for layer in self.layers:
            states = layer(states, memory, future, memory_key_padding_mask=~present)
        return self.norm(states)

    def step(self, states: Tensor, span: Span | None) -> Step:
        logits = functional.linear(self.to_word(states), self.words.weight, self.word_bias)
        if not span:
            nothing = torch.zeros_like(logits[..., :1]).float()
            return Step(logits, nothing, nothing, nothing[:, 0].long())
        keys, present = span.encoded
        attention = (self.copy_query(states) @ keys.mT).float() * keys.shape[-1] ** -0.5
        alpha = attention.masked_fill(~present[:, None], MASKED).softmax(-1)
        return Step(logits, alpha, self.copy_gate(states).float().sigmoid(), span.tokens)


def _gaussian(outputs: Tensor) -> Gaussian:
    mean, spread = outputs.float().chunk(2, -1)
    return mean, functional.softplus(spread) + 1e-3
