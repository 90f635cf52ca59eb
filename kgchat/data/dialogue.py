"""The dialogue format, and the wall between a turn's labels and what a model may see."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from kgchat.data.lines import read_lines
from kgchat.knowledge.parsing.acts import Act
from kgchat.knowledge.pool import Passage

MAX_MESSAGE_CHARS = 100_000

Role = Literal["user", "assistant"]
Tag = Literal["name", "refused", "kind", "unsure"]


class Query(BaseModel):
    """What the message before asked of a KB, where `facts` alone cannot show it."""

    act: Act
    # (entity id, or null for all records; relation; whether the entity is the object)
    relations: list[tuple[str | None, str, bool]] = []
    operators: list[tuple[int, int, str]] = []  # where each lies in that message, and its relation


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    role: Role
    content: str | None = Field(max_length=MAX_MESSAGE_CHARS)
    pool: tuple[Passage, ...] | None = None
    evidence: list[str] | None = None
    unanswerable: bool = False
    references: list[str] = []  # other good replies
    facts: list[tuple[str, str, str]] | None = None
    entities: list[str] | None = None
    query: Query | None = None
    names: list[tuple[int, int, Tag]] | None = None  # in this message's own text

    @property
    def is_about_kb(self) -> bool:
        return bool(self.facts or self.entities or self.query)

    @property
    def is_reply(self) -> bool:
        """A user's labelled message counts too: a model then takes the user's side."""
        return self.role == "assistant" or self.is_about_kb

    @property
    def texts(self) -> tuple[str, ...]:
        """The good replies: its content, then its references."""
        texts = () if self.unanswerable else (self.content or "", *self.references)
        return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


class Utterance(NamedTuple):
    role: Role
    text: str


@dataclass(frozen=True)
class Context:
    """All that inference sees of a conversation. It has no field that could hold a label."""

    utterances: tuple[Utterance, ...]
    topic: str = ""

    @property
    def last(self) -> str:
        """The last message, or the topic when the assistant opens the conversation."""
        return self.utterances[-1].text if self.utterances else self.topic

    def said_by(self, role: Role) -> list[str]:
        """Newest first."""
        return [said.text for said in reversed(self.utterances) if said.role == role]


@dataclass(frozen=True)
class LabelledTurn:
    context: Context
    passages: tuple[Passage, ...]
    gold: Message

    @property
    def replies(self) -> list[str]:
        """Reply wordings. Content that only repeats its quote is a label, not a wording."""
        labels = set(self.gold.evidence or ()).difference(self.gold.references)
        return [text for text in self.gold.texts if text not in map(str.strip, labels)]


class Dialogue(BaseModel):
    id: str | int | None = None
    topic: str | None = None
    pool: tuple[Passage, ...] | None = None
    kb: Any = None  # records or triples, as a JSON file would hold them
    messages: list[Message]

    def context(self, before: int | None = None) -> Context:
        said = (Utterance(m.role, m.content or "") for m in self.messages[:before])
        return Context(tuple(said), self.topic or "")

    def labelled_turns(self) -> Iterator[LabelledTurn]:
        for position, message in enumerate(self.messages):
            labelled = message.evidence is not None or message.unanswerable
            if message.role == "assistant" and labelled:
                passages = self.pool if message.pool is None else message.pool
                yield LabelledTurn(self.context(position), passages or (), message)


def read_dialogues(path: Path) -> list[Dialogue]:
    return list(stream_dialogues(path))


def stream_dialogues(path: Path) -> Iterator[Dialogue]:
    example = '{"messages": [{"role": "user", "content": "Hi"}]}'
    return read_lines(path, Dialogue, "a dialogue", example)
