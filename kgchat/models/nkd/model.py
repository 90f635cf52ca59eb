"""NKD as a whole (Liu et al., ACL 2018).

    message -> h^C, names -> h^K -> r^f, C^f -> r^e, C^s -> context RNN -> decoder

Each arrow's module is trained in turn, with a direct loss of its own.
"""

from copy import deepcopy
from typing import Any

from torch import nn

from kgchat.models.embedder import Embedder
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.decoder import Speaker
from kgchat.models.nkd.diffuser import Diffuser
from kgchat.models.nkd.encoders import ContextEncoder
from kgchat.models.nkd.matcher import FactMatcher


class Nkd(nn.Module):
    def __init__(self, config: NkdConfig, encoder: Any) -> None:
        super().__init__()
        self.config = config
        size = encoder.config.hidden_size
        encoder.pooler = None

        def another() -> Any:
            # The word embeddings are most of a multilingual encoder, so the copies share them.
            return deepcopy(encoder, {id(encoder.embeddings): encoder.embeddings})

        self.embedder = Embedder(encoder)
        self.context_encoder = ContextEncoder(another(), config.adapter_rank)
        self.matcher = FactMatcher(another(), config)
        self.diffuser = Diffuser(size)
        self.speaker = Speaker(size, config)
