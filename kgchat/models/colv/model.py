"""CoLV as a whole.

    ELBO = - KL(q(z_k | c, k) || p(z_k | c))                + E_q log p(k | z_k, c)      Selector
           - KL(q(z_r | z_k, c, k, r) || p(z_r | z_k, c))   + E_q log p(r | z_r, k, c)   Generator

The two lines share no weights: z_k reaches z_r's prior as the generator's own encoding of the
sentence that it names. Each line can therefore be maximised alone, on the data that labels it.
"""

from typing import Any

from torch import nn

from kgchat.models.colv.config import ColvConfig
from kgchat.models.colv.generator import Generator
from kgchat.models.colv.selector import Selector
from kgchat.models.colv.shortlist import Shortlist
from kgchat.models.embedder import Embedder


class Colv(nn.Module):
    def __init__(self, config: ColvConfig, embedder: Any, reader: Any, writer: Any) -> None:
        super().__init__()
        self.config = config
        self.embedder = Embedder(embedder)
        self.shortlist = Shortlist(embedder.config.hidden_size, config.shortlist_width)
        self.selector = Selector(reader, embedder.config.hidden_size, config)
        self.generator = Generator(writer, config)
