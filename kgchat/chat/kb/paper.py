"""One turn over a knowledge base, by the paper's NKD."""

from pathlib import Path

from kgchat.chat.options import TurnOptions
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import Context
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.models.paper.nkd_config import PaperNkdConfig


class PaperKbResponder:
    def __init__(self, folder: Path, config: PaperNkdConfig) -> None:
        raise NotImplementedError

    def respond(self, context: Context, kb: KnowledgeBase, options: TurnOptions) -> Turn:
        raise NotImplementedError
