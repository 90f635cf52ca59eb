"""A frozen sentence encoder."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from kgchat.models.layers import average_pool


class Embedder(nn.Module):
    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.backbone: Any = backbone.requires_grad_(False)

    def forward(self, tokens: Tensor, present: Tensor) -> tuple[Tensor]:
        """(B, T), (B, T) -> unit vectors (B, D)."""
        states = self.backbone(input_ids=tokens, attention_mask=present).last_hidden_state
        return (functional.normalize(average_pool(states, present[:, None])[:, 0].float()),)
