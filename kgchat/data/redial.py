"""ReDial (Li et al. 2018): one person asks for films, and the other recommends them.

The seeker is the user. There is no official validation split, so every tenth training dialogue
is held out. `mentions` leaves those out too, or co-mention scores would have seen their answers.
"""

import csv
import html
import re
from collections import Counter
from itertools import groupby
from typing import Annotated

from pydantic import BeforeValidator, Field

from kgchat.data.counts import Counts
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output, Record, hold_out
from kgchat.data.sources import Files
from kgchat.knowledge.kb.cells import clean

URL = "https://github.com/ReDialData/website/raw/data/redial_dataset.zip"
SHA256 = "b48756681ec6f84e0af36979c5e9baa21ea8d9e7036b8764ea9b787bb0baf69b"  # as ParlAI pins it
TRAIN, TEST, MOVIES = "train_data.jsonl", "test_data.jsonl", "movies_with_mentions.csv"
VALID_SHARE = 0.1
_MENTION = re.compile(r"@(\d+)")
_DATED = re.compile(r"(.+) \((\d{4})\)")
_ESCAPE = re.compile(r"&#?\w+;")  # `html.unescape` alone also rewrites the "&not" of "this&nothing"


class RedialMessage(Record):
    text: str
    sender: str = Field(alias="senderWorkerId")


class RedialDialogue(Record):
    id: str = Field(alias="conversationId")
    seeker: str = Field(alias="initiatorWorkerId")
    messages: list[RedialMessage]
    titles: Annotated[dict[str, str | None], BeforeValidator(lambda titles: titles or {})] = Field(
        alias="movieMentions", default_factory=dict
    )  # an empty one may be written as a list


def read(files: Files, out: Output) -> None:
    train, test = (files.lines(name, RedialDialogue.model_validate_json) for name in (TRAIN, TEST))
    if len(train) < 2:
        raise files.refusal(TRAIN, "has too few dialogues to split")
    titles = _titles(files, [*train, *test], out.kb)
    out.lines("kb.jsonl", (_film(id, title) for id, title in titles.items()))
    out.report_kb(films=len(titles))
    train, valid = hold_out(train, VALID_SHARE)
    for split, records in {"train": train, "valid": valid, "test": test}.items():
        out.split(split, (_convert(record, titles, out.splits[split]) for record in records))
    out.lines(
        "mentions.jsonl.gz",
        ({"id": _id(record), "entities": _named(record.messages, titles)} for record in train),
    )


def _titles(files: Files, records: list[RedialDialogue], counts: Counter[str]) -> dict[str, str]:
    listed = files.lines(MOVIES, _listed_film) if MOVIES in files else []
    mentioned = [film for record in records for film in record.titles.items()]
    titles: dict[str, str] = {}
    for id, title in [*filter(None, listed), *mentioned]:
        titles[id] = titles.get(id) or " ".join(_plain(title or "").split())
    counts.update("with no title dropped" for title in titles.values() if not title)
    if not any(titles.values()):
        raise files.refusal(TRAIN, "names no films")
    return {id: title for id, title in titles.items() if title}


def _listed_film(line: str) -> tuple[str, str] | None:
    try:
        id, *cells = next(csv.reader([line]))
    except csv.Error:
        id, cells = "", []
    if id == "movieId":
        return None
    if not id.isdigit() or not cells:
        raise ValueError("not movieId,movieName,nbMentions")
    return id, cells[0]


def _film(id: str, title: str) -> dict[str, str | int]:
    if dated := _DATED.fullmatch(title):
        return {"id": id, "title": dated[1], "year": int(dated[2])}
    return {"id": id, "title": title}


def _convert(record: RedialDialogue, titles: dict[str, str], counts: Counts) -> Dialogue:
    spoken = [message for message in record.messages if message.text.strip()]
    counts.read += len(record.messages)
    counts.dropped["dropped as empty"] += len(record.messages) - len(spoken)
    messages = []
    said: set[str] = set()
    for by_seeker, group in groupby(spoken, lambda message: message.sender == record.seeker):
        run = list(group)
        text = " ".join(_plain(message.text) for message in run)
        new = [id for id in _named(run, titles) if id not in said]
        said.update(new)
        message = Message(
            role="user" if by_seeker else "assistant",
            content=_MENTION.sub(lambda mention: titles.get(mention[1], mention[0]), text),
            entities=new if new and not by_seeker else None,
        )
        counts.dropped["merged into the one before"] += len(run) - 1
        counts.notes.update(
            "unknown @ids left as typed" for id in _MENTION.findall(text) if id not in titles
        )
        messages.append(message)
    return Dialogue(id=_id(record), messages=messages)


def _id(record: RedialDialogue) -> str:
    return f"redial-{record.id}"


def _named(messages: list[RedialMessage], titles: dict[str, str]) -> list[str]:
    """Each film once, in the order of first mention."""
    ids = (id for message in messages for id in _MENTION.findall(message.text))
    return list(dict.fromkeys(id for id in ids if id in titles))


def _plain(text: str) -> str:
    return clean(_ESCAPE.sub(lambda escape: html.unescape(escape[0]), text))


KNOWN_SET = KnownSet(read, (TRAIN, TEST), kind="nkd", optional=(MOVIES,), url=URL, sha256=SHA256)
