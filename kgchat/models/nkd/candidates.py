"""The rows that fact matching scores, each with the plain signals that text vectors cannot give.

Most rows are facts of the entities named in this or an earlier turn. The others ask which relation
is meant where no entity is: by a comparison or superlative, or by the message as a whole.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import log1p
from typing import NamedTuple

import numpy as np

from kgchat.knowledge.kb.names import word_keys
from kgchat.knowledge.kb.quantities import UNITS
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import Operator, Parse
from kgchat.knowledge.parsing.scene import Focus, Scene
from kgchat.knowledge.words import FUNCTION_WORDS, terms

MAX_ANCHORS = 12
MAX_GROUP_ROWS = 5  # a genre has thousands of films; the answer lists them, the model need not
MAX_GROUP_SCANNED = 40
MAX_FACT_ROWS = 120
MAX_RELATION_ROWS = 30
MAX_WORDS = 24
NO_NODE = -1
SORTS = ("name", "number", "date", "yes_no", "text")
MESSAGE_SIGNALS, RELATION_SIGNALS, OPERATOR_SIGNALS = 14, 9, 12
ANCHOR_SIGNALS, FACT_SIGNALS = 20, 16
SIGNAL_COUNT = MESSAGE_SIGNALS + RELATION_SIGNALS + ANCHOR_SIGNALS + FACT_SIGNALS + OPERATOR_SIGNALS


# Which way a link between two records is asked: "the manager of X", "whose manager is X".
_SYNTAX = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:of|for) (?:the )?$",
        r"\b(?:does|did|is|was|has) (?:the )?$|[是有]$",
        "^(?:['’]s|的)",
        r"^\W*$",
    )
]


class Row(NamedTuple):
    probe: int  # 0 for the whole message, else 1 + the index of one of its parts
    anchor: int  # the node whose fact it is; NO_NODE where the row is a relation alone
    relation: int
    inverse: bool  # the anchor is the fact's object
    fact: int  # without an anchor, an example

    @property
    def group(self) -> tuple[int, int, int, bool]:
        return self[:4]


@dataclass(frozen=True)
class Candidates:
    rows: list[Row]
    signals: np.ndarray  # (rows, SIGNAL_COUNT)
    relations: list[str]  # the texts to embed, by row
    objects: list[str]
    words: list[str]  # of the message

    @property
    def texts(self) -> list[str]:
        return [*self.relations, *self.objects, *self.words]


def candidates_of(scene: Scene) -> Candidates:
    kb, said = scene.kb, _Said(scene)
    rows, signals = [], []
    blank = (0.0,) * (ANCHOR_SIGNALS + FACT_SIGNALS)
    for row, about_fact in _fact_rows(scene, said):
        rows.append(row)
        relation = said.relation_signals(kb.relations[row.relation])
        signals.append(relation + about_fact + (0.0,) * OPERATOR_SIGNALS)
    for row, about_operator in _relation_rows(scene, said):
        rows.append(row)
        signals.append(said.relation_signals(kb.relations[row.relation]) + blank + about_operator)
    shared = np.tile(_message_signals(scene), (len(rows), 1))
    return Candidates(
        rows,
        np.hstack([shared, signals]).astype(np.float16),
        [kb.relations[row.relation].label for row in rows],
        [kb.relation(r.fact).shown(kb.graph.names[kb.graph.objects[r.fact]]) for r in rows],
        _content_words(scene.last.masked[0]),
    )


def _content_words(masked: str) -> list[str]:
    """Chinese has no word breaks, so every pair of characters stands for a word."""
    found = (gram for gram in sorted(_grams(masked)) if len(gram) > 1 or not gram.isascii())
    kept = [word for word in found if word not in FUNCTION_WORDS and not re.search(r"\d", word)]
    return [word for word in kept if word.isascii() or not re.search("[xy]", word)][:MAX_WORDS] or [
        ""
    ]


@lru_cache(maxsize=1 << 16)
def _grams(text: str) -> frozenset[str]:
    """Words, but pairs of Chinese characters. Leading zeros go, as they do in a spoken date."""
    keys = [key.lstrip("0") for key in word_keys(text)]
    pairs = (a + b for a, b in pairwise(keys) if not (a.isascii() and b.isascii()))
    return frozenset([*filter(str.isascii, keys), *pairs] or keys)


@lru_cache(maxsize=1 << 14)
def _stems(text: str) -> frozenset[str]:
    """Cut short, so that "director" meets "directed"."""
    return frozenset(term[:5] for term in terms(text))


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def share_said(scene: Scene, text: str) -> float:
    """How much of a value the conversation already holds."""
    return _Said(scene).share(text)


class _Said:
    def __init__(self, scene: Scene) -> None:
        texts = ["", "", *(parse.text for parse in scene.said)]
        self.last = _grams(texts[-1])
        self.before = _grams(texts[-2])
        self.all = frozenset().union(*map(_grams, texts[-40:]))
        self.asked = _stems(scene.last.masked[0])
        self._asked_before = _stems(texts[-2])
        self._asked_ever = frozenset().union(*map(_stems, texts[-8:-1]))

    def share(self, text: str) -> float:
        return _share(_grams(text), self.all)

    def relation_signals(self, relation: Relation) -> tuple[float, ...]:
        stems = _stems(relation.label)
        return (
            *(relation.sort == sort for sort in SORTS),
            _share(stems, self.asked),
            bool(stems & self.asked),
            _share(stems, self._asked_before),
            _share(stems, self._asked_ever),
        )


def _message_signals(scene: Scene) -> tuple[float, ...]:
    last = scene.last
    text = last.masked[0]
    records = sum(mention.is_record for mention in last.linked)
    return (
        records > 0,
        records > 1,
        len(last.linked) > records,
        len(last.linked) > records + 1,
        bool(last.unknown),
        any(operator.ranks for operator in last.operators),
        any(not operator.ranks for operator in last.operators),
        any(mention.negated for mention in last.mentions),
        *(bool(cue.search(text)) for cue in (cues.PERSON, cues.THING, cues.PLURAL, cues.OTHERS)),
        any(focus.age for focus in scene.focus),
        text.rstrip()[-1:] in ("?", "？"),
    )


def _fact_rows(scene: Scene, said: _Said) -> Iterator[tuple[Row, tuple[float, ...]]]:
    kb, graph, last = scene.kb, scene.kb.graph, scene.last
    ages = {focus.node: focus.age for focus in scene.focus}
    named = [node for node, age in ages.items() if not age]
    roles = {
        (node, inverse): set(graph.predicates[graph.facts_of(node, inverse)[:200]].tolist())
        for node in named
        for inverse in (False, True)
    }
    # Records are kept in view longer than the values that replies keep adding.
    records = [focus for focus in scene.focus if kb.is_record(focus.node)]
    anchors = [f for f in scene.focus if f in records[:6] or f.age <= 2][: MAX_ANCHORS + len(named)]
    count = 0
    for rank, focus in enumerate(anchors):
        if count > MAX_FACT_ROWS and focus.age:
            return
        is_part = not focus.age and focus.mention in last.parts
        probe = 1 + last.parts.index(focus.mention) if is_part else 0
        record_rank = records.index(focus) if focus in records else None
        about_anchor = _anchor_signals(focus, rank, record_rank, last)
        before, after = last.around(probe)
        about_anchor += tuple(
            bool(cue.search(side))
            for cue, side in zip(_SYNTAX, (before, before, after, after), strict=True)
        )
        for relation, inverse, facts in _groups(scene, focus.node):
            stems = _stems(kb.relations[relation].label)
            sides = _share(stems, _stems(before)), _share(stems, _stems(after))
            is_link = kb.relations[relation].links_its_subjects
            ends = graph.ends(facts, inverse)
            kept = list(range(min(len(ends), MAX_GROUP_SCANNED)))
            if len(ends) > len(kept):
                kept += (len(kept) + np.flatnonzero(np.isin(ends[len(kept) :], named))).tolist()
            far = [(int(facts[i]), int(ends[i])) for i in kept]
            heard = {end: said.share(graph.names[end]) for _, end in far}
            group_heard = sum(heard.values()) / len(heard), max(heard.values())
            fits = any(relation in roles[node, not inverse] for node in named if node != focus.node)
            far.sort(key=lambda pair: (ages.get(pair[1]) != 0, heard[pair[1]] > 0.7))
            for place, (fact, end) in enumerate(far[:MAX_GROUP_ROWS]):
                grams = _grams(graph.names[end])
                about_fact = (
                    inverse,
                    fits,
                    *sides,
                    is_link,
                    ages.get(end) == 0,
                    end in ages,
                    heard[end],
                    _share(grams, said.last),
                    _share(grams, said.before),
                    _share(said.last, grams),
                    *group_heard,
                    1 / (1 + place),
                    min(log1p(len(facts)), 3) / 3,
                    min(log1p(graph.out_degree[end]), 3) / 3,
                )
                count += 1
                yield Row(probe, focus.node, relation, inverse, fact), about_anchor + about_fact


def _groups(scene: Scene, node: int) -> Iterator[tuple[int, bool, np.ndarray]]:
    graph = scene.kb.graph
    for inverse in (False, True):
        facts = graph.facts_of(node, inverse)
        predicates = graph.predicates[facts]
        for relation in dict.fromkeys(predicates.tolist()):
            yield relation, inverse, facts[predicates == relation]


def _anchor_signals(
    focus: Focus, rank: int, record_rank: int | None, last: Parse
) -> tuple[float, ...]:
    mention = focus.mention
    return (
        1.0,
        *(focus.age == age for age in range(3)),
        1 / (1 + focus.age),
        1 / (1 + rank),
        record_rank is not None,
        record_rank == 0,
        0 if record_rank is None else 1 / (1 + record_rank),
        1 / (1 + focus.place),
        focus.own,
        min(log1p(focus.times), 2) / 2,
        mention.exact,
        mention.confidence,
        1 / len(mention.nodes),
        0
        if focus.age
        else (mention.end - mention.start)
        / max(m.end - m.start for m in last.mentions or [mention]),
    )


def _relation_rows(scene: Scene, said: _Said) -> Iterator[tuple[Row, tuple[float, ...]]]:
    last = scene.last
    relations = sorted(scene.kb.commonest_relations, key=lambda r: not _stems(r.label) & said.asked)
    for relation in relations[:MAX_RELATION_ROWS]:
        row = Row(0, NO_NODE, relation.number, False, relation.example)
        yield row, (1.0,) + (0.0,) * (OPERATOR_SIGNALS - 1)
    ordered = [relation for relation in relations if relation.ordered][:MAX_RELATION_ROWS]
    for probe, part in enumerate(last.parts, 1):
        if isinstance(part, Operator):
            near = _stems(last.text[max(0, part.start - 16) : part.end + 14])
            for relation in ordered:
                row = Row(probe, NO_NODE, relation.number, False, relation.example)
                about = (0.0, 1.0, _share(_stems(relation.label), near), 1 / len(ordered))
                yield row, about + _operator_signals(part, relation)


def _operator_signals(operator: Operator, relation: Relation) -> tuple[float, ...]:
    within = distance = same_unit = other_unit = yearlike = 0.0
    if operator.bounds:
        bound = operator.bounds[0]
        value, (low, high) = bound.to(relation.unit), relation.span
        other_unit = value is None
        same_unit = bound.unit in UNITS and relation.unit in UNITS and value is not None
        yearlike = not bound.unit and 1000 < bound.value < 2100
        if value is not None and not np.isnan(value):
            within = low <= value <= high
            nearest = min(max(value, low), high)
            distance = min(abs(log1p(abs(value)) - log1p(abs(nearest))), 3) / 3
    senses = operator.sense in ("age", "date"), operator.sense == "merit"
    return (operator.ranks, *senses, within, distance, same_unit, other_unit, yearlike)
