"""The turns of a split that are scored, with their gold."""

import json
import random
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from kgchat.cache import digest
from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Context, Dialogue, Message
from kgchat.data.entities import Naming, common_words, namings
from kgchat.data.knowledge import kb_loader
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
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
    naming: Naming | None = None  # over a KB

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
        GoldTurn(n, t.context, t.gold, t.passages, references=t.gold.texts if worded else ())
        for n, t in turns
    ]


def _kb_turns(data_set: DataSet, dialogues: list[Dialogue]) -> list[GoldTurn]:
    kb_of, turns = kb_loader(data_set), list[GoldTurn]()
    shown = chain(data_set.sample, *(dialogue.messages for dialogue in dialogues))
    has_entities = any(message.entities for message in shown)
    common = common_words(dialogues, kb_of)
    for number, dialogue in enumerate(dialogues):
        kb = kb_of(dialogue)
        for place, naming in enumerate(namings(dialogue, kb, common)):
            gold = dialogue.messages[place]
            gold = gold if has_entities else gold.model_copy(update={"entities": naming.new})
            is_labelled = gold.facts or gold.entities or gold.unanswerable
            if place and gold.role == "assistant" and is_labelled:
                context = dialogue.context(place)
                turns.append(GoldTurn(number, context, gold, (), kb, gold.texts, naming))
    return turns
