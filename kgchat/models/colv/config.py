"""The shape of a CoLV model. The presets hold the values, and a checkpoint stores them."""

from typing import Annotated

from pydantic import Field, PositiveInt

from kgchat.settings import Settings


class ColvConfig(Settings):
    # Backbones: a name on Hugging Face, or a folder.
    embedder: str
    reader: str
    writer: str
    adapter_rank: PositiveInt

    shortlist_size: PositiveInt
    shortlist_width: PositiveInt
    window_tokens: Annotated[int, Field(ge=128, le=512)]
    context_turns: PositiveInt
    latent_size: PositiveInt
    reply_tokens: PositiveInt
    abstain_above: Annotated[float, Field(ge=0, le=1)]

    @property
    def backbones(self) -> tuple[str, ...]:
        return self.embedder, self.reader, self.writer
