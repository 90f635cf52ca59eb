"""What a turn will say, before it is worded."""

from dataclasses import dataclass, field

from kgchat.chat.turn import Fact, Status
from kgchat.knowledge.kb.query import Condition
from kgchat.knowledge.parsing.acts import Act
from kgchat.models.nkd.statement import Statement


@dataclass(frozen=True)
class Plan:
    status: Status
    statements: tuple[Statement, ...] = ()
    facts: dict[int, float] = field(default_factory=dict)  # those that it rests on, with r^f
    computed: tuple[Fact, ...] = ()
    conditions: tuple[Condition, ...] = ()  # what a following "of those" keeps
    passages: tuple[int, ...] = ()  # facts whose long text holds the answer
    act: Act = "beyond"

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(
            self.status,
            self.statements + other.statements,
            self.facts | other.facts,
            self.computed + other.computed,
            self.conditions or other.conditions,
            self.passages + other.passages,
        )


class Beyond(Exception):
    """The knowledge does not say, or the question was not understood in full."""


class Ambiguous(Exception):
    def __init__(self, nodes: list[int]) -> None:
        self.nodes = nodes
