"""Input representation (CoLV, section 3.3): one BERT for contexts, candidates and replies.

Shapes: B turns, T tokens, P paragraph tokens, K candidates, D hidden size.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.layers import average_pool
from kgchat.models.paper.colv_inputs import NO_OWNER

SENTENCES_AT_ONCE = 64


class Encoded(NamedTuple):
    states: Tensor  # H, (B, T, D)
    present: Tensor  # (B, T)

    @property
    def pooled(self) -> Tensor:
        """h = Avgpool(H), (B, D)."""
        return _unit(average_pool(self.states, self.present[:, None])[:, 0])


class EncodedPool(NamedTuple):
    states: Tensor  # H_kp, (B, P, D)
    owners: Tensor  # (B, P)
    h_kp: Tensor  # (B, K, D)
    present: Tensor  # (B, K)


class Encoder(nn.Module):
    def __init__(self, bert: Any, context_turns: int) -> None:
        super().__init__()
        bert.pooler = None
        self.bert = bert
        # Row 0 is for knowledge and replies, and the last for the topic.
        self.turn_embedding = nn.Embedding(context_turns + 2, bert.config.hidden_size)
        nn.init.zeros_(self.turn_embedding.weight)

    def forward(self, tokens: Tensor, present: Tensor, turns: Tensor | None = None) -> Encoded:
        """e = WE + PE + TE, H = BERT(e). BERT adds PE itself."""
        turn = self.turn_embedding.weight[0] if turns is None else self.turn_embedding(turns)
        embedded = self.bert.get_input_embeddings()(tokens.clamp(min=0)) + turn
        states = self.bert(inputs_embeds=embedded, attention_mask=present).last_hidden_state
        return Encoded(states.float(), present)

    def context(self, tokens: Tensor, turns: Tensor) -> Encoded:
        return self.forward(tokens, turns > 0, turns)

    def pool(self, tokens: Tensor, owners: Tensor) -> EncodedPool:
        """Each candidate is encoded alone, so that none is cut off and their order is invisible."""
        present = owners != NO_OWNER
        turns, count = len(owners), int(owners.max()) + 1
        numbers = (owners + count * torch.arange(turns, device=owners.device)[:, None])[present]
        lengths = numbers.bincount(minlength=turns * count)
        starts, flat = lengths.cumsum(0) - lengths, tokens[present]

        places, pieces = [], []
        by_length = lengths.argsort(stable=True)
        for alike in by_length[lengths[by_length] > 0].split(SENTENCES_AT_ONCE):
            steps = torch.arange(int(lengths[alike[-1]]), device=owners.device)
            inside = steps < lengths[alike, None]
            at = (starts[alike, None] + steps) * inside
            places.append(at[inside])
            pieces.append(self.forward(flat[at], inside).states[inside])
        states = torch.cat(pieces)[torch.cat(places).argsort()]

        sums = states.new_zeros(len(lengths), states.shape[1]).index_add(0, numbers, states)
        h_kp = _unit(sums / lengths.clamp(min=1)[:, None]).unflatten(0, (turns, count))
        paragraphs = states.new_zeros(*owners.shape, states.shape[1]).index_put((present,), states)
        return EncodedPool(paragraphs, owners, h_kp, lengths.view(turns, count) > 0)


def _unit(vectors: Tensor) -> Tensor:
    """An average shrinks as its text grows, which would favour short candidates in a product."""
    return functional.layer_norm(vectors.float(), vectors.shape[-1:])
