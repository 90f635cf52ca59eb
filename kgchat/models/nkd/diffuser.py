"""Entity diffusion: r^e = sigmoid MLP([h^K, C^f, e]), over the entities not yet mentioned.

An entity is embedded from its neighbours: e is the mean of its categories' texts, and its signals
say what it shares with the entities of the conversation.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgchat.models.layers import MASKED, masked_max
from kgchat.models.nkd.neighbourhood import SIGNAL_COUNT

RANK = 8
WIDTH = 48


class DiffusionInput(NamedTuple):
    turn: Tensor  # (B, 3, D): h^K, C^f, and the mean h^C of the user's messages
    categories: Tensor  # (B, C, D): the KB's commonest values
    shares: Tensor  # (B, E, C): each entity's weight on them
    signals: Tensor  # (B, E, SIGNAL_COUNT)
    present: Tensor  # (B, E)


class Diffuser(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.turn_side = nn.Linear(3 * size, 2 * RANK)
        self.entity_side = nn.Linear(size, RANK)
        self.entity = nn.Sequential(nn.Linear(2 * SIGNAL_COUNT + 4 + RANK, WIDTH), nn.GELU())
        self.score = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1))
        self.direct = nn.Linear(SIGNAL_COUNT, 1)

    def forward(
        self, turn: Tensor, categories: Tensor, shares: Tensor, signals: Tensor, present: Tensor
    ) -> tuple[Tensor]:
        """A DiffusionInput -> the logits of r^e, (B, E)."""
        wanted, mood = self.turn_side(self.dropout(4 * turn.flatten(1)))[:, None].chunk(2, -1)
        closeness = categories @ turn.mT  # (B, C, 3)
        closeness = shares @ (closeness - closeness.mean(1, keepdim=True))
        learned = (shares @ self.entity_side(4 * categories) * wanted).sum(-1, keepdim=True)
        behind_best = signals - masked_max(signals, present)[:, None]
        mood = mood.expand(-1, signals.shape[1], -1)
        entities = self.entity(torch.cat([signals, behind_best, 4 * closeness, learned, mood], -1))
        logits = (self.score(entities) + self.direct(signals) + learned)[..., 0].float()
        logits = logits - present.sum(1, keepdim=True).log()  # few of many can be right
        return (logits.masked_fill(~present, MASKED),)
