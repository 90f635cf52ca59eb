"""Fact matching: r^f = sigmoid MLP([h^K, h_f]).

A fact is embedded from the text of its relation and object, by an encoder that is never trained.
Only the message's side learns, so a relation that was never seen still lies where its words put it.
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

COSINES = 7
RANK = 32
SHARPNESS = 8.0  # cosines differ by tenths, and logits must differ by units


class MatchInput(NamedTuple):
    tokens: Tensor  # (B, T): the masked message
    probes: Tensor  # (B, P, T)
    before: Tensor  # (B, D): h^C of the message before it
    row_probes: Tensor  # (B, R); -1 for padding
    relations: Tensor  # (B, R, D)
    objects: Tensor  # (B, R, D)
    signals: Tensor  # (B, R, SIGNAL_COUNT)


class FactMatcher(nn.Module):
    def __init__(self, backbone: Any, config: NkdConfig) -> None:
        super().__init__()
        size, width = backbone.config.hidden_size, config.width
        self.encoder = RetrievalEncoder(backbone, config.adapter_rank)
        self.turn = nn.Sequential(nn.Linear(size, RANK, bias=False), zero_linear(RANK, 3 * size))
        self.message_side = nn.Linear(3 * size, RANK)
        self.fact_side = nn.Linear(2 * size, RANK)
        self.dropout = nn.Dropout(0.2)
        self.row = nn.Sequential(
            nn.Linear(2 * COSINES + 3 * RANK + SIGNAL_COUNT, width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.GELU(),
        )
        self.rivals = nn.Linear(width, width)
        self.score = nn.Sequential(nn.Linear(width, width), nn.GELU(), zero_linear(width, 1))
        self.act = nn.Sequential(
            nn.Linear(size + RANK + MESSAGE_SIGNALS, width), nn.GELU(), nn.Linear(width, len(ACTS))
        )
        self.act_context = nn.Linear(size, RANK)

    def forward(
        self,
        tokens: Tensor,
        probes: Tensor,
        before: Tensor,
        row_probes: Tensor,
        relations: Tensor,
        objects: Tensor,
        signals: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """A MatchInput -> the logits of r^f (B, R), log P(act) (B, ACTS), h^K (B, D)."""
        states, pooled = self.encoder(tokens, probes)
        present, h_k = row_probes >= 0, pooled[:, 0]
        probe = pooled.gather(1, row_probes.clamp(min=0)[..., None].expand_as(relations))
        # h^K, turned a little towards relations, inverse relations and objects.
        turned = h_k[:, None] + self.turn(h_k).unflatten(-1, (3, -1))
        by_token = (relations @ states.mT).masked_fill(~probes[:, :1], -1)  # (B, R, T)
        cosines = torch.cat(
            [
                relations @ turned[:, :2].mT,
                objects @ turned[:, 2:].mT,
                (probe * relations).sum(-1, keepdim=True),
                (probe * objects).sum(-1, keepdim=True),
                by_token.amax(-1, keepdim=True),
                relations @ before[..., None],
            ],
            -1,
        ).float()
        behind_best = cosines - masked_max(cosines, present)[:, None]
        message = torch.cat([h_k, before], -1)[:, None].expand(-1, probe.shape[1], -1)
        asked = self.message_side(self.dropout(SHARPNESS * torch.cat([message, probe], -1)))
        held = self.fact_side(self.dropout(SHARPNESS * torch.cat([relations, objects], -1)))
        compared = SHARPNESS / 2 * torch.cat([cosines, behind_best], -1)
        rows = self.row(torch.cat([compared, asked, held, asked * held, signals], -1))
        rows = rows + self.rivals(masked_max(rows, present))[:, None]
        plain = SHARPNESS * ((cosines[..., 0] + cosines[..., 3]) / 2 - 0.5)
        logits = (plain + self.score(rows)[..., 0].float()).masked_fill(~present, MASKED)

        context = self.act_context(self.dropout(before))
        wanted = [self.dropout(SHARPNESS * h_k), context, signals[:, 0, :MESSAGE_SIGNALS]]
        acts = functional.log_softmax(self.act(torch.cat(wanted, -1)).float(), -1)
        return logits, acts, h_k.float()
