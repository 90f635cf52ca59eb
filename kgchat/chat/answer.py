"""One of the assistant's messages: how it was made, and the labels that make it training data."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from kgchat.chat.findings import Findings, Search
from kgchat.chat.options import TurnOptions
from kgchat.chat.turn import Entity, Evidence, Reply, Turn
from kgchat.data.dialogue import Message, Query
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import Passage, Pool, pool_of

WHOLE_POOL = 200  # sentences. Of a larger pool, only the candidates' surroundings are saved
NEIGHBOURS = 2  # on each side

Rows = dict[tuple[str, str], Any]  # a KB's records and triples, by their table and their JSON


@dataclass(frozen=True)
class Answer:
    found: Findings
    options: TurnOptions
    turn: Turn
    used: Evidence | None = None  # what the user forced
    picked: int = 0  # the reply that the conversation goes on from
    is_replayed: bool = False  # rebuilt for a saved turn, and so in no transcript

    @property
    def reply(self) -> Reply:
        return self.turn.replies[self.picked]

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        """The part of the documents that a saved chat keeps for this turn."""
        return _excerpt(self.found.in_documents)

    @cached_property
    def rows(self) -> Rows:
        """The same, of the KB."""
        if not self.found.kb:
            return {}
        from kgchat.chat.kb.excerpt import rows_for

        return rows_for(self.turn, self.found.kb, self.found.step)

    @cached_property
    def labels(self) -> Message:
        """Without its content. A question back to the user is context only."""
        turn, reply = self.turn, self.reply
        labels = Message(role="assistant", content=None)
        if turn.status == "ambiguous":
            return labels
        if turn.status == "unknown":
            labels.unanswerable, labels.pool = True, self.passages
        elif turn.status == "chat" and self.found.in_documents:
            labels.evidence, labels.pool = [], self.passages
        elif reply.span is not None and (search := self.found.search_with(turn.spans[reply.span])):
            span, labels.pool = turn.spans[reply.span], _excerpt(search)
            # Training takes every place where a quote stands, so it must name one sentence.
            is_unique = len(locate([span.text], pool_of(labels.pool))) == 1
            labels.evidence = [span.text if is_unique else span.sentence]
        facts = [fact for fact in turn.facts if fact.used and not fact.computed]
        labels.facts = [(fact.subject, fact.relation, fact.object) for fact in facts] or None
        labels.entities = [entity.id for entity in turn.entities if entity.used] or None
        if isinstance(self.used, Entity):
            labels.query = Query(act="recommend")
        elif self.found.step and not (self.used or labels.unanswerable or labels.evidence):
            from kgchat.chat.kb.excerpt import query_of

            labels.query = query_of(self.found.step, self.found.context.last)
        return labels


def keyed(table: str, rows: Iterable[Any]) -> Rows:
    return {(table, json.dumps(row)): row for row in rows}


def _excerpt(search: Search | None) -> tuple[Passage, ...]:
    if not search:
        return ()
    pool = search.pool
    if len(pool) <= WHOLE_POOL:
        return _whole(pool)
    chosen = {id(candidate.sentence) for candidate in search.selection.candidates}
    near = {
        other
        for number, sentence in enumerate(pool)
        if id(sentence) in chosen
        for other in range(max(number - NEIGHBOURS, 0), min(number + NEIGHBOURS + 1, len(pool)))
    }
    return _passages(pool, sorted(near))


@lru_cache(maxsize=4)
def _whole(pool: Pool) -> tuple[Passage, ...]:
    return _passages(pool, list(range(len(pool))))


def _passages(pool: Pool, numbers: list[int]) -> tuple[Passage, ...]:
    """A passage is known by the number of its first sentence."""
    runs = groupby(numbers, lambda number: (number - pool[number].position, pool[number].heading))
    return tuple(
        Passage(title=heading or None, sentences=tuple(pool[number].text for number in run))
        for (_, heading), run in runs
    )
