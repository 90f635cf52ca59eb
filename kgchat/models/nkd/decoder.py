"""The context RNN, and the decoder that words a statement while pointing at its items."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.pointing import (
    TINY,
    AttenuationTracker,
    gated_decoder,
    mask_tracker,
    vanilla_decoder,
)
from kgchat.models.nkd.statement import FORMS, SLOTS
from kgchat.models.nkd.vocabulary import FIRST_ITEM, FIRST_WORD, START_TOKEN

NO_TARGET = -100
LEFT_LEVELS = 3  # the tracker tells the decoder whether 0, 1, 2 or more items are left


class Brief(NamedTuple):
    """What a reply is worded from."""

    turns: Tensor  # (B, turns, 3 D): [h^C, C^f, C^s] of each, the last at the end
    form: Tensor  # (B,)
    slots: Tensor  # (B, SLOTS): which ones it must use
    relevance: Tensor  # R, (B, MAX_ITEMS); 0 where there is no item


class ContextRnn(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.turn = nn.Linear(3 * size, width // 4)
        self.cell = nn.GRUCell(width // 4, width)
        self.form = nn.Embedding(len(FORMS), width)
        self.slots = nn.Linear(len(SLOTS), width)

    def forward(self, turns: Tensor, form: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        """-> the decoder's first state, and what it is told at every step. Each (B, W)."""
        brief = self.form(form) + self.slots(slots)
        state = torch.zeros_like(brief)
        for turn in self.turn(self.dropout(turns)).unbind(1):
            state = self.cell(turn, state)
        return self.dropout(state), brief


class Decoder(nn.Module):
    """Its forward pass is one step."""

    def __init__(self, config: NkdConfig) -> None:
        super().__init__()
        width, self.variant = config.width, config.variant
        self.words = nn.Embedding(config.vocabulary_size, width)
        self.left = nn.Linear(LEFT_LEVELS, width)
        self.cell = nn.GRUCell(2 * width, width)
        self.readout = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh())
        self.word_logits = nn.Linear(width, config.vocabulary_size)
        self.gate = nn.Linear(width, 1)
        self.item_logits = nn.Linear(width, 2)  # a level, and the weight of log R
        self.attenuation = AttenuationTracker(width)

    def forward(
        self, previous: Tensor, state: Tensor, brief: Tensor, tracked: Tensor, relevance: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """(B,), (B, W), (B, W), R_t-1, R_0 -> P(y_t) (B, V), the next state, R_t."""
        used = previous[:, None] == torch.arange(FIRST_ITEM, FIRST_WORD, device=previous.device)
        tracked = self.track(tracked, relevance, used.float(), state)
        left = (tracked / relevance.clamp(min=TINY)).sum(1, keepdim=True)
        levels = (left - torch.arange(LEFT_LEVELS, device=left.device)).clamp(0, 1)
        told = brief + self.left(levels)
        word = self.words(torch.where(used.any(1), FIRST_ITEM, previous))
        state = self.cell(torch.cat([word, told], -1), state)
        output = self.readout(torch.cat([state, told], -1))
        return self.distribution(output, tracked), state, tracked

    def track(self, tracked: Tensor, relevance: Tensor, used: Tensor, state: Tensor) -> Tensor:
        if self.variant == "atte":
            return self.attenuation.track(tracked, used, relevance, state)
        return mask_tracker(tracked, used)

    def distribution(self, output: Tensor, tracked: Tensor) -> Tensor:
        logits = self.word_logits(output).float()
        words = torch.cat([logits[:, :FIRST_ITEM], logits[:, FIRST_WORD:]], 1)
        if self.variant == "gated":
            said, pointed = gated_decoder(words, self.gate(output), tracked)
        else:
            said, pointed = vanilla_decoder(words, self.item_logits(output), tracked)
        return torch.cat([said[:, :FIRST_ITEM], pointed, said[:, FIRST_ITEM:]], 1)


class Speaker(nn.Module):
    def __init__(self, size: int, config: NkdConfig) -> None:
        super().__init__()
        self.context = ContextRnn(size, config.width)
        self.decoder = Decoder(config)

    def nll(self, given: Brief, replies: Tensor) -> Tensor:
        """-log P(reply), (B,). `replies` (B, T) is padded with NO_TARGET."""
        state, brief = self.context(given.turns, given.form, given.slots)
        previous, tracked = torch.full_like(given.form, START_TOKEN), given.relevance
        total = torch.zeros(len(replies), device=replies.device)
        for target in replies.unbind(1):
            chances, state, tracked = self.decoder(previous, state, brief, tracked, given.relevance)
            previous = target.clamp(min=0)
            chance = chances.gather(1, previous[:, None])[:, 0]
            total = total - (chance + TINY).log() * (target != NO_TARGET)
        return total
