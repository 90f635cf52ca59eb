"""The shape of the paper's NKD. The preset explains each value."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from kgchat.settings import Settings


class PaperNkdConfig(Settings):
    variant: Literal["ori", "gated", "atte", "lstm", "hred"]
    embedding_size: PositiveInt
    hidden_size: PositiveInt
    context_size: PositiveInt
    mlp_size: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    vocabulary_size: Annotated[int, Field(ge=400)]
    entity_words: NonNegativeInt
    message_tokens: Annotated[int, Field(ge=2)]
    candidate_facts: PositiveInt
    retrieved_facts: PositiveInt
    retrieved_entities: PositiveInt

    @property
    def retrieves(self) -> bool:
        return self.variant not in ("lstm", "hred")
