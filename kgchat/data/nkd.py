"""The Chinese film dialogues of Neural Knowledge Diffusion (Liu et al. 2018).

The authors put a question's triples on the question; here they go on the reply that uses them.
Their files mark no split, so the paper's 800 test dialogues of 32,977 are taken evenly spaced.
A label that the KB lacks is kept and counted, so that a model is charged for missing it.
"""

import re
from collections import Counter

from pydantic import RootModel

from kgchat.data.counts import WHOLE_SET, Counts, Size
from kgchat.data.dialogue import Dialogue, Message
from kgchat.data.reader import KnownSet, Output, Record, distinct, hold_out, triples
from kgchat.data.sources import Files
from kgchat.knowledge.kb.cells import text_of
from kgchat.knowledge.kb.documents import parse_json
from kgchat.knowledge.kb.files import graph_of
from kgchat.knowledge.kb.graph import Triple

KB, DATA = "kb.experiment", "data.experiment"
PUBLISHED = Size(32_977, turns=104_567)
TEST_SHARE = 800 / PUBLISHED.dialogues
FIELDS = {"direct_by": "director", "act_by": "actor"}  # values go by their field's name and "_is"

Rows = list[list[str | None]] | None


class NkdTurn(Record):
    raw_sentence: str | None = None
    movie: Rows = None  # [name, id]
    celebrity: Rows = None
    triple: Rows = None


NkdDialogue = RootModel[list[NkdTurn]]


def read(files: Files, out: Output) -> None:
    text = files.text(KB)
    graph = graph_of(parse_json(text, files.place(KB)), KB)
    known, ids = set(map(graph.triple, range(len(graph)))), set(graph.ids)
    out.text(KB, text)
    out.report_kb(facts=len(graph), **{f"{why} ignored": n for why, n in graph.dropped.items()})
    if re.match(r"\s*\[\s*\[", files.text(DATA)):  # one list, and not a dialogue on each line
        records = list(files.dialogues(DATA, NkdDialogue.model_validate))
    else:
        records = files.lines(DATA, NkdDialogue.model_validate_json)
    if len(records) < 2:
        raise files.refusal(DATA, "has too few dialogues to split")
    for split, part in zip(("train", "test"), hold_out(records, TEST_SHARE), strict=True):
        out.split(split, (_convert(each.root, known, ids, out.splits[split]) for each in part))


def _convert(turns: list[NkdTurn], known: set[Triple], ids: set[str], counts: Counts) -> Dialogue:
    counts.read += len(turns)
    notes = counts.notes
    messages = []
    said: set[str] = set()
    asked: list[Triple] = []
    for number, turn in enumerate(turns):
        named, given = _named(turn, notes), triples(turn.triple or [], notes)
        message = Message(role="assistant" if number % 2 else "user", content=turn.raw_sentence)
        if message.role == "user":
            asked = given
        else:
            facts = distinct([_as_in_kb(*triple) for triple in asked], notes)
            answers = {value for _, _, value in asked}
            entities = [id for id in named if id not in said and id not in answers]
            message.facts, message.entities = facts or None, entities or None
            notes["replies with facts"] += bool(facts)
            notes["replies with entities"] += bool(entities)
            notes.update("facts outside the KB" for fact in facts if fact not in known)
            notes.update("entities outside the KB" for id in entities if id not in ids)
            notes.update("triples on a reply dropped, as by the authors" for _ in given)
            asked = []
        said.update(named)
        messages.append(message)
    notes.update("triples with no reply dropped" for _ in asked)
    return Dialogue(messages=messages)


def _as_in_kb(subject: str, relation: str, value: str) -> Triple:
    if relation == "act_movie":  # from an actor to a film, which the KB holds the other way round
        return value, "actor", subject
    return subject, FIELDS.get(relation, relation.removesuffix("_is")), value


def _named(turn: NkdTurn, notes: Counter[str]) -> list[str]:
    mentions = [*(turn.movie or []), *(turn.celebrity or [])]
    ids = [text_of(mention[1]) if len(mention) > 1 else "" for mention in mentions]
    notes.update("mentions with no id dropped" for id in ids if not id)
    return list(dict.fromkeys(filter(None, ids)))


KNOWN_SET = KnownSet(
    read,
    (KB, DATA),
    kind="nkd",
    page="https://github.com/liushuman/neural-knowledge-diffusion",
    published={WHOLE_SET: PUBLISHED},
)
