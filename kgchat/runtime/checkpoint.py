"""A checkpoint: a folder with `config.yaml`, and the trained weights in `model.safetensors`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.models.colv.config import ColvConfig
from kgchat.models.nkd.config import NkdConfig
from kgchat.settings import Settings, read_yaml

CONFIG_FILE = "config.yaml"
WEIGHTS_FILE = "model.safetensors"
STATE_FOLDER = "state"  # what `--resume` needs; there only while a run is unfinished
FORMAT = 1


ModelConfig = ColvConfig | NkdConfig


class ColvCheckpoint(Settings):
    format: int = FORMAT
    kind: Literal["colv"] = "colv"
    model: ColvConfig


class NkdCheckpoint(Settings):
    format: int = FORMAT
    kind: Literal["nkd"] = "nkd"
    model: NkdConfig


_STORED: TypeAdapter[ColvCheckpoint | NkdCheckpoint] = TypeAdapter(
    Annotated[ColvCheckpoint | NkdCheckpoint, Field(discriminator="kind")]
)


def kind_of(config: ModelConfig) -> str:
    return "colv" if isinstance(config, ColvConfig) else "nkd"


def write_config(config: ModelConfig, folder: Path) -> None:
    _STORED.validate_python({"kind": kind_of(config), "model": config}).write(folder / CONFIG_FILE)


def is_unfinished(folder: Path) -> bool:
    return (folder / STATE_FOLDER).exists()


def read_config(folder: Path) -> ModelConfig:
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
        return _STORED.validate_python(stored).model
    except ValidationError as error:
        raise KgchatError(
            f"{folder / CONFIG_FILE} is malformed ({first_problem(error)}). Restore it."
        ) from None
