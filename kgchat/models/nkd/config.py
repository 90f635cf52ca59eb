"""The shape of an NKD model. The presets hold the values, and a checkpoint stores them."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from kgchat.settings import Settings


class NkdConfig(Settings):
    encoder: str  # a sentence encoder: a name on Hugging Face, or a folder
    language: Literal["en", "zh"]  # of the replies
    adapter_rank: PositiveInt
    width: PositiveInt
    relation_names: PositiveInt
    variant: Literal["ori", "gated", "atte"]
    vocabulary_size: Annotated[int, Field(ge=400)]
    context_turns: PositiveInt
    reply_tokens: PositiveInt
    answer_above: Annotated[float, Field(ge=0, le=1)]

    @property
    def backbones(self) -> tuple[str, ...]:
        return (self.encoder,)
