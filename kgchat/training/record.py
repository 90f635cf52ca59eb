"""What a run was asked to do, and which run came last."""

from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.paths import home, replacing
from kgchat.runtime.checkpoint import is_unfinished
from kgchat.settings import Settings, read_yaml
from kgchat.training.config import TrainingConfig

RECORD_FILE = "training.yaml"


class RunRecord(Settings):
    format: int = 1
    data_sets: list[Path]
    init: Path | None
    config: TrainingConfig

    def save(self, folder: Path) -> None:
        self.write(folder / RECORD_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / RECORD_FILE).exists():
            raise KgchatError(f"{folder} holds no training run. Give --out the run's folder.")
        try:
            return cls.model_validate(read_yaml(folder / RECORD_FILE))
        except ValidationError as error:
            raise KgchatError(
                f"{folder / RECORD_FILE} is malformed ({first_problem(error)}). Restore it."
            ) from None


def new_run_folder(out: Path | None, kind: str) -> Path:
    folder = out or Path("runs", f"{kind}-{datetime.now():%Y%m%d-%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        resume = ", or add --resume to go on with it" if is_unfinished(folder) else ""
        raise KgchatError(f"{folder} is in use. Give --out a new folder{resume}.")
    return folder


def remember_run(folder: Path) -> None:
    with replacing(home() / "last-run") as scratch:
        scratch.write_text(str(folder.resolve()), encoding="utf-8")


def last_run() -> Path | None:
    """The folder of the last training run, if it is still there."""
    pointer = home() / "last-run"
    folder = Path(pointer.read_text(encoding="utf-8")) if pointer.exists() else None
    return folder if folder and (folder / RECORD_FILE).exists() else None
