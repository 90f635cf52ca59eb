"""A dialogue as one example: the model's inputs from its text, and targets from its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.entities import namings
from kgchat.models.paper.nkd_lexicon import Lexicon, Reading, inputs_of
from kgchat.models.paper.nkd_symbols import UNKNOWN
from kgchat.runtime.graphs import padded


class Example(NamedTuple):
    """A row for each of L messages: first what the model is given, then what the next one says."""

    tokens: np.ndarray
    facts: np.ndarray
    mentioned: np.ndarray
    answered: np.ndarray  # (L,): whether the next message is a reply to learn from
    replies: np.ndarray  # (L, T): its tokens; none where it has no text
    right_facts: np.ndarray  # (L, F)
    right_entities: np.ndarray  # (L, any number): tokens
    labelled: np.ndarray  # (L, 2): how many facts and entities it has, with those out of reach


class ExampleMaker:
    def __init__(self, lexicon: Lexicon, has_entity_labels: bool) -> None:
        self._lexicon, self._has_entity_labels = lexicon, has_entity_labels
        self._symbols, self._graph = lexicon.symbols, lexicon.symbols.kb.graph
        self._nodes_with: dict[str, list[int]] = defaultdict(list)
        for node in self._symbols.nodes:
            self._nodes_with[self._graph.ids[node].casefold()].append(node)

    def examples(self, dialogues: Iterable[Dialogue], counts: Counter[str]) -> Iterator[Example]:
        """`counts` gets every message and label: as used, or under the reason why it is not."""
        for dialogue in dialogues:
            if example := self._example(dialogue, counts):
                counts["dialogues"] += 1
                yield example
            else:
                counts["dialogues with no reply dropped"] += 1

    def _example(self, dialogue: Dialogue, counts: Counter[str]) -> Example | None:
        messages = dialogue.messages
        readings = list(self._lexicon.read_all(message.content or "" for message in messages))
        answered = [m.is_reply and bool(m.content or m.is_about_kb) for m in messages[1:]]
        counts["replies"] += sum(answered)
        counts["other messages, as context only"] += len(messages) - sum(answered)
        counts["messages cut short"] += sum(reading.is_cut for reading in readings)
        for first in messages[:1]:
            labels = len(first.facts or ()) + len(first.entities or ())
            counts["labels of a first message dropped"] += labels
        if not any(answered):
            return None

        targets = []
        for before, reading, message, entities, wanted in zip(
            readings,
            readings[1:],
            messages[1:],
            self._entities(dialogue)[1:],
            answered,
            strict=False,
        ):
            gold = message if wanted else Message(role=message.role, content=None)
            counts["replies with labels but no text"] += wanted and not gold.content
            named = entities if wanted else []
            targets.append(
                (
                    reading.tokens if gold.content else np.array([UNKNOWN]),
                    self._right_facts(gold, before, counts),
                    self._right_entities(named, before, counts),
                    np.array([len(gold.facts or ()), len(named)]),
                )
            )
        columns = (padded(column, UNKNOWN) for column in zip(*targets, strict=True))
        return Example(*inputs_of(readings[:-1]), np.array(answered), *columns)

    def _right_facts(self, gold: Message, before: Reading, counts: Counter[str]) -> np.ndarray:
        right = np.zeros(max(len(before.candidates.facts), 1), dtype=bool)
        for triple in gold.facts or ():
            facts = [
                fact
                for node in self._nodes_with.get(triple[0].casefold(), ())
                for fact in self._graph.facts_of(node)
                if _folded(self._graph.triple(fact)) == _folded(triple)
            ]
            places = np.flatnonzero(np.isin(before.candidates.facts, facts))
            right[places] = True
            missed = "facts that are no candidate" if facts else "facts outside the KB"
            counts["facts" if len(places) else missed] += 1
        return right

    def _entities(self, dialogue: Dialogue) -> list[list[str]]:
        if self._has_entity_labels:
            return [message.entities or [] for message in dialogue.messages]
        return [
            each.new for each in namings(dialogue, self._symbols.kb, self._lexicon.common_words)
        ]

    def _right_entities(self, ids: list[str], before: Reading, counts: Counter[str]) -> np.ndarray:
        right = []
        for id in ids:
            nodes = self._nodes_with.get(id.casefold(), ())
            records = [node for node in nodes if self._symbols.is_record[node]]
            new = [node for node in records if node not in before.ages]
            missed = "entities named before" if records else "entities that are no record of the KB"
            counts["entities" if new else missed] += 1
            right += new
        return self._symbols.token_of[right]


def _folded(triple: Iterable[str]) -> list[str]:
    return [part.casefold() for part in triple]
