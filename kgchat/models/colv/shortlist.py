"""The cheap first half of the prior p(z_k | c): it ranks every sentence of the pool.

Shapes: B turns, N sentences, D embedding size, W width.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.colv.signals import OPENS_PASSAGE, SIGNAL_COUNT
from kgchat.models.layers import MASKED, masked_max

MESSAGE_WIDTH = 8  # narrow: room for the kind of message ("tell me more"), not for its subject


class Shortlist(nn.Module):
    def __init__(self, embedding_size: int, width: int) -> None:
        super().__init__()
        self.message_kind = nn.Sequential(nn.Dropout(0.2), nn.Linear(embedding_size, MESSAGE_WIDTH))
        self.input = nn.Linear(SIGNAL_COUNT + MESSAGE_WIDTH, width)
        self.mixers = nn.ModuleList(nn.Linear(4 * width, width) for _ in range(2))
        self.dropout = nn.Dropout(0.15)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.output = nn.Linear(width, 1)

    def forward(self, signals: Tensor, message: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, SIGNAL_COUNT), (B, D), (B, N) -> log-probabilities (B, N), hints (B, N, W)."""
        kind = self.message_kind(message)[:, None].expand(-1, signals.shape[1], -1)
        states = functional.gelu(self.input(torch.cat([signals, kind], -1)))
        continues = ((signals[..., OPENS_PASSAGE] == 0) & present)[..., None]
        for mixer in self.mixers:
            previous = functional.pad(states, (0, 0, 1, 0))[:, :-1] * continues
            following = functional.pad(states * continues, (0, 0, 0, 1))[:, 1:]
            rivals = masked_max(states, present)[:, None].expand_as(states)
            around = torch.cat([states, previous, following, rivals], -1)
            states = states + functional.gelu(mixer(self.dropout(around)))
        logits = self.output(self.dropout(states)).squeeze(-1).float()
        return logits.masked_fill(~present, MASKED).log_softmax(-1), self.norm(states).float()
