"""A checkpoint: a folder with `config.yaml`, and the trained weights in `model.safetensors`."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.models.colv.config import ColvConfig
from kgchat.settings import Settings, read_yaml

CONFIG_FILE = "config.yaml"
WEIGHTS_FILE = "model.safetensors"
STATE_FOLDER = "state"  # what `--resume` needs; there only while a run is unfinished
FORMAT = 1


class CheckpointConfig(Settings):
    format: int = FORMAT
    kind: Literal["colv"] = "colv"
    model: ColvConfig


def is_unfinished(folder: Path) -> bool:
    return (folder / STATE_FOLDER).exists()


def read_config(folder: Path) -> ColvConfig:
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise KgchatError(
                f"{folder} is not a checkpoint: it has no {name}. "
                "Give the folder that `kgchat train` wrote."
            )
    stored = read_yaml(folder / CONFIG_FILE)
    if stored.get("format") != FORMAT:
        raise KgchatError(
            f"{folder} has checkpoint format {stored.get('format')}, and this kgchat reads "
            f"format {FORMAT}. Upgrade kgchat."
        )
    try:
        return CheckpointConfig.model_validate(stored).model
    except ValidationError as error:
        raise KgchatError(
            f"{folder / CONFIG_FILE} is malformed ({first_problem(error)}). Restore it."
        ) from None
