"""The two decoders' distributions and the two trackers, which both presets use.

    variant  decoder                                              tracker
    ori      vanilla: one softmax over words and items            mask: a used item's R is zero
    gated    gated: a gate between the words, and items as R      mask
    atte     vanilla                                              attenuation: R shrinks as learned

An item is a retrieved fact or entity, and R holds their r^f or r^e: (B, K), 0 where there is none.
`relevance` is R_0, and `tracked` the R of this step.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.layers import MASKED

TINY = 1e-9  # clamp to it in a graph: the exporter takes adding it for adding zero


def vanilla_decoder(words: Tensor, item_logits: Tensor, tracked: Tensor) -> tuple[Tensor, Tensor]:
    """The words' logits (B, V), and a level and the weight of log R (B, 2) -> P(word), P(item)."""
    level, weight = item_logits.float().chunk(2, -1)
    items = level + functional.softplus(weight + 1) * tracked.clamp(min=TINY).log()
    chances = torch.cat([words, items.masked_fill(tracked == 0, MASKED)], 1).softmax(1)
    return chances[:, : words.shape[1]], chances[:, words.shape[1] :]


def gated_decoder(words: Tensor, gate_logit: Tensor, tracked: Tensor) -> tuple[Tensor, Tensor]:
    """The words' logits (B, V), and the gate's (B, 1) -> P(word), P(item)."""
    total = tracked.sum(1, keepdim=True)
    gate = torch.sigmoid(gate_logit.float()) * (total > 0)
    return (1 - gate) * words.softmax(1), gate * tracked / total.clamp(min=TINY)


def mask_tracker(tracked: Tensor, used: Tensor) -> Tensor:
    return tracked * (1 - used)


class AttenuationTracker(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Linear(width + 3, 16), nn.GELU(), nn.Linear(16, 1))

    def track(self, tracked: Tensor, used: Tensor, relevance: Tensor, state: Tensor) -> Tensor:
        states = state[:, None].expand(-1, tracked.shape[1], -1)
        seen = torch.cat([states, torch.stack([4 * used, relevance, tracked], -1)], -1)
        return tracked * torch.sigmoid(self(seen)[..., 0].float() + 4)
