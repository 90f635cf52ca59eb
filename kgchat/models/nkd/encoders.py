"""NKD's two utterance encoders.

h^C comes from the message as typed, and the same pass tags its names. h^K comes from the message
with those names masked.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.knowledge.parsing.linking import TAGS
from kgchat.models.layers import average_pool, with_adapters, zero_linear
from kgchat.models.nkd.tokens import HINT_COUNT

ADAPTED_LAYERS = ("query", "key", "value", "dense")


class ContextEncoder(nn.Module):
    def __init__(self, backbone: Any, rank: int) -> None:
        super().__init__()
        size = backbone.config.hidden_size
        self.backbone: Any = with_adapters(backbone, rank, ADAPTED_LAYERS)
        self.hints = zero_linear(HINT_COUNT, size)
        self.tags = nn.Sequential(
            nn.Linear(2 * size + HINT_COUNT, 128), nn.GELU(), nn.Linear(128, len(TAGS))
        )

    def forward(self, tokens: Tensor, present: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        """(B, T), (B, T), (B, T, HINT_COUNT) -> log P(tag) (B, T, TAGS), h^C (B, D)."""
        words = self.backbone.get_input_embeddings()(tokens)
        # Word embeddings are small, and the hints must not drown them.
        inputs = words + 0.1 * self.hints(hints)
        states = self.backbone(inputs_embeds=inputs, attention_mask=present).last_hidden_state
        own = functional.layer_norm(words, words.shape[-1:]) * 0.3
        logits = self.tags(torch.cat([states, own, hints], -1)).float()
        h_c = functional.normalize(average_pool(states, present[:, None])[:, 0].float())
        return logits.log_softmax(-1), h_c


class RetrievalEncoder(nn.Module):
    def __init__(self, backbone: Any, rank: int) -> None:
        super().__init__()
        self.backbone = with_adapters(backbone, rank, ADAPTED_LAYERS)

    def forward(self, tokens: Tensor, probes: Tensor) -> tuple[Tensor, Tensor]:
        """Unit vectors of the tokens (B, T, D), and of the probes (B, P, D). Probe 0 is h^K.

        `probes` (B, P, T) says which tokens form each one.
        """
        states = self.backbone(input_ids=tokens, attention_mask=probes[:, 0]).last_hidden_state
        pooled = average_pool(states, probes)
        return functional.normalize(states, dim=-1), functional.normalize(pooled, dim=-1)
