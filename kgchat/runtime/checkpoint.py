"""A checkpoint: a folder with `config.yaml`, and the trained weights in `model.safetensors`."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.models.colv.config import ColvConfig
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.settings import Settings, read_yaml

CONFIG_FILE = "config.yaml"
WEIGHTS_FILE = "model.safetensors"
STATE_FOLDER = "state"  # what `--resume` needs; there only while a run is unfinished
FORMAT = 1

AdaptedConfig = ColvConfig | NkdConfig  # the default presets', which can be exported
ModelConfig = AdaptedConfig | PaperColvConfig | PaperNkdConfig
SHAPES: dict[str, type[ModelConfig]] = {
    "colv": ColvConfig,
    "nkd": NkdConfig,
    "colv/paper": PaperColvConfig,
    "nkd/paper": PaperNkdConfig,
}


class _Stored(Settings):
    format: int = FORMAT
    kind: str  # one of SHAPES
    model: dict[str, Any]


def kind_of(config: ModelConfig) -> str:
    """The model, colv or nkd, whichever its preset."""
    return _shape_name(config).partition("/")[0]


def preset_of(config: ModelConfig) -> str:
    return _shape_name(config).partition("/")[2] or "default"


def write_config(config: ModelConfig, folder: Path) -> None:
    _Stored(kind=_shape_name(config), model=config.model_dump()).write(folder / CONFIG_FILE)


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
    if str(stored.get("kind")) not in SHAPES:
        raise KgchatError(f"{folder} holds an unknown model, {stored.get('kind')}. Upgrade kgchat.")
    try:
        return SHAPES[stored["kind"]].model_validate(_Stored.model_validate(stored).model)
    except ValidationError as error:
        raise KgchatError(
            f"{folder / CONFIG_FILE} is malformed ({first_problem(error)}). Restore it."
        ) from None


def _shape_name(config: ModelConfig) -> str:
    return next(name for name, shape in SHAPES.items() if isinstance(config, shape))
