"""The shape of the paper's CoLV. The preset explains each value."""

from typing import Annotated

from pydantic import Field, PositiveInt

from kgchat.settings import Settings


class PaperColvConfig(Settings):
    encoder: str  # a BERT: a name on Hugging Face, or a folder
    tokenizer: str
    embedding_size: PositiveInt
    decoder_layers: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    latent_size: PositiveInt
    context_tokens: Annotated[int, Field(ge=8, le=512)]
    context_turns: PositiveInt
    knowledge_tokens: Annotated[int, Field(ge=32, le=512)]
    reply_tokens: PositiveInt

    # The ablations of Tables 5 and 7, and the Transformer baseline.
    knowledge_latent: bool
    response_latent: bool
    heuristic_matching: bool
    knowledge: bool

    @property
    def has_response_latent(self) -> bool:
        return self.response_latent and self.knowledge
