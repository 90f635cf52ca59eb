"""From a dialogue's labels to targets. Where they leave a choice open, any option is right."""

import re

import numpy as np

from kgchat.data.dialogue import Dialogue, Message, Query
from kgchat.knowledge.kb.names import Candidate
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.acts import ACTS
from kgchat.knowledge.parsing.linking import KIND, NAME, OTHER, REFUSED, TAGS, Spelt
from kgchat.knowledge.parsing.parse import Operator
from kgchat.knowledge.parsing.scene import Scene
from kgchat.models.nkd.candidates import NO_NODE, Row

_TAGS = {"name": [NAME], "refused": [REFUSED], "kind": [KIND], "unsure": list(TAGS)}
_NOT_A_NAME, _A_NAME = [OTHER, KIND], [NAME, REFUSED]
_ANSWERED_WITH_FACTS = ("lookup", "verify", "describe", "comment")
_YEAR_NOTE = re.compile(r" *\(\d{4}\)")


def marked_tags(spelt: Spelt, message: Message) -> np.ndarray:
    """The tags that each word may have, (words, TAGS), from the message's `names`."""
    allowed = np.zeros((len(spelt.words), len(TAGS)), dtype=bool)
    for row, word in zip(allowed, spelt.words, strict=True):
        marks = (
            tag for start, end, tag in message.names or () if start < word.end and word.start < end
        )
        row[_TAGS.get(next(marks, ""), [OTHER])] = True
    return allowed


def implied_tags(spelt: Spelt, dialogue: Dialogue, position: int) -> np.ndarray:
    """The same, where only `facts` and `entities` show which spelt names were meant."""
    kb, graph = spelt.kb, spelt.kb.graph
    near = _labelled_ids(dialogue.messages[position : position + 2])
    anywhere = _labelled_ids(dialogue.messages)
    columns = {relation.label for relation in kb.relations}
    allowed = np.zeros((len(spelt.words), len(TAGS)), dtype=bool)
    allowed[:, _NOT_A_NAME] = True
    # Capitals and numbers may be names that the KB lacks.
    allowed[
        [
            n
            for n, word in enumerate(spelt.words)
            if n and not spelt.text[word.start].islower() and word.key.isascii()
        ]
    ] = True

    def is_meant(found: Candidate) -> bool:
        ids = {graph.ids[node].casefold() for node in found.nodes}
        if spelt.quote(found.first, found.last) in columns and len(dialogue.messages) > 2:
            return False
        if not kb.is_record(found.nodes[0]):
            return bool(ids & near)
        dated = _YEAR_NOTE.match(spelt.text, spelt.words[found.last - 1].end)
        return bool(
            dated or (ids & anywhere and spelt.as_written(found)) or (ids & near and found.exact)
        )

    for found in spelt.candidates:
        is_column = spelt.quote(found.first, found.last) in columns
        chat_about_value = len(dialogue.messages) > 2 and not kb.is_record(found.nodes[0])
        if not is_column and (chat_about_value or (found.last - found.first > 1 and found.exact)):
            allowed[found.first : found.last] = True
    for found in filter(is_meant, spelt.candidates):
        allowed[found.first : found.last] = np.isin(TAGS, _A_NAME)
    # With no message marked as refusing, every name could be learned as refused.
    allowed[:, REFUSED] &= any(cue.search(spelt.text) for cue in (cues.NEGATION, cues.DISLIKING))
    return allowed


def _labelled_ids(messages: list[Message]) -> set[str]:
    ids = [id for m in messages for subject, _, value in m.facts or () for id in (subject, value)]
    return {id.casefold() for id in (*ids, *(id for m in messages for id in m.entities or ()))}


def gold_acts(gold: Message, dialogue: Dialogue) -> np.ndarray:
    if gold.query:
        return np.isin(ACTS, [gold.query.act])
    if gold.facts and len(dialogue.messages) == 2:  # a question and its answer, with no chat
        return np.isin(ACTS, ["lookup"])
    return np.isin(ACTS, _ANSWERED_WITH_FACTS if gold.facts else ACTS)


def gold_rows(scene: Scene, rows: list[Row], gold: Message) -> np.ndarray | None:
    """Which rows are right. None if the labels do not say, or what they say is no candidate."""
    if gold.query:
        open_ended = gold.query.act in ("describe", "comment")
        return None if open_ended else _queried_rows(scene, rows, gold.query)
    graph, wanted = scene.kb.graph, set(gold.facts or ())
    chosen: dict[int, Row] = {}
    # A fact between two entities in view is the fact of the one just named, else of its subject.
    for row in sorted(rows, key=lambda row: (not row.probe, row.inverse)):
        if row.anchor != NO_NODE and graph.triple(row.fact) in wanted:
            chosen.setdefault(row.fact, row)
    right = np.array([chosen.get(row.fact) == row for row in rows])
    return right if chosen or gold.unanswerable else None


def _queried_rows(scene: Scene, rows: list[Row], query: Query) -> np.ndarray | None:
    graph, parts = scene.kb.graph, scene.last.parts
    wanted = {(id and id.casefold(), name, inverse) for id, name, inverse in query.relations}
    right, found = [], set()
    for row in rows:
        name, part = graph.relations[row.relation], parts[row.probe - 1] if row.probe else None
        if isinstance(part, Operator):
            spans = [(start, end) for start, end, relation in query.operators if relation == name]
            right.append(any(start < part.end and part.start < end for start, end in spans))
        else:
            key = (
                None if row.anchor == NO_NODE else graph.ids[row.anchor].casefold(),
                name,
                row.inverse,
            )
            right.append(key in wanted)
            found |= {key} & wanted
    # Had its entity been linked, some other row would have been right.
    return np.array(right) if found or not wanted else None
