"""The training loop. It knows nothing of the models: a Stage brings the examples and the loss.

Every batch and every random draw follows from the seed and the step number, so a resumed stage
needs only its weights and its optimiser to go on as if unbroken.
"""

import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from kgchat.errors import KgchatError
from kgchat.models.layers import trained_weights
from kgchat.paths import replacing
from kgchat.progress import notice, with_bar
from kgchat.runtime.checkpoint import STATE_FOLDER
from kgchat.runtime.graphs import padded
from kgchat.runtime.torch_backend import best_device
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.hardware import cast_frozen_layers, mixed_precision

Example = TypeVar("Example")
Figures = dict[str, Tensor]  # each (B,); validation keeps the weights with the lowest "loss"

WARMUP = 0.05
MAX_GRADIENT_NORM = 1.0
BATCHES_SORTED_TOGETHER = 20
STEPS_BETWEEN_LOGS = 50


@dataclass(frozen=True)
class Stage(Generic[Example]):
    name: str
    module: nn.Module
    config: StageConfig
    examples: Corpus[Example]
    length: Callable[[Example], int]
    # (examples, share of the stage that is done) -> (what to minimise, what to log)
    objective: Callable[[Sequence[Example], float], tuple[Tensor, Figures]]
    pretrained: nn.Module | None = None  # the part that takes `pretrained_learning_rate`


def tensor(arrays: Sequence[np.ndarray], padding: float = 0) -> Tensor:
    return torch.from_numpy(padded(arrays, padding)).to(best_device())


class Trainer(Generic[Example]):
    """Trains one stage in a run's folder, and leaves the module with its best weights."""

    def __init__(self, stage: Stage[Example], folder: Path, seed: int) -> None:
        self.stage, self.folder, self.seed = stage, folder, seed
        self.weights = trained_weights(stage.module)
        self.optimizer = torch.optim.AdamW(self.weights.values(), fused=True)
        self.best_weights = self._snapshot()
        self.best_loss = math.inf
        self.step = 0
        self.batches = self._batches()
        self.state_file = folder / STATE_FOLDER / f"{stage.name}.safetensors"

    def fit(self, on_best: Callable[[], None]) -> None:
        batches = self.batches
        cast_frozen_layers(self.stage.module)
        if self.state_file.exists():
            self._restore()
        notice(f"{self.stage.name}: {sum(map(len, batches)):,} examples in {len(batches):,} steps")
        between_validations = math.ceil(len(batches) / self.stage.config.validations)
        recent: list[Figures] = []
        for batch in with_bar(batches[self.step :], self.stage.name):
            recent.append(self._train_step(batch, len(batches)))
            validating = self.step % between_validations == 0 or self.step == len(batches)
            if validating or self.step % STEPS_BETWEEN_LOGS == 0:
                self._log("train", _means(recent), len(batches), shown=validating)
                recent = []
            if validating:
                figures = self._validate()
                self._log("valid", figures, len(batches), shown=bool(figures))
                loss = figures.get("loss", math.inf)  # with nothing to validate, the last is best
                if loss <= self.best_loss:
                    self.best_loss, self.best_weights = loss, self._snapshot()
                    on_best()
                self._save()
        self.stage.module.load_state_dict(self.best_weights, strict=False)
        self.stage.module.eval()

    def _train_step(self, batch: list[Example], steps: int) -> Figures:
        self.stage.module.train()
        torch.manual_seed(self.seed * 1_000_003 + self.step)
        done = self.step / steps
        rate = min((self.step + 1) / (WARMUP * steps), 1 - done)
        self.optimizer.param_groups[0]["lr"] = rate * self.stage.config.learning_rate
        with mixed_precision():
            loss, figures = self.stage.objective(batch, done)
        if not loss.isfinite():
            raise KgchatError(
                f"The {self.stage.name} loss is not a number at step {self.step}. Lower "
                f"{self.stage.name}.learning_rate; the last good state is kept in {self.folder}."
            )
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.step += 1
        return {name: values.detach() for name, values in figures.items()}

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        """Each figure for each data set, and its mean over the data sets."""
        self.stage.module.eval()
        torch.manual_seed(self.seed)
        by_set = {}
        for name, examples in self.stage.examples.valid.items():
            batches = _chunks(sorted(examples, key=self.stage.length), self.stage.config.batch_size)
            with mixed_precision():
                by_set[name] = _means([self.stage.objective(batch, 1.0)[1] for batch in batches])
        overall, apart = defaultdict(list), {}
        for name, figures in by_set.items():
            for figure, value in figures.items():
                overall[figure].append(value)
                apart[f"{name}/{figure}"] = value
        return {figure: fmean(values) for figure, values in overall.items()} | apart

    def _batches(self) -> list[list[Example]]:
        """All the stage's batches. Each holds examples of like length, to waste little padding."""
        config, rng = self.stage.config, random.Random(self.seed)
        timed: list[tuple[float, Example]] = []
        for name, examples in self.stage.examples.train.items():
            count = math.ceil(config.epochs * config.mix.get(name, 1) * len(examples))
            drawn: list[Example] = []
            while len(drawn) < count:
                drawn += rng.sample(examples, len(examples))
            # Every data set is spread evenly over the stage, one pass after another.
            timed += (((i + rng.random()) / count, drawn[i]) for i in range(count))
        ordered = [example for _, example in sorted(timed, key=lambda pair: pair[0])]
        batches = []
        for group in _chunks(ordered, config.batch_size * BATCHES_SORTED_TOGETHER):
            alike = _chunks(sorted(group, key=self.stage.length), config.batch_size)
            batches += rng.sample(alike, len(alike))
        return batches

    def _log(self, split: str, figures: dict[str, float], steps: int, shown: bool) -> None:
        rounded = {name: round(value, 4) for name, value in figures.items()}
        record = {"stage": self.stage.name, "split": split, "step": self.step}
        with (self.folder / "metrics.jsonl").open("a", encoding="utf-8") as log:
            print(json.dumps(record | {"time": round(time.time())} | rounded), file=log)
        if shown:
            listed = "  ".join(f"{n} {v:.3f}" for n, v in figures.items() if "/" not in n)
            notice(f"{self.stage.name} {self.step}/{steps} {split}  {listed}")

    def _snapshot(self) -> dict[str, Tensor]:
        return {name: weight.detach().clone() for name, weight in self.weights.items()}

    def _save(self) -> None:
        tensors = {f"best/{name}": weight for name, weight in self.best_weights.items()}
        tensors |= {f"last/{name}": weight for name, weight in self._snapshot().items()}
        for number, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": moment for name, moment in moments.items()}
        with replacing(self.state_file) as scratch:
            save_file(tensors, scratch, {"step": str(self.step), "loss": str(self.best_loss)})

    def _restore(self) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in load_file(self.state_file).items():
            group, name = key.split("/")
            groups[group][name] = tensor
        self.best_weights = groups.pop("best")
        self.stage.module.load_state_dict(groups.pop("last"), strict=False)
        state: dict[str, Any] = self.optimizer.state_dict()
        state["state"] = {int(number): moments for number, moments in groups.items()}
        self.optimizer.load_state_dict(state)
        with safe_open(self.state_file, "pt") as file:
            self.step, self.best_loss = int(file.metadata()["step"]), float(file.metadata()["loss"])


def _chunks(examples: list[Example], size: int) -> list[list[Example]]:
    return [examples[start : start + size] for start in range(0, len(examples), size)]


def _means(batches: list[Figures]) -> dict[str, float]:
    return {
        name: torch.cat([b[name] for b in batches]).float().mean().item() for name in batches[0]
    }
