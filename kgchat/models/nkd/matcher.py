"""Fact matching: r^f = sigmoid MLP([h^K, h_f]).

A fact is embedded from the text of its relation and object, by an encoder that is never trained.
Only the message's side learns, so a relation that was never seen still lies where its words put it.

"Who translated it?" is nearer `author` than any other column of a KB with no translators. So each
row is also weighed against the relation names met in training: if one of those fits far better, the
KB lacks what was asked.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.knowledge.parsing.acts import ACTS
from kgchat.models.layers import MASKED, masked_max, zero_linear
from kgchat.models.nkd.candidates import MESSAGE_SIGNALS, SIGNAL_COUNT
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.encoders import RetrievalEncoder

COMPARISONS = 10
RANK = 32
SHARPNESS = 8.0  # cosines differ by tenths, and logits must differ by units
NAMING_SHARPNESS = 16.0


class MatchInput(NamedTuple):
    tokens: Tensor  # (B, T): the masked message
    probes: Tensor  # (B, P, T)
    words: Tensor  # (B, W, D): its content words, each embedded alone; 0 for padding
    before: Tensor  # (B, D): h^C of the message before it
    queries: Tensor  # (B, R): twice each row's probe, and 1 more if it is inverse; -1 for padding
    relations: Tensor  # (B, R, D)
    objects: Tensor  # (B, R, D)
    signals: Tensor  # (B, R, SIGNAL_COUNT)


class FactMatcher(nn.Module):
    def __init__(self, backbone: Any, config: NkdConfig) -> None:
        super().__init__()
        size, width = backbone.config.hidden_size, config.width
        self.encoder = RetrievalEncoder(backbone, config.adapter_rank)
        # Set once from the training data. It is a parameter so that checkpoints store it.
        self.relation_names = nn.Parameter(torch.zeros(config.relation_names, size))
        self.turn = nn.Sequential(
            nn.Linear(2 * size, width), nn.GELU(), zero_linear(width, 2 * size)
        )
        self.message_side = nn.Linear(3 * size, 2 * RANK)
        self.fact_side = nn.Linear(2 * size, RANK)
        self.dropout = nn.Dropout(0.2)
        self.row = nn.Sequential(
            nn.Linear(2 * COMPARISONS + 3 * RANK + SIGNAL_COUNT, width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.GELU(),
        )
        self.score = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), zero_linear(width, 1))
        self.act = nn.Sequential(
            nn.Linear(size + RANK + MESSAGE_SIGNALS, width), nn.GELU(), nn.Linear(width, len(ACTS))
        )
        self.act_context = nn.Linear(size, RANK)

    def forward(
        self,
        tokens: Tensor,
        probes: Tensor,
        words: Tensor,
        before: Tensor,
        queries: Tensor,
        relations: Tensor,
        objects: Tensor,
        signals: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """A MatchInput -> the logits of r^f (B, R), log P(act) (B, ACTS), h^K (B, D), and
        log P(the row's relation, of all known names) (B, R)."""
        states, pooled = self.encoder(tokens, probes)
        present, h_k, names = queries >= 0, pooled[:, 0], self.relation_names.detach()

        def by_row(values: Tensor) -> Tensor:
            """(B, 2 P, N) -> (B, R, N)."""
            return values.gather(1, queries.clamp(min=0)[..., None].expand(-1, -1, values.shape[2]))

        # Each probe asks twice: for its facts, and for those that it is the object of.
        both = torch.cat([h_k[:, None].expand_as(pooled), pooled], -1)
        turn = self.turn(SHARPNESS * both).unflatten(-1, (2, -1)) / SHARPNESS
        asking = functional.normalize((h_k[:, None] + pooled)[:, :, None] / 2 + turn, dim=-1)
        asking = asking.flatten(1, 2)
        fit = (by_row(asking) * relations).sum(-1, keepdim=True).float()
        fits = NAMING_SHARPNESS * (asking @ names.T).float()
        rivals = by_row(fits.logsumexp(-1, keepdim=True))
        naming = NAMING_SHARPNESS * fit - torch.logaddexp(NAMING_SHARPNESS * fit, rivals)
        expected = by_row(functional.normalize(fits.softmax(-1) @ names, dim=-1))

        by_word = relations @ words.mT  # (B, R, W)
        telling = (words @ names.T).amax(-1)[:, None]  # how surely each word names some relation
        compared = torch.cat(
            [
                fit,
                naming / NAMING_SHARPNESS,
                (expected * relations).sum(-1, keepdim=True),
                (by_row(asking) * objects).sum(-1, keepdim=True),
                (relations @ states.mT).masked_fill(~probes[:, :1], -1).amax(-1, keepdim=True),
                by_word.amax(-1, keepdim=True),
                (by_word * (SHARPNESS * telling).softmax(-1)).sum(-1, keepdim=True),
                (telling - by_word).amax(-1, keepdim=True),
                (objects @ words.mT).amax(-1, keepdim=True),
                relations @ before[..., None],
            ],
            -1,
        ).float()
        behind_best = compared - masked_max(compared, present)[:, None]
        message = torch.cat([both, before[:, None].expand_as(pooled)], -1)
        asked = self.message_side(self.dropout(SHARPNESS * message)).unflatten(-1, (2, -1))
        asked = by_row(asked.flatten(1, 2))
        held = self.fact_side(self.dropout(SHARPNESS * torch.cat([relations, objects], -1)))
        compared = SHARPNESS / 2 * torch.cat([compared, behind_best], -1)
        rows = self.row(torch.cat([compared, asked, held, asked * held, signals], -1))
        rows = torch.cat([rows, masked_max(rows, present)[:, None] - rows], -1)
        logits = SHARPNESS * (fit - 0.5) + self.score(rows).float()

        context = self.act_context(self.dropout(before))
        wanted = [self.dropout(SHARPNESS * h_k), context, signals[:, 0, :MESSAGE_SIGNALS]]
        acts = functional.log_softmax(self.act(torch.cat(wanted, -1)).float(), -1)
        return logits[..., 0].masked_fill(~present, MASKED), acts, h_k.float(), naming[..., 0]
