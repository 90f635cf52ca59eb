"""T5's decoder with its cache as plain tensors, so that one step can be exported as a graph.

The weights and sublayers are those of `transformers`. Training and sampling both run `forward`.

Shapes: B rows, L layers, H heads, T new tokens, P past tokens, S source tokens, C head size.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.layers import MASKED


class T5Decoder(nn.Module):
    def __init__(self, stack: Any) -> None:
        super().__init__()
        self.blocks: Any = stack.block
        self.final_norm: Any = stack.final_layer_norm
        self.heads: int = stack.config.num_heads
        self.head_size: int = stack.config.d_kv
        self.max_distance: int = stack.config.relative_attention_max_distance
        attention = self.blocks[0].layer[0].SelfAttention
        # Row d holds each head's bias for a token d places back.
        biases = attention.compute_bias(self.max_distance + 1, 1)[0, :, :, 0].T
        self.distance_bias = nn.Buffer(biases.detach().clone(), persistent=False)

    def memory(self, source: Tensor) -> list[Tensor]:
        """Each layer's cross-attention keys and values, made once a turn: 2 L of (B, H, S, C)."""
        attentions = [block.layer[1].EncDecAttention for block in self.blocks]
        return [self._by_head(project(source)) for a in attentions for project in (a.k, a.v)]

    def forward(
        self,
        states: Tensor,
        past: Sequence[Tensor],
        memory: Sequence[Tensor],
        source_present: Tensor,
    ) -> tuple[Tensor, list[Tensor]]:
        """Embedded tokens (B, T, D) and `past`, 2 L of (B, H, P, C) -> states and the longer past.

        A `memory` of one row serves all B rows.
        """
        length = past[0].shape[2]
        positions = torch.arange(length + states.shape[1], device=states.device)
        distance = positions[length:, None] - positions
        self_bias = self.distance_bias[distance.clamp(0, self.max_distance)].permute(2, 0, 1)
        self_bias = self_bias.masked_fill(distance < 0, MASKED)
        cross_bias = (~source_present[:, None, None]).float() * MASKED

        longer: list[Tensor] = []
        for number, block in enumerate(self.blocks):
            (own, cross, feed_forward), layer = block.layer, slice(2 * number, 2 * number + 2)
            normed, attention = own.layer_norm(states), own.SelfAttention
            for cached, project in zip(past[layer], (attention.k, attention.v), strict=True):
                new = self._by_head(project(normed))
                longer.append(torch.cat([cached.to(new.dtype), new], 2))
            states = states + self._attend(attention, normed, longer[layer], self_bias)
            # Rows that share a source ask it as one sequence, so its memory is never repeated.
            normed = cross.layer_norm(states).reshape(memory[0].shape[0], -1, states.shape[2])
            crossed = self._attend(cross.EncDecAttention, normed, memory[layer], cross_bias)
            states = feed_forward(states + crossed.reshape_as(states))
        return self.final_norm(states), longer

    def _attend(
        self, attention: Any, states: Tensor, cache: Sequence[Tensor], bias: Tensor
    ) -> Tensor:
        keys, values = cache
        scores = self._by_head(attention.q(states)) @ keys.transpose(2, 3) + bias  # T5 has no scale
        mixed = functional.softmax(scores, -1).to(values.dtype) @ values
        return attention.o(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, self.head_size)).transpose(1, 2)
