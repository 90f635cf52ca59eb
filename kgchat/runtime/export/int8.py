"""Stand-ins for a backbone's layers that export as ONNX Runtime's int8 and fused operators."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

MIN_WEIGHTS = 100_000  # int8 saves a smaller layer no time
SMOOTHING = 0.6
_LEVELS = 127


class Int8Linear(nn.Module):
    """With `by_row`, each token has its own scale, so no result depends on its batch."""

    def __init__(self, layer: nn.Linear, by_row: bool, damping: Tensor | None = None) -> None:
        super().__init__()
        weight, scales = _quantized(layer.weight if damping is None else layer.weight / damping)
        self.damping = damping
        self.weight, self.scales = nn.Buffer(weight.T.contiguous()), nn.Buffer(scales)
        self.bias, self.by_row = layer.bias, by_row

    def forward(self, states: Tensor) -> Tensor:
        shape = (*states.shape[:-1], self.weight.shape[1])
        states = states if self.damping is None else states * self.damping
        if not self.by_row:
            inputs: tuple[Tensor | None, ...] = (states, self.weight, self.scales, None, self.bias)
            return _operator("com.microsoft::DynamicQuantizeMatMul", inputs, shape)
        peaks = states.abs().amax(-1, keepdim=True).clamp(min=1e-9)
        step, zero = torch.tensor(1 / _LEVELS), torch.tensor(128, dtype=torch.uint8)
        rounded = _operator(
            "QuantizeLinear", (states / peaks, step, zero), states.shape, zero.dtype
        )
        inputs = (rounded, self.weight, step, self.scales, zero)
        product = _operator("com.microsoft::MatMulIntegerToFloat", inputs, shape) * peaks
        return product if self.bias is None else product + self.bias


class Int8Embedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        self.table, self.scales = map(nn.Buffer, _quantized(layer.weight))

    def forward(self, tokens: Tensor) -> Tensor:
        rows = nn.functional.embedding(tokens, self.table).float()
        return rows * nn.functional.embedding(tokens, self.scales[:, None])


def quantize(module: nn.Module, by_row: bool) -> None:
    """Replace the module's large layers, in place."""
    for name, layer in list(module.named_modules(remove_duplicate=False)):
        if fused := _fused(layer):
            module.set_submodule(name, fused)
        elif isinstance(layer, nn.Linear | nn.Embedding) and layer.weight.numel() >= MIN_WEIGHTS:
            if isinstance(layer, nn.Embedding):
                module.set_submodule(name, Int8Embedding(layer))
            elif not layer.weight.requires_grad:  # the trained heads stay exact
                module.set_submodule(name, Int8Linear(layer, by_row))


@torch.no_grad()
def quantize_smoothly(encoder: Any) -> None:
    """A few of RoBERTa's channels are always huge, and would leave the rest few int8 levels. So
    they are damped, and their weights raised to match (SmoothQuant; Xiao et al. 2023)."""
    dampings = {}

    def measure(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        size = inputs[0].abs().mean((0, 1))
        dampings[name] = (size / size.median()).clamp(min=1) ** -SMOOTHING

    for name, layer in encoder.named_modules():
        is_large = isinstance(layer, nn.Linear) and layer.weight.numel() >= MIN_WEIGHTS
        if is_large and layer.in_features == encoder.config.hidden_size and "pooler" not in name:
            layer.register_forward_pre_hook(partial(measure, name))
    encoder(input_ids=torch.arange(0, min(2000, encoder.config.vocab_size), 16)[None])
    for name, damping in dampings.items():
        encoder.set_submodule(name, Int8Linear(encoder.get_submodule(name), True, damping))


def _fused(layer: Any) -> nn.Module | None:
    """`transformers` spells out two of T5's functions, in eight operators each."""
    match type(layer).__name__:
        case "NewGELUActivation":
            return nn.GELU("tanh")
        case "T5LayerNorm":
            norm = nn.RMSNorm(layer.weight.shape, layer.variance_epsilon)
            norm.weight = layer.weight
            return norm
    return None


def _quantized(weight: Tensor) -> tuple[Tensor, Tensor]:
    """(rows, columns) -> the same in int8, and each row's scale."""
    scales = weight.detach().abs().amax(1) / _LEVELS + 1e-12
    return (weight.detach() / scales[:, None]).round().to(torch.int8), scales


def _operator(name: str, inputs: Any, shape: Any, dtype: torch.dtype = torch.float32) -> Tensor:
    return symbolic(name, inputs, dtype=dtype, shape=shape, version=1 if "::" in name else None)
