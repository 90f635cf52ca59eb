"""Small parts that the models share."""

from collections.abc import Sequence

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

MASKED = -1e4  # a finite "minus infinity": a fully masked row gives no NaN


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Its output starts at zero, so a new head does not disturb a pretrained backbone."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), zero_linear(hidden, outputs))


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def average_pool(states: Tensor, members: Tensor) -> Tensor:
    """(B, T, D), and (B, K, T) saying which tokens form each of K groups -> (B, K, D)."""
    weights = members.to(states.dtype)
    return weights @ states / weights.sum(-1, keepdim=True).clamp(min=1)


def masked_max(states: Tensor, present: Tensor) -> Tensor:
    """(B, N, D), (B, N) -> (B, D)."""
    return states.masked_fill(~present[..., None], MASKED).amax(1)


def heuristic_match(h: Tensor, z: Tensor) -> Tensor:
    """[h, z, |h - z|, h * z] (CoLV, section 3.5). `z` is broadcast to `h`."""
    z = z.expand_as(h)
    return torch.cat([h, z, (h - z).abs(), h * z], -1)


def with_adapters(backbone: nn.Module, rank: int, layers: Sequence[str]) -> nn.Module:
    """Freeze a backbone, and give the linear layers with these names trainable LoRA adapters."""
    inject_adapter_in_model(
        LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers), backbone
    )
    for module in backbone.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast would only cast it back
    return backbone


def trained_weights(module: nn.Module) -> dict[str, Tensor]:
    """Adapters and heads: all that a checkpoint stores."""
    return {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
