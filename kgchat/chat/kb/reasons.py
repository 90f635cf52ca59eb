"""Why a diffused entity is close, and the recommendation that follows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgchat.chat.kb import phrasing
from kgchat.chat.kb.plan import Plan
from kgchat.knowledge import words as wording
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.scene import Scene
from kgchat.models.nkd.comentions import KnownEntities
from kgchat.models.nkd.neighbourhood import seeds_of
from kgchat.models.nkd.statement import Item, Statement
from kgchat.runtime.diffusion import Diffusion

SUGGESTED = 3
SEEDS_EXPLAINED = 3
MAX_REASONS = 4
NEAR = 0.1  # in percentiles


class Reason(NamedTuple):
    text: str
    origin: int | None = None  # the named node that it leads from
    fact: int | None = None  # the entity's own, where it is one


def reasons(scene: Scene, known: KnownEntities, node: int) -> list[Reason]:
    """Values that the user named, then what it shares with the entities of the conversation."""
    kb, graph, neighbours = scene.kb, scene.kb.graph, scene.kb.neighbours
    words = phrasing.WORDS[kb.language]
    seeds = [f.node for f in sorted(seeds_of(scene), key=lambda f: f.own)[:SEEDS_EXPLAINED]]
    own = graph.facts_of(node).tolist()
    fact_with = {int(graph.objects[fact]): fact for fact in reversed(own)}
    named = [focus.node for focus in scene.focus if focus.node not in scene.disliked]
    shared = [(value, seed) for seed in seeds for value in neighbours.values.shared(node, seed)]
    wished = [focus.node for focus in scene.focus if not focus.own and focus.node in named]
    found = [
        Reason(_said(kb, fact_with[value]), origin, fact_with[value])
        for value, origin in (*((v, v) for v in wished), *shared, *((v, v) for v in named))
        if value in fact_with
    ]
    for seed in seeds:
        if terms := neighbours.words.shared(node, seed)[:3]:
            spelt = (_spelling(scene, node, neighbours.term_texts[term]) for term in terms)
            found.append(Reason(words.worded.format(", ".join(spelt)), seed))
        if known.are_together(seed, node):
            found.append(Reason(words.together.format(kb.label(seed)), seed))
        gaps = np.abs(neighbours.percentiles[seed] - neighbours.percentiles[node])
        near = [scale for scale, gap in zip(neighbours.scales, gaps, strict=True) if gap <= NEAR]
        found += (Reason(words.near.format(phrasing.label(kb, scale)), seed) for scale in near)
    if not found and known.popularity[node]:
        found.append(Reason(words.popular))
    first_of: dict[str, Reason] = {}
    for reason in found:
        first_of.setdefault(reason.text, reason)
    return list(first_of.values())[:MAX_REASONS]


def paths(scene: Scene, known: KnownEntities, node: int) -> list[list[str]]:
    """Ways from a named entity to this one: its name, each link, and this one's name."""
    kb, graph = scene.kb, scene.kb.graph

    def links(origin: int, end: int) -> list[int]:
        facts = graph.facts_of(origin)
        return facts[graph.objects[facts] == end].tolist()

    found = [
        [kb.label(seed.node), kb.relation(fact).label]
        for seed in seeds_of(scene)
        for fact in links(seed.node, node)
    ]
    for text, origin, fact in reasons(scene, known, node):
        if origin is None:
            found.append([text])
        elif fact is None:
            found.append([kb.label(origin), text])
        elif origin == graph.objects[fact]:
            found.append([kb.label(origin), kb.relation(fact).label])
        else:  # a shared value, which the two may hold under different relations
            theirs = [_said(kb, link) for link in links(origin, int(graph.objects[fact]))]
            found.append([kb.label(origin), *theirs[: text not in theirs], text])
    return [[*path, kb.label(node)] for path in found]


def suggestion(scene: Scene, known: KnownEntities, plan: Plan, diffusion: Diffusion) -> Plan:
    best = list(zip(diffusion.nodes[: 4 * SUGGESTED], diffusion.scores, strict=False))
    if seeds_of(scene) and not plan.conditions:
        explained = [(node, score) for node, score in best if reasons(scene, known, node)]
        best = explained or best[: not scene.last.linked]
    if not best:
        return replace(plan, status="unknown")
    return suggesting(scene, known, plan, best[:SUGGESTED])


def suggesting(
    scene: Scene, known: KnownEntities, plan: Plan, scored: Sequence[tuple[int, float]]
) -> Plan:
    """The plan that suggests these nodes, with the reasons for the first."""
    kb = scene.kb
    items = tuple(Item(kb.label(node), score, node) for node, score in scored)
    first = items[0].node
    met = [fact for c in plan.conditions for fact in c.facts[kb.graph.subjects[c.facts] == first]]
    why = (reason.fact for reason in reasons(scene, known, first) if reason.fact is not None)
    facts = dict.fromkeys([*met, *why])
    slots = {"why": _grouped(scene, list(map(int, facts))[:3])} if facts else {}
    statement = Statement("suggest", slots, items)
    return replace(plan, statements=(statement,), facts={int(fact): 0.0 for fact in met})


def _said(kb: KnowledgeBase, fact: int) -> str:
    return f"{kb.relation(fact).label}: {kb.value(fact)}"


def _grouped(scene: Scene, facts: Sequence[int]) -> str:
    kb = scene.kb
    values: dict[int, list[str]] = {}
    for fact in facts:
        values.setdefault(kb.relation(fact).number, []).append(kb.value(fact))
    comma = "、" if kb.language == "zh" else ", "
    pairs = (phrasing.pairing(kb, kb.relations[r], comma.join(v)) for r, v in values.items())
    return phrasing.WORDS[kb.language].joint.join(pairs)


def _spelling(scene: Scene, node: int, term: str) -> str:
    """A stem as the record's own text spells it."""
    graph = scene.kb.graph
    texts = [graph.names[other] for other in (node, *graph.ends(graph.facts_of(node)))]
    return next(
        (word for text in texts for word in wording.words(text) if wording.stem(word) == term), term
    )
