"""Wizard of Wikipedia (Dinan et al. 2019), from its official JSON, with ParlAI's protocol.

A turn's pool is the topic's passage, then what was retrieved for the two turns before it. The
turn's own passages were retrieved with the gold reply, so they are never used. The gold keeps its
natural place, and is not added when the pool lacks it.
"""

from functools import partial
from typing import Any

from pydantic import BaseModel

from kgchat.data.counts import Counts, Size
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output
from kgchat.data.sources import Files
from kgchat.knowledge.pool import Passage

URL = "http://parl.ai/downloads/wizard_of_wikipedia/wizard_of_wikipedia.tgz"
SHA256 = "2a549627a83fea745efa2076a41d1c0078ad002ab2b54eae6a4e3d3d66ae24b7"
SPLITS = {
    "train.json": "train",
    "valid_random_split.json": "valid_seen",
    "valid_topic_split.json": "valid_unseen",
    "test_random_split.json": "seen",
    "test_topic_split.json": "unseen",
}
PUBLISHED = {  # dialogues as in the CoLV paper, and turns as ParlAI's tests pin them
    "train": Size(18_430, labelled_turns=74_092),
    "valid_seen": Size(981, 8_909, 3_939),
    "valid_unseen": Size(967),
    "seen": Size(965, 8_715, 3_865),
    "unseen": Size(968),
}
NO_KNOWLEDGE = "no_passages_used"


class WowTurn(BaseModel):
    speaker: str
    text: str
    checked_sentence: dict[str, str] = {}
    retrieved_passages: list[dict[str, tuple[str, ...]]] = []

    @property
    def by_wizard(self) -> bool:
        return "wizard" in self.speaker.lower()


class WowDialogue(BaseModel):
    chosen_topic: str
    chosen_topic_passage: tuple[str, ...]
    dialog: list[WowTurn]


def read(files: Files, out: Output) -> None:
    for file in files:
        split = SPLITS[file]
        out.split(split, files.dialogues(file, partial(convert, counts=out.splits[split])))


def convert(record: Any, counts: Counts) -> Dialogue:
    source = WowDialogue.model_validate(record)
    wizard_turns = [number for number, turn in enumerate(source.dialog) if turn.by_wizard]
    # ParlAI, and so every paper, leaves out the last wizard turn when the wizard speaks first.
    left_out = wizard_turns[-1:] if wizard_turns[:1] == [0] else []
    counts.read += len(source.dialog)
    messages = []
    for number, turn in enumerate(source.dialog):
        message = Message(role="assistant" if turn.by_wizard else "user", content=turn.text)
        if number in left_out:
            counts.unlabelled["last turns left unlabelled, as in ParlAI"] += 1
        elif turn.by_wizard:
            message.pool = _pool(source, number)
            gold = next(iter(turn.checked_sentence.values()), NO_KNOWLEDGE)
            message.evidence = [] if gold == NO_KNOWLEDGE else [gold]
            offered = gold == NO_KNOWLEDGE or any(gold in (p.sentences or ()) for p in message.pool)
            counts.notes["with no knowledge"] += not message.evidence
            counts.notes["with the gold outside the pool"] += not offered
        messages.append(message)
    return Dialogue(topic=source.chosen_topic, messages=messages)


def _pool(source: WowDialogue, number: int) -> tuple[Passage, ...]:
    passages = {source.chosen_topic: source.chosen_topic_passage}
    for earlier in reversed(source.dialog[max(number - 2, 0) : number]):
        for retrieved in earlier.retrieved_passages:
            for title, sentences in retrieved.items():
                passages.setdefault(title, sentences)
    return tuple(Passage(title=title, sentences=texts) for title, texts in passages.items())


KNOWN_SET = KnownSet(read, tuple(SPLITS), kind="colv", url=URL, sha256=SHA256, published=PUBLISHED)
