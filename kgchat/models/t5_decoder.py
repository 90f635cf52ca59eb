"""T5's decoder with its cache as plain tensors, so that one step can be exported as a graph.

The weights and sublayers are those of `transformers`. Training and sampling both run `forward`.

Shapes: B rows, L layers, H heads, T new tokens, P past tokens, S source tokens, C head size.
"""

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

    def memory(self, source: Tensor) -> Tensor:
        """Cross-attention keys and values, computed once a turn: (L, 2, B, H, S, C)."""
        attentions = (block.layer[1].EncDecAttention for block in self.blocks)
        return torch.stack([self._keys_and_values(attention, source) for attention in attentions])

    def forward(
        self, states: Tensor, past: Tensor, memory: Tensor, source_present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Embedded tokens (B, T, D) and `past` (L, 2, B, H, P, C) -> states and the longer past.

        A `memory` of one row serves all B rows.
        """
        positions = torch.arange(past.shape[4] + states.shape[1], device=states.device)
        distance = positions[past.shape[4] :, None] - positions
        self_bias = self.distance_bias[distance.clamp(0, self.max_distance)].permute(2, 0, 1)
        self_bias = self_bias.masked_fill(distance < 0, MASKED)
        cross_bias = (~source_present[:, None, None]) * MASKED

        caches = []
        for block, cache, crossed in zip(self.blocks, past.unbind(), memory.unbind(), strict=True):
            own, cross, feed_forward = block.layer
            normed = own.layer_norm(states)
            new = self._keys_and_values(own.SelfAttention, normed)
            caches.append(torch.cat([cache.to(new.dtype), new], 3))
            states = states + self._attend(own.SelfAttention, normed, caches[-1], self_bias)
            normed = cross.layer_norm(states)
            states = states + self._attend(cross.EncDecAttention, normed, crossed, cross_bias)
            states = feed_forward(states)
        return self.final_norm(states), torch.stack(caches)

    def _keys_and_values(self, attention: Any, states: Tensor) -> Tensor:
        return torch.stack([self._by_head(attention.k(states)), self._by_head(attention.v(states))])

    def _attend(self, attention: Any, states: Tensor, cache: Tensor, bias: Tensor) -> Tensor:
        keys, values = cache.unbind()
        scores = self._by_head(attention.q(states)) @ keys.transpose(2, 3) + bias  # T5 has no scale
        mixed = functional.softmax(scores, -1).to(values.dtype) @ values
        return attention.o(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, self.head_size)).transpose(1, 2)
