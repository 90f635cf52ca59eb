"""What `--resume` needs: one file for each stage that has begun, in the run's `state/`.

It holds the stage's last weights and AdamW's moments. The best weights are in the run's checkpoint
and nowhere else, so a finished stage's file only names them.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from kgchat.errors import KgchatError
from kgchat.paths import replacing
from kgchat.runtime.checkpoint import STATE_FOLDER
from kgchat.training.updates import Updater

FORMAT = 2


@dataclass
class Progress:
    step: int = 0
    validated: int = 0  # the step of the last validation
    best_loss: float = math.inf
    since_best: int = 0  # validations
    unlogged: dict[str, tuple[float, int]] = field(default_factory=dict)  # figures' sums and counts


class StageState:
    def __init__(self, folder: Path, stage: str) -> None:
        self.file = folder / STATE_FOLDER / f"{stage}.safetensors"

    def save(self, updater: Updater, progress: Progress) -> None:
        tensors = {}
        for number, (name, weight) in enumerate(updater.weights.items()):
            tensors[f"last/{name}"] = weight.detach()
            moments = updater.optimizer.state.get(weight, {})
            tensors |= {f"{number}/{kind}": moment for kind, moment in moments.items()}
        self._write(tensors, progress=asdict(progress), scaler=updater.scaler.state_dict())

    def restore(self, updater: Updater) -> Progress:
        if not self.file.exists():
            return Progress()
        weights = list(updater.weights.values())
        with self._opened() as file:
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/")
                if group == "last":
                    updater.weights[name].data.copy_(file.get_tensor(key))
                elif group.isdigit():
                    weight = weights[int(group)]
                    moment = file.get_tensor(key).to(weight.device, copy=True)
                    updater.optimizer.state[weight][name] = moment
            notes = file.metadata()
        if "format" not in notes:  # format 1 was saved at validations only
            return Progress(int(notes["step"]), int(notes["step"]), float(notes["loss"]))
        if scaler := json.loads(notes["scaler"]):
            updater.scaler.load_state_dict(scaler)
        return Progress(**json.loads(notes["progress"]))

    def finish(self, weight_names: list[str]) -> None:
        self._write({}, finished=weight_names)

    def finished_weights(self) -> list[str]:
        """Their names in the checkpoint; none until the stage has finished."""
        if not self.file.exists():
            return []
        with self._opened() as file:
            return list(json.loads(file.metadata().get("finished", "[]")))

    def _write(self, tensors: dict[str, Any], **notes: Any) -> None:
        metadata = {name: json.dumps(note) for name, note in {"format": FORMAT, **notes}.items()}
        with replacing(self.file) as scratch:
            save_file(tensors, scratch, metadata)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with safe_open(self.file, "pt") as file:
                yield file
        except SafetensorError as error:
            raise KgchatError(
                f"{self.file} is damaged ({error}). Delete it, and --resume starts its stage again."
            ) from None
