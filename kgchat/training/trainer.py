"""The training loop. It knows nothing of the models: a Stage brings the examples and the loss.

Every batch and every random draw follows from the seed and the step number, so a resumed stage
needs only its weights and its optimiser to go on as if unbroken. A batch is taken in parts, which
are dealt to the processes. A part's draws follow from its number, whichever process takes it.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from threading import Event
from typing import Generic, NoReturn, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from kgchat.progress import duration, notice, with_bar
from kgchat.runtime.checkpoint import WEIGHTS_FILE
from kgchat.runtime.graphs import padded
from kgchat.runtime.torch_backend import best_device, load_weights, save_checkpoint
from kgchat.training.batches import training_batches, validation_batches
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.curves import Curves, Record
from kgchat.training.hardware import cast_frozen_layers, mixed_precision
from kgchat.training.interrupts import deferred_interrupts
from kgchat.training.processes import gathered, on_main, process_count, rank, stop_all
from kgchat.training.state import Progress, StageState
from kgchat.training.updates import Updater

Example = TypeVar("Example")
Figures = dict[str, Tensor]  # each (B,); validation keeps the weights with the lowest "loss"
Totals = dict[str, tuple[float, int]]  # each figure's sum and count

STEPS_BETWEEN_LOGS = 50
STEPS_TO_ESTIMATE = 5
SECONDS_BETWEEN_SAVES = 300


@dataclass(frozen=True)
class Stage(Generic[Example]):
    name: str
    module: nn.Module
    config: StageConfig
    examples: Corpus[Example]
    length: Callable[[Example], int]
    # (examples, share of the stage that is done) -> (the mean over them to minimise, what to log)
    objective: Callable[[Sequence[Example], float], tuple[Tensor, Figures]]
    pretrained: nn.Module | None = None  # the part that takes `pretrained_learning_rate`


def tensor(arrays: Sequence[np.ndarray], padding: float = 0) -> Tensor:
    return torch.from_numpy(padded(arrays, padding)).to(best_device())


class Trainer(Generic[Example]):
    """Trains one stage of a model in a run's folder, and leaves it with its best weights."""

    def __init__(self, stage: Stage[Example], model: nn.Module, folder: Path, seed: int) -> None:
        self.stage, self.model, self.folder, self.seed = stage, model, folder, seed
        config = stage.config
        self.batches = training_batches(stage.examples.train, stage.length, config, seed)
        self.updater = Updater(stage.module, stage.pretrained, config)
        self.state, self.curves = StageState(folder, stage.name), Curves(folder)
        self.progress = Progress()
        self._interrupt = Event()
        self._validation_steps = math.ceil(len(self.batches) / config.validations)
        share = math.ceil(config.batch_size / process_count())
        self._part_size = min(share, config.examples_at_once or share)

    def fit(self, later_stages: Sequence[str] = ()) -> None:
        name, steps = self.stage.name, len(self.batches)
        examples = sum(map(len, self.batches))
        if len(set(gathered(examples))) > 1:
            stop_all(f"The processes prepared different {name} examples. Use GPUs of one kind.")
        if not steps:
            notice(f"{name}: no examples for this stage, so it is not trained", "yellow")
            return
        cast_frozen_layers(self.stage.module)
        self.progress = self.state.restore(self.updater)
        on_main(lambda: self.curves.rewind(self._is_saved))
        resumed = f", going on from step {self.progress.step:,}" if self.progress.step else ""
        notice(f"{name}: {examples:,} examples in {steps:,} steps{resumed}")
        with deferred_interrupts() as self._interrupt:
            self._loop(later_stages)
        if any(gathered(self._interrupt.is_set())):
            raise KeyboardInterrupt
        own = set(self.updater.weights.values())
        names = [name for name, weight in self.model.named_parameters() if weight in own]
        load_weights(self.model, self.folder, only=names)
        on_main(lambda: self.state.finish(names))
        self.stage.module.eval()

    def _loop(self, later_stages: Sequence[str]) -> None:
        progress, steps = self.progress, len(self.batches)
        # The first step is slow, so the clock starts after it.
        first, started, saved = progress.step + 1, 0.0, time.monotonic()
        for step in with_bar(range(progress.step, steps + 1), self.stage.name):
            if step > progress.step:  # else only a validation may be owed, that was interrupted
                self._train_step()
            if step == first:
                started = time.monotonic()
            elif step == min(first + STEPS_TO_ESTIMATE, steps) > first:
                pace = (time.monotonic() - started) / (step - first)
                self._estimate(pace * (steps - step), later_stages)
            validating = self._is_validated_at(step) and progress.validated < step
            if validating:
                self._validate()
            overdue = time.monotonic() - saved > SECONDS_BETWEEN_SAVES
            stopping, overdue = np.any(gathered((self._interrupt.is_set(), overdue)), axis=0)
            if validating or stopping or overdue:
                on_main(lambda: self.state.save(self.updater, progress))
                saved = time.monotonic()
            if stopping:
                raise KeyboardInterrupt
            if progress.since_best == self.stage.config.patience and step < steps:
                notice(f"{self.stage.name}: stopping early, as the validation loss no longer falls")
                return

    def _estimate(self, seconds: float, later_stages: Sequence[str]) -> None:
        bound = "at most " if self.stage.config.patience else ""
        later = f"; still to be timed: {', '.join(later_stages)}" if later_stages else " in the run"
        notice(f"{self.stage.name}: {bound}about {duration(seconds)} left{later}")

    def _is_validated_at(self, step: int) -> bool:
        return step % self._validation_steps == 0 or step == len(self.batches)

    def _train_step(self) -> None:
        progress, steps = self.progress, len(self.batches)
        batch, totals, finite = self.batches[progress.step], [], True
        self.stage.module.train()
        for start in range(0, len(batch), self._part_size)[rank() :: process_count()]:
            part = list(batch[start : start + self._part_size])
            torch.manual_seed(self.seed * 1_000_003 + progress.step + start * 2_654_435_761)
            with mixed_precision():
                loss, figures = self.stage.objective(part, progress.step / steps)
            self.updater.backward(loss * (len(part) / len(batch)))
            finite &= bool(loss.isfinite())
            totals.append(_totals(figures))
        reports = gathered((finite, _summed(totals)))
        if not all(finite for finite, _ in reports):
            self._diverged("loss")
        if not self.updater.step(progress.step, steps):
            self._diverged("gradient")
        progress.step += 1
        progress.unlogged = _summed([progress.unlogged, *(totals for _, totals in reports)])
        validating = self._is_validated_at(progress.step)
        if validating or progress.step % STEPS_BETWEEN_LOGS == 0:
            self._log("train", _means(progress.unlogged), shown=validating)
            progress.unlogged = {}

    def _validate(self) -> None:
        progress, figures = self.progress, self._validation_figures()
        if any(gathered(self._interrupt.is_set())):
            return
        if not math.isfinite(figures.get("loss", 0)):
            self._diverged("validation loss")
        self._log("valid", figures, shown=bool(figures))
        progress.validated = progress.step
        progress.since_best += 1
        loss = figures.get("loss", math.inf)  # with nothing to validate, the last is best
        if loss <= progress.best_loss:
            if loss < progress.best_loss or not figures:
                progress.since_best = 0
            progress.best_loss = loss
            on_main(lambda: save_checkpoint(self.model, self.folder))

    @torch.no_grad()
    def _validation_figures(self) -> dict[str, float]:
        """Each figure for each data set, and its mean over the data sets."""
        self.stage.module.eval()
        overall, apart = defaultdict(list), {}
        for name, examples in self.stage.examples.valid.items():
            parts, totals = validation_batches(examples, self.stage.length, self._part_size), []
            for number in range(rank(), len(parts), process_count()):
                if not self._interrupt.is_set():
                    torch.manual_seed(self.seed + number)
                    with mixed_precision():
                        totals.append(_totals(self.stage.objective(list(parts[number]), 1.0)[1]))
            for figure, value in _means(_summed(gathered(_summed(totals)))).items():
                overall[figure].append(value)
                apart[f"{name}/{figure}"] = value
        return {figure: fmean(values) for figure, values in overall.items()} | apart

    def _diverged(self, what: str) -> NoReturn:
        name, folder = self.stage.name, self.folder
        kept = f" with --init {folder}, which has the best weights so far"
        stop_all(
            f"The {name} {what} is not a number at step {self.progress.step}. Lower "
            f"{name}.learning_rate, and start a new run"
            f"{kept if (folder / WEIGHTS_FILE).exists() else ''}."
        )

    def _log(self, split: str, figures: dict[str, float], shown: bool) -> None:
        name, step = self.stage.name, self.progress.step
        on_main(lambda: self.curves.add(name, split, step, figures))
        if shown:
            listed = "  ".join(f"{n} {v:.3f}" for n, v in figures.items() if "/" not in n)
            notice(f"{name} {step}/{len(self.batches)} {split}  {listed}")

    def _is_saved(self, record: Record) -> bool:
        last = self.progress.validated if record["split"] == "valid" else self.progress.step
        return bool(record["stage"] != self.stage.name or record["step"] <= last)


def _totals(figures: Figures) -> Totals:
    return {name: (values.float().sum().item(), values.numel()) for name, values in figures.items()}


def _summed(parts: Iterable[Totals]) -> Totals:
    totals: Totals = {}
    for part in parts:
        for name, (value, count) in part.items():
            before, counted = totals.get(name, (0.0, 0))
            totals[name] = before + value, counted + count
    return totals


def _means(totals: Totals) -> dict[str, float]:
    return {name: value / count for name, (value, count) in totals.items() if count}
