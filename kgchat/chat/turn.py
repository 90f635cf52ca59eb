"""What one turn returns. `--json` prints exactly these fields."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

Status = Literal["answered", "chat", "unknown"]


@dataclass(frozen=True)
class Span:
    text: str
    sentence: str
    title: str
    source: str
    score: float  # p(z_k | c) of its sentence
    start: int  # text == sentence[start:end]
    end: int


@dataclass(frozen=True)
class Reply:
    text: str
    quoted: bool  # the evidence itself or a fixed phrase, not the decoder's wording
    span: int | None = None  # which of the turn's spans it rests on


@dataclass(frozen=True)
class Turn:
    """Lists are best first. `facts` and `entities` belong to knowledge bases: empty for a pool."""

    status: Status
    spans: list[Span]
    replies: list[Reply]
    facts: list[dict[str, object]] = field(default_factory=list)
    entities: list[dict[str, object]] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(asdict(self))
