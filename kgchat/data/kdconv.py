"""The film domain of KdConv (Zhou et al. 2020): Chinese dialogues in which both sides use facts.

The KB is written as JSON triples, since its values hold tabs and line breaks. Labelled triples
that the publisher's KB lacks are added, so every label is a fact of the KB.
"""

from collections import Counter
from functools import partial
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output, Record, distinct, triples
from kgchat.data.sources import Files
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.graph import Triple
from kgchat.progress import notice

SPLITS = {"train.json": "train", "dev.json": "valid", "test.json": "test"}
KB = "kb_film.json"
_TRIPLES_BY_HEAD = TypeAdapter(
    dict[str, list[list[str | None]]], config=ConfigDict(coerce_numbers_to_str=True)
)

Spellings = dict[Triple, Triple]  # the KB's facts, each under its lower-case form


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
        distinct([_add(fact, kb) for fact in _published(files, out.counts["kb"])], out.counts["kb"])
    else:
        notice(f"{files.source} has no {KB}, so the KB holds only the labelled triples.")
    published = len(kb)
    for file, split in SPLITS.items():
        out.split(split, files.dialogues(file, partial(_convert, kb=kb, counts=out.counts[split])))
    if not kb:
        raise KgchatError(f"{files.source} holds no triples. Use the official files.")
    out.lines("kb.jsonl", kb.values())
    out.report("kb", **{"facts": len(kb), "of them only in the labels": len(kb) - published})


def _published(files: Files, counts: Counter[str]) -> list[Triple]:
    try:
        by_head = _TRIPLES_BY_HEAD.validate_json(files.text(KB))
    except ValidationError as error:
        raise files.malformed(KB, error) from None
    return triples((row for rows in by_head.values() for row in rows), counts)


def _add(fact: Triple, kb: Spellings) -> Triple:
    """The fact as first spelled: to the KB reader, another letter case is a duplicate."""
    subject, relation, value = fact
    return kb.setdefault((subject.casefold(), relation, value.casefold()), fact)


def _convert(record: Any, kb: Spellings, counts: Counter[str]) -> Dialogue:
    messages = []
    for number, turn in enumerate(KdConvDialogue.model_validate(record).messages):
        rows = [(fact.name, fact.attrname, fact.attrvalue) for fact in turn.attrs]
        facts = distinct([_add(fact, kb) for fact in triples(rows, counts)], counts)
        counts["messages with facts"] += bool(facts)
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
    optional=(KB,),
    part="the film domain",
    ignored=("music/*", "travel/*"),
    page="https://github.com/thu-coai/KdConv",
)
