"""The attention decoder: s_t = LSTM(y_t-1, s_t-1, C, R_t), then P(y_t) over words and items.

Its words are the word pieces and the names that training replies often use. A name that is both a
word and a retrieved item has the sum of the two probabilities.

Shapes: B replies of T tokens, S tokens in the message, K items, H the size of the state.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgchat.models.layers import MASKED
from kgchat.models.nkd.pointing import (
    TINY,
    AttenuationTracker,
    gated_decoder,
    mask_tracker,
    vanilla_decoder,
)
from kgchat.models.nkd.vocabulary import START_TOKEN
from kgchat.models.paper.nkd_lexicon import Lexicon
from kgchat.models.paper.nkd_symbols import UNKNOWN


class Brief(NamedTuple):
    """What each reply is worded from. The baselines have no items: K is 0."""

    context: Tensor  # C = [h^T, C^f, C^s], (B, its size)
    states: Tensor  # (B, S, 2 H): the h^C encoder's, to attend to
    present: Tensor  # (B, S)
    names: Tensor  # (B, K)
    items: Tensor  # (B, K, D)
    relevance: Tensor  # R_0, (B, K)

    def rows(self, rows: Tensor) -> "Brief":
        return Brief(*(part[rows] for part in self))


class State(NamedTuple):
    hidden: Tensor  # s_t, (B, H)
    cell: Tensor
    tracked: Tensor  # R_t, (B, K)


class Decoder(nn.Module):
    word_tokens: Tensor  # by row of the output layer
    word_rows: Tensor  # by token; UNKNOWN for a name that is no word

    def __init__(self, lexicon: Lexicon, context_size: int) -> None:
        super().__init__()
        config = lexicon.config
        size, hidden, self.variant = config.embedding_size, config.hidden_size, config.variant
        tokens = torch.tensor([*range(config.vocabulary_size), *lexicon.entity_words])
        rows = torch.full((lexicon.symbols.size,), UNKNOWN)
        rows[tokens] = torch.arange(len(tokens))
        self.register_buffer("word_tokens", tokens, persistent=False)
        self.register_buffer("word_rows", rows, persistent=False)

        self.dropout = nn.Dropout(config.dropout)
        self.first_state = nn.Linear(context_size, hidden)
        # Without these two norms, Adam's first steps saturate the LSTM and a tanh readout.
        self.told = nn.Sequential(nn.Linear(context_size, size), nn.LayerNorm(size))
        self.cell = nn.LSTMCell(2 * size + 1, hidden)
        self.query = nn.Linear(hidden, 2 * hidden, bias=False)
        self.readout = nn.Sequential(nn.Linear(3 * hidden, hidden), nn.LayerNorm(hidden))
        self.word_logits = nn.Linear(hidden, len(tokens))
        if self.variant == "gated":
            self.gate = nn.Linear(hidden, 1)
        if self.variant in ("ori", "atte"):
            self.item_logits = nn.Linear(hidden, 2)
        if self.variant == "atte":
            self.attenuation = AttenuationTracker(hidden)

    def start(self, brief: Brief) -> State:
        hidden = self.first_state(brief.context).tanh()
        return State(hidden, torch.zeros_like(hidden), brief.relevance)

    def forward(
        self, embedding: nn.Embedding, previous: Tensor, brief: Brief, state: State
    ) -> tuple[Tensor, Tensor, State]:
        """Each y_t-1, (B, T) -> each step's output (B, T, H) and R_t (B, T, K); the last state."""
        told, states = self.told(brief.context), []
        total = brief.relevance.sum(1, keepdim=True).clamp(min=TINY)
        words = self.dropout(embedding(previous))
        for token, word in zip(previous.unbind(1), words.unbind(1), strict=True):
            tracked = self.track(state, (brief.names == token[:, None]).float(), brief.relevance)
            # The items have no fixed places, so the LSTM sees R_t as a mean of them, and its sum.
            left = ((tracked / total)[:, None] @ brief.items)[:, 0]
            given = torch.cat([word, told + left, tracked.sum(1, keepdim=True)], 1)
            hidden, cell = self.cell(given, (state.hidden, state.cell))
            state = State(hidden, cell, tracked)
            states.append(state)
        s = torch.stack([each.hidden for each in states], 1)
        outputs = self.readout(self.dropout(torch.cat([s, self.attention(s, brief)], -1)))
        return outputs, torch.stack([each.tracked for each in states], 1), state

    def track(self, state: State, used: Tensor, relevance: Tensor) -> Tensor:
        if self.variant == "atte":
            return self.attenuation.track(state.tracked, used, relevance, state.hidden)
        return mask_tracker(state.tracked, used)

    def attention(self, s: Tensor, brief: Brief) -> Tensor:
        scores = (self.query(s) @ brief.states.mT).float() / s.shape[-1] ** 0.5
        return scores.masked_fill(~brief.present[:, None], MASKED).softmax(-1) @ brief.states

    def distribution(self, output: Tensor, tracked: Tensor) -> tuple[Tensor, Tensor]:
        """(rows, H), (rows, K) -> P(word), P(item)."""
        words = self.word_logits(output).float()
        if self.variant == "gated":
            return gated_decoder(words, self.gate(output), tracked)
        if self.variant in ("ori", "atte"):
            return vanilla_decoder(words, self.item_logits(output), tracked)
        return words.softmax(1), tracked

    def nll(self, embedding: nn.Embedding, brief: Brief, replies: Tensor) -> Tensor:
        """-log P(reply), (B,). A name that is neither a word nor an item is scored as UNKNOWN."""
        previous = nn.functional.pad(replies[:, :-1], (1, 0), value=START_TOKEN)
        outputs, tracked, _ = self(embedding, previous, brief, self.start(brief))
        present = replies != UNKNOWN
        reply, targets, tracked = present.nonzero()[:, 0], replies[present], tracked[present]
        words, items = self.distribution(outputs[present], tracked)
        says_it = (brief.names[reply] == targets[:, None]) & (tracked > 0)
        rows = self.word_rows[targets]
        as_word = words.gather(1, rows[:, None])[:, 0] * ((rows != UNKNOWN) | ~says_it.any(1))
        nats = -(as_word + (items * says_it).sum(1) + TINY).log()
        return nats.new_zeros(replies.shape).masked_scatter(present, nats).sum(1)
