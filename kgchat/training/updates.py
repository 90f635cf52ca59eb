"""AdamW over a stage's weights, with the gradients of all processes summed.

An objective calls a module's methods and not only its `forward`, and a process may get no part of
a short batch. So gradients are summed here, and not by a DistributedDataParallel wrapper.
"""

import torch
from torch import Tensor, nn

from kgchat.models.layers import trained_weights
from kgchat.runtime.torch_backend import best_device
from kgchat.training.config import StageConfig
from kgchat.training.hardware import precision
from kgchat.training.processes import accelerator, gathered, process_count

WARMUP = 0.05


class Updater:
    def __init__(
        self, module: nn.Module, pretrained: nn.Module | None, config: StageConfig
    ) -> None:
        self.weights, self._config = trained_weights(module), config
        inherited = set(pretrained.parameters() if pretrained is not None else ())
        groups = [
            {
                "params": [weight for weight in self.weights.values() if weight not in inherited],
                "peak": config.learning_rate,
            },
            {
                "params": [weight for weight in self.weights.values() if weight in inherited],
                "peak": config.pretrained_learning_rate or config.learning_rate,
            },
        ]
        self.optimizer = torch.optim.AdamW(
            groups, betas=config.betas, weight_decay=config.weight_decay, fused=True
        )
        self.scaler = torch.amp.GradScaler(best_device().type, enabled=precision() == torch.float16)

    def backward(self, loss: Tensor) -> None:
        self.scaler.scale(loss).backward()

    def step(self, number: int, steps: int) -> bool:
        """False if the gradient is not finite. The weights are then as they were."""
        linear = min((number + 1) / (WARMUP * steps), 1 - number / steps)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * (linear if self._config.schedule == "linear" else 1)
        if process_count() > 1:
            self._sum_gradients()
        self.scaler.scale(torch.zeros((), device=best_device()))  # starts it in an idle process too
        self.scaler.unscale_(self.optimizer)
        norm = nn.utils.clip_grad_norm_(self.weights.values(), self._config.max_gradient_norm)
        # In float16 an overflow is routine: the scaler skips the step, and lowers its scale.
        if not norm.isfinite() and self.scaler.get_scale() <= 1:
            return False
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        return True

    def _sum_gradients(self) -> None:
        """A weight that no process used gets no gradient, so that AdamW leaves it alone."""
        weights = list(self.weights.values())
        used = zip(*gathered([weight.grad is not None for weight in weights]), strict=True)
        for weight, users in zip(weights, used, strict=True):
            if any(users):
                own = torch.zeros_like(weight) if weight.grad is None else weight.grad
                weight.grad = accelerator().reduce(own, "sum")
