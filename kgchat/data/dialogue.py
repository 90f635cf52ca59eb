"""The dialogue format, and the wall between a turn's labels and what a model may see."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from kgchat.errors import KgchatError, first_problem
from kgchat.knowledge.decoding import read_text
from kgchat.knowledge.pool import Passage

MAX_FILE_MEGABYTES = 2000
MAX_MESSAGE_CHARS = 100_000

Role = Literal["user", "assistant"]


class Message(BaseModel):
    role: Role
    content: str | None = Field(max_length=MAX_MESSAGE_CHARS)
    pool: tuple[Passage, ...] | None = None
    evidence: list[str] | None = None
    unanswerable: bool = False
    references: list[str] = []  # other good replies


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
        """Reply wordings. A reply that only repeats its quote is a label, not a wording."""
        if self.gold.unanswerable:
            return []
        texts = [self.gold.content or "", *self.gold.references]
        return [t.strip() for t in texts if t.strip() and t not in (self.gold.evidence or [])]


class Dialogue(BaseModel):
    id: str | int | None = None
    topic: str | None = None
    pool: tuple[Passage, ...] | None = None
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
    dialogues = []
    for number, line in enumerate(read_text(path, MAX_FILE_MEGABYTES).split("\n"), 1):
        if line.strip():
            try:
                dialogues.append(Dialogue.model_validate_json(line))
            except ValidationError as error:
                raise KgchatError(
                    f"{path}:{number} is not a dialogue ({first_problem(error)}). Write one a "
                    'line, like {"messages": [{"role": "user", "content": "Hi"}]}.'
                ) from None
    return dialogues
