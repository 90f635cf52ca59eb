"""Dialogues with their knowledge bases, and their labelled turns as a model reads them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.knowledge import kb_loader
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.parse import Parse
from kgchat.knowledge.parsing.scene import Scene
from kgchat.progress import notice
from kgchat.training.config import DataConfig
from kgchat.training.corpus import Corpus, training_splits, validation_sample

ParseAll = Callable[[Sequence[tuple[KnowledgeBase, str]]], list[Parse]]


@dataclass(frozen=True, eq=False)
class KbDialogue:
    data_set: DataSet
    kb_of: Callable[[Dialogue], KnowledgeBase]
    dialogue: Dialogue

    @cached_property
    def kb(self) -> KnowledgeBase:
        return self.kb_of(self.dialogue)


@dataclass(frozen=True)
class KbTurn:
    scene: Scene
    gold: Message
    source: KbDialogue


def load_corpus(data_sets: Sequence[DataSet], config: DataConfig, seed: int) -> Corpus[KbDialogue]:
    train, valid = {}, {}
    for data_set, dialogues, held_out in training_splits(data_sets, config, seed):
        with_kb = partial(KbDialogue, data_set, kb_loader(data_set))
        held_out = validation_sample(held_out, _labelled, config.validation_turns, seed)
        train[data_set.name] = dialogues.map(with_kb)
        if held_out:
            valid[data_set.name] = held_out.map(with_kb)
        notice(f"{data_set.name}/train: {sum(map(_labelled, dialogues)):,} labelled turns")
    return Corpus(train, valid)


def turns_of(dialogues: Sequence[KbDialogue], parse_all: ParseAll) -> Iterator[KbTurn]:
    """A user's labelled message counts too: the model then takes the user's side."""
    texts = [(d.kb, m.content or "") for d in dialogues for m in d.dialogue.messages[:-1]]
    parses = iter(parse_all(texts))
    for source in dialogues:
        scene, messages = Scene(source.kb), source.dialogue.messages
        for said, gold in pairwise(messages):
            scene = scene.after(next(parses), own=said.role == "assistant")
            if gold.is_about_kb or gold.unanswerable:
                yield KbTurn(scene if gold.role == "assistant" else scene.turned(), gold, source)


def _labelled(dialogue: Dialogue) -> int:
    return sum(message.is_about_kb or message.unanswerable for message in dialogue.messages[1:])
