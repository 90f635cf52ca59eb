"""The film domain of KdConv (Zhou et al. 2020): Chinese dialogues in which both sides use facts.

The KB is written as JSON triples, since its values hold tabs and line breaks. Labelled triples
that the publisher's KB lacks are added, so every label is a fact of the KB.
"""

from collections import Counter
from functools import partial
from typing import Any

from pydantic import RootModel

from kgchat.data.counts import Counts
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output, Record, distinct, triples
from kgchat.data.sources import Files
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.graph import Triple
from kgchat.progress import notice

SPLITS = {"train.json": "train", "dev.json": "valid", "test.json": "test"}
KB = "kb_film.json"

Spellings = dict[Triple, Triple]  # the KB's facts, each under its lower-case form


class KdConvKb(RootModel[dict[str, list[list[str | None]]]], coerce_numbers_to_str=True):
    """The triples of each head."""


class KdConvFact(Record):
    name: str | None = None
    attrname: str | None = None
    attrvalue: str | None = None


class KdConvTurn(Record):
    message: str
    attrs: list[KdConvFact] = []  # noqa: RUF012


class KdConvDialogue(Record):
    messages: list[KdConvTurn]


def read(files: Files, out: Output) -> None:
    kb: Spellings = {}
    if KB in files:
        distinct([_add(fact, kb) for fact in _published(files, out.kb)], out.kb)
    else:
        notice(f"{files.source} has no {KB}, so the KB holds only the labelled triples.")
    published = len(kb)
    for file, split in SPLITS.items():
        out.split(split, files.dialogues(file, partial(_convert, kb=kb, counts=out.splits[split])))
    if not kb:
        raise KgchatError(f"{files.source} holds no triples. Use the official files.")
    out.lines("kb.jsonl", kb.values())
    out.report_kb(**{"facts": len(kb), "of them only in the labels": len(kb) - published})


def _published(files: Files, counts: Counter[str]) -> list[Triple]:
    by_head = files.document(KB, KdConvKb).root
    return triples((row for rows in by_head.values() for row in rows), counts)


def _add(fact: Triple, kb: Spellings) -> Triple:
    """The fact as first spelled: to the KB reader, another letter case is a duplicate."""
    subject, relation, value = fact
    return kb.setdefault((subject.casefold(), relation, value.casefold()), fact)


def _convert(record: Any, kb: Spellings, counts: Counts) -> Dialogue:
    turns = KdConvDialogue.model_validate(record).messages
    counts.read += len(turns)
    messages = []
    for number, turn in enumerate(turns):
        rows = [(fact.name, fact.attrname, fact.attrvalue) for fact in turn.attrs]
        facts = distinct([_add(fact, kb) for fact in triples(rows, counts.notes)], counts.notes)
        messages.append(
            Message(
                role="assistant" if number % 2 else "user",
                content=turn.message,
                facts=facts or None,
            )
        )
    return Dialogue(messages=messages)


KNOWN_SET = KnownSet(
    read,
    tuple(SPLITS),
    kind="nkd",
    optional=(KB,),
    part="the film domain",
    ignored=("music/*", "travel/*"),
    page="https://github.com/thu-coai/KdConv",
)
