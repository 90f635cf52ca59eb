"""Typed settings, read from YAML."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from kgchat.errors import KgchatError
from kgchat.knowledge.decoding import read_text
from kgchat.paths import replacing


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def write(self, path: Path) -> None:
        with replacing(path) as scratch:
            text = yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)
            scratch.write_text(text, encoding="utf-8")


def parse_yaml(text: str, origin: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise KgchatError(f"{origin} is not valid YAML ({cause}). Fix that place.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_text(path, max_megabytes=1), path)
    if not isinstance(content, dict):
        raise KgchatError(f"{path} holds no settings. Write them as `name: value` lines.")
    return content
