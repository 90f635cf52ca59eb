"""What one turn returns, and `--json` prints."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

Status = Literal["answered", "chat", "unknown", "ambiguous"]
PASSED = "passed"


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
class Fact:
    subject: str  # an id; for a computed fact, the conditions
    relation: str
    object: str
    text: str
    score: float  # r^f
    used: bool = False  # the replies rest on it
    computed: bool = False  # a count, which is in no file


@dataclass(frozen=True)
class Entity:
    id: str
    name: str
    score: float  # r^e
    why: list[str]
    used: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    quoted: bool  # the evidence itself or a fixed phrase, not the decoder's wording
    span: int | None = None  # which of the turn's spans it rests on
    entities: list[str] = field(default_factory=list)  # ids of the KB's items that it names
    items: list[str] = field(default_factory=list)  # and their words, where NKD pointed at them


Evidence = Span | Fact | Entity


@dataclass(frozen=True)
class Turn:
    """Lists are best first. `facts` and `entities` belong to knowledge bases: empty for a pool."""

    status: Status
    spans: list[Span]
    replies: list[Reply]
    facts: list[Fact] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    checks: dict[str, int] = field(default_factory=dict)  # samples, by PASSED or their fault
    refused: dict[str, str] = field(default_factory=dict, repr=False)  # each with its fault

    @property
    def evidence(self) -> list[Evidence]:
        """As the view numbers it, from 1: first the kinds that the replies rest on."""
        kinds = (self.spans, self.entities, self.facts)
        used = [kind for kind in kinds if any(map(self.rests_on, kind))]
        of_kb = (self.facts, self.entities)
        rest = (*of_kb, self.spans) if used else (self.spans, *of_kb)
        return [item for kind in (*used, *(k for k in rest if k not in used)) for item in kind]

    def rests_on(self, evidence: Evidence) -> bool:
        if isinstance(evidence, Span):
            return any(r.span is not None and self.spans[r.span] is evidence for r in self.replies)
        return evidence.used

    def to_json(self) -> str:
        """Without the refused samples, which may be false."""
        return json.dumps({key: value for key, value in asdict(self).items() if key != "refused"})
