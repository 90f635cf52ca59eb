"""What a run was asked to do and on what, where a run may go, and which run came last."""

import hashlib
import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.paths import home, replacing
from kgchat.runtime.checkpoint import STATE_FOLDER, is_unfinished
from kgchat.settings import Settings, read_yaml
from kgchat.training.config import TrainingConfig

RECORD_FILE = "training.yaml"
METRICS_FILE = "metrics.jsonl"
LOCK_FILE = ".lock"
FORMAT = 2  # format 1 has no `sha256` and no `starts`
PACKAGES = "kgchat torch transformers peft accelerate tokenizers sentencepiece numpy"


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {p: version(p) for p in PACKAGES.split()}


class Start(Settings):
    """The first start of a run, or a resume."""

    time: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    device: str
    precision: str
    processes: int
    versions: dict[str, str] = Field(default_factory=_versions)


class RunRecord(Settings):
    format: int = FORMAT
    data_sets: list[Path]
    init: Path | None
    config: TrainingConfig
    sha256: dict[Path, str] = Field(default_factory=dict)  # of each file that training reads
    starts: list[Start] = Field(default_factory=list)

    def is_like(self, other: "RunRecord") -> bool:
        return all(getattr(self, f) == getattr(other, f) for f in ("data_sets", "init", "config"))

    def save(self, folder: Path) -> None:
        self.write(folder / RECORD_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / RECORD_FILE).exists():
            raise KgchatError(f"{folder} holds no training run. Give --out the run's folder.")
        stored = read_yaml(folder / RECORD_FILE)
        if stored.get("format") not in range(1, FORMAT + 1):
            raise KgchatError(f"{folder} was trained by a newer kgchat. Upgrade kgchat.")
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            raise KgchatError(
                f"{folder / RECORD_FILE} is malformed ({first_problem(error)}). Restore it."
            ) from None


def hashes_of(files: Iterable[Path]) -> dict[Path, str]:
    hashes = {}
    for path in files:
        with path.open("rb") as file:
            hashes[path.parent.resolve() / path.name] = hashlib.file_digest(
                file, "sha256"
            ).hexdigest()
    return hashes


def is_free(folder: Path) -> bool:
    """New, empty, or left by a run that was killed before it wrote its record."""
    if not folder.is_dir():
        return not folder.exists()
    return all(
        path.name == LOCK_FILE
        or path.name.startswith(f".{RECORD_FILE}.")
        or (path.name == STATE_FOLDER and path.is_dir() and not any(path.iterdir()))
        for path in folder.iterdir()
    )


def new_run_folder(out: Path | None, kind: str) -> Path:
    folder = out or Path("runs", f"{kind}-{datetime.now():%Y%m%d-%H%M%S}")
    if not is_free(folder):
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
