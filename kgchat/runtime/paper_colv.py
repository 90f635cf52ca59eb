"""The paper's CoLV as a selector and a writer."""

from pathlib import Path

from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.runtime.generation import Writer
from kgchat.runtime.selection import SpanSelector

PaperSelector = SpanSelector


def load(config: PaperColvConfig, folder: Path) -> tuple[PaperSelector, Writer]:
    raise NotImplementedError
