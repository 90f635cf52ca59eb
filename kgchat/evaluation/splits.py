"""The turns of a split that are scored, with their gold."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from kgchat.cache import digest
from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Context, Dialogue, Message
from kgchat.data.knowledge import kb_loader
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import word_keys, words_of
from kgchat.knowledge.pool import Passage, Pool, pool_of

_pool_of = lru_cache(maxsize=8)(pool_of)  # a dialogue's turns often share one


@dataclass(frozen=True)
class GoldTurn:
    dialogue: int  # its place in the split, from 0
    context: Context
    gold: Message
    passages: tuple[Passage, ...] = ()
    kb: KnowledgeBase | None = None
    references: tuple[str, ...] = ()  # the good replies; none where replies are not scored

    @property
    def message(self) -> int:
        """Its place in the dialogue, from 0."""
        return len(self.context.utterances)

    @property
    def pool(self) -> Pool:
        return _pool_of(self.passages)


@dataclass(frozen=True)
class Split:
    data_set: DataSet
    name: str
    turns: list[GoldTurn]
    limit: int | None = None  # set only where it left turns out

    def __str__(self) -> str:
        return f"{self.data_set.name}/{self.name}"

    @property
    def dialogues(self) -> int:
        return len({turn.dialogue for turn in self.turns})

    @cached_property
    def digest(self) -> str:
        """Of the turns and their gold, to tell whether predictions were made for these."""
        return digest(
            json.dumps(part)
            for t in self.turns
            for part in (
                (t.dialogue, t.context.topic, t.context.utterances),
                [(passage.title, passage.text, passage.sentences) for passage in t.passages],
                (t.references, t.gold.evidence, t.gold.facts, t.gold.entities),
            )
        )


def open_split(data_set: DataSet, name: str | None = None, limit: int | None = None) -> Split:
    name = name or next((known for known in ("test", "seen") if known in data_set.splits), "test")
    dialogues = data_set.read(name)
    turns = _kb_turns(data_set, dialogues) if data_set.kind == "nkd" else _pool_turns(dialogues)
    if not any(turn.passages or turn.kb for turn in turns):
        raise KgchatError(
            f"{data_set.name}/{name} has no labelled turn with a pool or KB. Give the dialogues a "
            '"pool", and their assistant messages "evidence"; or give the folder a KB, and them '
            '"facts".'
        )
    if not limit or limit >= len(turns):
        return Split(data_set, name, turns)
    kept = sorted(random.Random(0).sample(range(len(turns)), limit))
    return Split(data_set, name, [turns[place] for place in kept], limit)


def _pool_turns(dialogues: list[Dialogue]) -> list[GoldTurn]:
    turns = [
        (n, turn) for n, dialogue in enumerate(dialogues) for turn in dialogue.labelled_turns()
    ]
    # Where every reply is its quote, as in QuAC, there is no wording to score. Where only some
    # are, they count like the rest.
    worded = any(turn.replies for _, turn in turns)
    return [
        GoldTurn(n, t.context, t.gold, t.passages, references=_references(t.gold) if worded else ())
        for n, t in turns
    ]


def _kb_turns(data_set: DataSet, dialogues: list[Dialogue]) -> list[GoldTurn]:
    kb_of, turns = kb_loader(data_set), list[GoldTurn]()
    shown = chain(data_set.sample, *(dialogue.messages for dialogue in dialogues))
    has_entities = any(message.entities for message in shown)
    for number, dialogue in enumerate(dialogues):
        kb = kb_of(dialogue)
        messages = dialogue.messages if has_entities else _with_entities(dialogue, kb)
        turns += (
            GoldTurn(number, dialogue.context(place), gold, kb=kb, references=_references(gold))
            for place, gold in enumerate(messages)
            if place and gold.role == "assistant"
            if gold.facts or gold.entities or gold.unanswerable
        )
    return turns


def _references(gold: Message) -> tuple[str, ...]:
    texts = [] if gold.unanswerable else [gold.content or "", *gold.references]
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


def _with_entities(dialogue: Dialogue, kb: KnowledgeBase) -> Iterator[Message]:
    """Each message, labelled with the records that it newly names and its facts do not hold."""
    said: set[str] = set()
    for message in dialogue.messages:
        ends = [id for subject, _, value in message.facts or () for id in (subject, value)]
        said.update(ends)
        stated = "".join(_phrase(end) for end in ends)  # a value may spell a record
        named = dict(_records_named(message.content or "", kb))
        new = [ids[0] for name, ids in named.items() if said.isdisjoint(ids) and name not in stated]
        yield message.model_copy(update={"entities": new})
        said.update(*named.values())


def _records_named(text: str, kb: KnowledgeBase) -> Iterator[tuple[str, list[str]]]:
    """Each name that the text spells in full, with the ids that have it. The longest name wins."""
    words, taken = words_of(text), set[int]()
    spelt = (name for name in kb.names.candidates(text, words) if name.exact)
    for name in sorted(spelt, key=lambda name: name.first - name.last):
        if taken.isdisjoint(places := range(name.first, name.last)):
            taken.update(places)
            written = text[words[name.first].start : words[name.last - 1].end]
            # One character, or one word in lower case, is more often a common word than a name.
            is_common = len(places) == 1 and (len(written) == 1 or written.islower())
            ids = [kb.graph.ids[node] for node in name.nodes if kb.is_record(node)]
            if ids and not is_common:
                yield _phrase(written), ids


def _phrase(text: str) -> str:
    return f" {' '.join(word_keys(text))} "
