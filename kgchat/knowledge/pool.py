"""A knowledge pool: the candidate sentences, in their natural order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from kgchat.knowledge.sentences import split_sentences


class Passage(BaseModel):
    """A piece of a pool in the dialogue format: raw `text`, or `sentences` already split."""

    model_config = ConfigDict(frozen=True)

    title: str | None = None
    text: str | None = None
    sentences: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if (self.text is None) == (self.sentences is None):
            raise ValueError('a passage needs either "text" or "sentences"')
        return self


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    headings: tuple[str, ...] = ()  # outermost first
    source: str = ""  # "handbook.md:5"
    position: int = 0  # in its passage

    @property
    def title(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def heading(self) -> str:
        return ": ".join(self.headings)


Pool = tuple[Sentence, ...]


def pool_of(passages: Iterable[Passage]) -> Pool:
    pool: list[Sentence] = []
    for passage in passages:
        texts = passage.sentences or [text for _, text in split_sentences(passage.text or "")]
        headings = (passage.title,) if passage.title else ()
        kept = filter(None, map(str.strip, texts))
        pool += (Sentence(text, headings, position=i) for i, text in enumerate(kept))
    return tuple(pool)
