"""Rewriting a follow-up as the whole question that it stands for.

"Who directed Dune?", then "the 2021 one", becomes "Who directed Dune (2021)?". The model then sees
only whole questions.
"""

import re

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.namesakes import holding
from kgchat.knowledge.parsing.parse import Mention, Operator, Parse, Part
from kgchat.knowledge.parsing.scene import Scene
from kgchat.knowledge.parsing.topics import says

_PLACES = {"first": 0, "former": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}
_PLACES |= {"第一": 0, "第二": 1, "第三": 2, "第四": 3, "最后一": -1, "前者": 0, "后者": -1}
_ORDINAL = re.compile(
    r"the (first|second|third|fourth|last)(?: one\b|(?=\W*$))|the (former|latter)"
    r"|(第[一二三四]|最后一)[个部款本位](?![\u4e00-\u9fff]*的[电影是])|([前后]者)",
    re.IGNORECASE,
)
_BY_AGE = re.compile(
    r"the (?:(?P<old>original|old(?:er)?|earlier)|new(?:er)?|later|latest|remake|(?:more )?recent)"
    r"(?: one\b| version|(?=\W*$))|(?P<older>[老旧原])版|新版",
    re.IGNORECASE,
)
_THE_OTHER = re.compile(r"the other(?: one\b| version|(?=\W*$))|另一[个部款本位]", re.IGNORECASE)
_THE_SAME = re.compile(r"(?:the|that) same (\w+)|同一?[个位](\w\w)", re.IGNORECASE)
_ONE_BEFORE = re.compile(r"the (?:one (?:\w+ ){1,2}(?:the )?)?\Z", re.IGNORECASE)
_ONE_AFTER = re.compile(
    r"(?:['’]s)? (?:one|version)\b|年?(?:的?那一?[个部款本位版]|版)", re.IGNORECASE
)


def with_references_named(scene: Scene, parse: Parse) -> str:
    """The text with "the second one", "the remake" or "the 2021 one" replaced by a name."""
    kb, text, listed = scene.kb, parse.text, scene.listed()
    recent = next((f.mention for f in scene.focus if kb.is_record(f.node)), Mention(0, 0, ()))
    twins = [twin for node in recent.nodes for twin in kb.names.namesakes(node)]
    twins = list(dict.fromkeys(twins)) if len(set(twins)) > 1 else []

    def naming(node: int, start: int, end: int) -> str:
        return text[:start] + kb.label(node) + text[end:]

    if len(listed) > 1 and (match := _ORDINAL.search(text)):
        place = _PLACES[next(filter(None, match.groups())).lower()]
        if place < len(listed):
            return naming(listed[place], *match.span())
    dated = [node for node in twins if not np.isnan(kb.years[node])]
    if len(dated) > 1 and (match := _BY_AGE.search(text)):
        pick = min if match["old"] or match["older"] else max
        return naming(pick(dated, key=kb.years.__getitem__), *match.span())
    if len(twins) == 2 and len(recent.nodes) == 1 and (match := _THE_OTHER.search(text)):
        return naming(twins[twins[0] in recent.nodes], *match.span())
    if match := _THE_SAME.search(text):
        facts = kb.graph.facts_of(recent.nodes[0]).tolist() if len(recent.nodes) == 1 else []
        noun = (match[1] or match[2]).lower()[:5]
        shared = [fact for fact in facts if kb.relation(fact).label[:5] in noun + " "]
        if shared and not any(mention.is_record for mention in parse.linked):
            return naming(int(kb.graph.objects[shared[0]]), *match.span())
    for value in parse.linked:
        before = _ONE_BEFORE.search(text, 0, value.start)
        after = _ONE_AFTER.match(text, value.end)
        alone = bool(twins) and len(parse.parts) == 1 and _has_only_parts(parse)
        if not value.is_record and (after or alone or (before and "one" in before[0])):
            meant = holding(kb, twins, value.nodes) or holding(kb, listed, value.nodes)
            if len(meant) == 1:
                start = before.start() if before else value.start
                return naming(meant[0], start, after.end() if after else value.end)
    return text


def with_person_named(scene: Scene, parse: Parse) -> str:
    """The text with "he" or "her" replaced by the last value that looks like someone's name.

    In "what else did he direct?", the last that is a director.
    """
    kb, pronoun = scene.kb, cues.PERSON.search(parse.text)
    roles = [r.number for r in kb.relations if r.is_role and says(parse, r.label)]

    def lacks_the_role(node: int) -> bool:
        return set(roles).isdisjoint(kb.graph.predicates[kb.graph.facts_of(node, inverse=True)])

    nodes = [focus.node for focus in scene.focus if not kb.is_record(focus.node)]
    values = (
        kb.graph.names[node] for node in (sorted(nodes, key=lacks_the_role) if roles else nodes)
    )
    name = next(filter(cues.PERSONAL_NAME.fullmatch, values), None)
    if not pronoun or not name:
        return parse.text
    before, after = parse.text[: pronoun.start()], parse.text[pronoun.end() :]
    owns = pronoun[0].lower() in ("his", "her") and re.match(r" (?!do|in|are|have)\w", after)
    return before + name + "'s" * bool(owns) + after


def is_elliptical(parse: Parse) -> bool:
    """Whether it is only names and comparisons, as in "and Alien?" or "what about under 300?"."""
    cued = cues.ELLIPSIS.search(parse.rest)
    return bool(parse.parts) and _has_only_parts(parse) and bool(cued or len(parse.parts) == 1)


def completed(kb: KnowledgeBase, parse: Parse, earlier: Parse, adding: bool) -> str | None:
    """The earlier question, with each part of this one in place of its like.

    With `adding`, a part that has no like is one more condition. None if the two do not fit.
    """
    edits: dict[tuple[int, int], str] = {}
    added = []
    for part in parse.parts:
        quote = _with_preposition(parse, part)
        like = next((old for old in earlier.parts[::-1] if _alike(kb, part, old)), None)
        span = (like.start, like.end) if like else None
        if isinstance(part, Mention) and (part.is_record or not part.nodes or not earlier.parts):
            pronoun = cues.PERSON.search(earlier.text) or cues.THING.search(earlier.text)
            span = span or (pronoun.span() if pronoun else None)
        if span and span not in edits:
            edits[span] = parse.quote(part)
        elif adding or (not earlier.parts and cues.ELLIPSIS.search(parse.text)):
            added.append(quote)
        else:
            return None
    text = earlier.text
    for (start, end), quote in sorted(edits.items(), reverse=True):
        possessive = "'s" if text[start:end].lower() in ("its", "his") else ""
        text = text[:start] + quote + possessive + text[end:]
    asked = text.rstrip("?？.。! ")
    return " ".join([asked, *added]) + text[len(asked) :]


def _with_preposition(parse: Parse, part: Part) -> str:
    before = re.search(r"\b(?:in|from|with|by|for) \Z", parse.text[: part.start])
    return (before[0] if before else "") + parse.quote(part)


def _alike(kb: KnowledgeBase, part: Part, other: Part) -> bool:
    if isinstance(part, Operator) and isinstance(other, Operator):
        return part.ranks == other.ranks
    if isinstance(part, Operator) or isinstance(other, Operator):
        mention, operator = (part, other) if isinstance(part, Mention) else (other, part)
        assert isinstance(mention, Mention) and isinstance(operator, Operator)
        return not operator.ranks and any(
            kb.relations[r].ordered for r, back in _roles(kb, mention) if back
        )
    return not part.nodes or not other.nodes or bool(_roles(kb, part) & _roles(kb, other))


def _roles(kb: KnowledgeBase, mention: Mention) -> set[tuple[int, bool]]:
    return {
        (relation, inverse)
        for node in mention.nodes
        for inverse in (False, True)
        for relation in kb.graph.predicates[kb.graph.facts_of(node, inverse)[:200]].tolist()
    }


def _has_only_parts(parse: Parse) -> bool:
    rest = cues.FILLER.sub(" ", cues.ELLIPSIS.sub(" ", parse.rest))
    return not re.search(r"\w", rest)
