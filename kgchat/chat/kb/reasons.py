"""Why a diffused entity is close, and the recommendation that follows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgchat.chat.kb import phrasing
from kgchat.chat.kb.plan import Plan
from kgchat.knowledge import words as wording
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
    fact: int | None = None  # the entity's own, where it is one


def reasons(scene: Scene, known: KnownEntities, node: int) -> list[Reason]:
    """Values that the user named, then what it shares with the entities of the conversation."""
    kb, graph, neighbours = scene.kb, scene.kb.graph, scene.kb.neighbours
    words = phrasing.WORDS[kb.language]
    seeds = [f.node for f in sorted(seeds_of(scene), key=lambda f: f.own)[:SEEDS_EXPLAINED]]
    own = graph.facts_of(node).tolist()
    fact_with = {int(graph.objects[fact]): fact for fact in reversed(own)}
    named = [focus.node for focus in scene.focus if focus.node not in scene.disliked]
    shared = [value for seed in seeds for value in neighbours.values.shared(node, seed)]
    wished = [focus.node for focus in scene.focus if not focus.own and focus.node in named]
    facts = [fact_with[value] for value in (*wished, *shared, *named) if value in fact_with]
    found = [Reason(f"{kb.relation(fact).label}: {kb.value(fact)}", fact) for fact in facts]
    for seed in seeds:
        if terms := neighbours.words.shared(node, seed)[:3]:
            spelt = (_spelling(scene, node, neighbours.term_texts[term]) for term in terms)
            found.append(Reason(words.worded.format(", ".join(spelt))))
        if known.are_together(seed, node):
            found.append(Reason(words.together.format(kb.label(seed))))
        gaps = np.abs(neighbours.percentiles[seed] - neighbours.percentiles[node])
        near = [scale for scale, gap in zip(neighbours.scales, gaps, strict=True) if gap <= NEAR]
        found += (Reason(words.near.format(phrasing.label(kb, scale))) for scale in near)
    if not found and known.popularity[node]:
        found.append(Reason(words.popular))
    return list(dict.fromkeys(found))[:MAX_REASONS]


def suggestion(scene: Scene, known: KnownEntities, plan: Plan, diffusion: Diffusion) -> Plan:
    kb = scene.kb
    best = list(zip(diffusion.nodes[: 4 * SUGGESTED], diffusion.scores, strict=False))
    why = {node: reasons(scene, known, node) for node, _ in best}
    if seeds_of(scene) and not plan.conditions:
        best = [(node, score) for node, score in best if why[node]] or best[: not scene.last.linked]
    if not best:
        return replace(plan, status="unknown")
    items = tuple(Item(kb.label(node), score, node) for node, score in best[:SUGGESTED])
    first = items[0].node
    met = [fact for c in plan.conditions for fact in c.facts[kb.graph.subjects[c.facts] == first]]
    facts = dict.fromkeys([*met, *(r.fact for r in why[first] if r.fact is not None)])
    slots = {"why": _grouped(scene, list(map(int, facts))[:3])} if facts else {}
    statement = Statement("suggest", slots, items)
    return replace(plan, statements=(statement,), facts={int(fact): 0.0 for fact in met})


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
