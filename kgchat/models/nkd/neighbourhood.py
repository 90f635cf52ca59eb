"""The entities that diffusion scores, and how each stands to those of the conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.scene import Focus, Scene
from kgchat.models.nkd.comentions import KnownEntities

SHORTLIST = 240
MAX_SEEDS = 12
DECAY = 0.8  # for each message back
LIKENESSES = 6  # values, categories, words, numbers, years, mentioned together
SIGNAL_COUNT = 5 * LIKENESSES + 2 + 14


@dataclass(frozen=True)
class Neighbourhood:
    nodes: np.ndarray  # (E,)
    signals: np.ndarray  # (E, SIGNAL_COUNT)


def seeds_of(scene: Scene) -> list[Focus]:
    """The records that diffusion starts from, the latest first."""
    records = [focus for focus in scene.focus if scene.kb.is_record(focus.node)]
    return [focus for focus in records if focus.node not in scene.disliked][:MAX_SEEDS]


def linked_to(scene: Scene, nodes: Sequence[int]) -> np.ndarray:
    """The nodes one fact away from any of these."""
    graph = scene.kb.graph
    ends = [graph.ends(graph.facts_of(n, back), back) for n in nodes for back in (False, True)]
    return np.concatenate([np.zeros(0, int), *ends])


def neighbourhood_of(
    scene: Scene, known: KnownEntities, allowed: np.ndarray | None
) -> Neighbourhood:
    """`allowed` lists the records that meet the user's conditions, if there are any."""
    kb, neighbours = scene.kb, scene.kb.neighbours
    seeds = seeds_of(scene)
    refused = [node for node in scene.disliked if kb.is_record(node)][:MAX_SEEDS]
    starts = [focus.node for focus in seeds] + refused
    traits = (neighbours.values, neighbours.kinds, neighbours.words)
    alike = [*(held.like(starts) for held in traits), known.together(starts)]  # (seeds, nodes)
    ages = np.array([focus.age for focus in seeds], dtype=np.float32)
    own = np.array([focus.own for focus in seeds], dtype=bool)
    groups = [ages == ages.min(initial=99), ~own * DECAY**ages, own * DECAY**ages, ages >= 0]
    weights = np.zeros((5, len(starts)), np.float32)
    weights[:4, : len(seeds)], weights[4, len(seeds) :] = groups, 1
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-6)

    wishes = _wishes(scene)
    near = np.array([1.0, 0.3, 1.0, 1.5]) @ [weights[[0, 3]].mean(0) @ rows for rows in alike]
    rough = near + 0.3 * wishes[:3].sum(0) + 0.2 * wishes[3] + 0.6 * known.popularity
    eligible = np.zeros(len(rough), dtype=bool)
    eligible[neighbours.records if allowed is None else allowed] = True
    eligible[[focus.node for focus in scene.focus]] = False
    eligible[linked_to(scene, [node for node in scene.disliked if not kb.is_record(node)])] = False
    nodes = np.flatnonzero(eligible & (kb.graph.out_degree > 0))
    if len(nodes) > SHORTLIST:  # sorting a large KB's records would take a third of the turn
        nodes = nodes[rough[nodes] >= np.partition(rough[nodes], -SHORTLIST)[-SHORTLIST]]
    nodes = nodes[np.argsort(-rough[nodes], kind="stable")[:SHORTLIST]]

    gaps = np.abs(neighbours.percentiles[starts][:, None] - neighbours.percentiles[nodes])
    compared = np.maximum((~np.isnan(gaps)).sum(-1), 1)
    numbers = np.nansum(1 - gaps, -1) / compared
    years = np.nan_to_num(np.exp(-np.abs(kb.years[starts][:, None] - kb.years[nodes]) / 10))
    likeness = np.stack(
        [*(rows[:, nodes].toarray() for rows in alike), numbers, years]
    )  # (LIKENESSES, seeds, E)
    columns = [
        *np.concatenate(weights @ likeness),
        *likeness[[0, 3], : len(seeds)].max(1, initial=0),
        *wishes[:, nodes],
        known.popularity[nodes],
        known.suggested[nodes],
        known.popularity[nodes] > 0,
        np.nan_to_num(np.exp(-np.abs(known.latest_year - kb.years[nodes]) / 5)),
        np.minimum(np.log1p(kb.graph.out_degree[nodes]), 3) / 3,
        np.isin(nodes, linked_to(scene, starts[: len(seeds)])),
    ]
    shared = [
        np.log1p(len(seeds)) / 2,
        1 / (1 + ages.min(initial=99)),
        bool(cues.SIMILAR.search(scene.last.masked[0])),
        known.popularity[starts].max(initial=0),
    ]
    signals = np.column_stack([*columns, np.tile(shared, (len(nodes), 1))])
    return Neighbourhood(nodes, signals.astype(np.float16))


def _wishes(scene: Scene) -> np.ndarray:
    """(4, nodes): holding the values just named, those that the user or the other side named
    before, and the user's words."""
    wishes = np.zeros((4, len(scene.kb.graph.ids)), np.float32)
    for focus in scene.focus[: 2 * MAX_SEEDS]:
        if not scene.kb.is_record(focus.node) and focus.node not in scene.disliked:
            row = 0 if not focus.age else 2 if focus.own else 1
            wishes[row, linked_to(scene, [focus.node])] += 0.9**focus.age
    by_user = [parse for parse, own in zip(scene.said, scene.own, strict=True) if not own]
    for age, parse in enumerate(by_user[:-4:-1]):
        wishes[3] += DECAY**age * scene.kb.neighbours.worded_like(parse.masked[0])
    return np.minimum(wishes, 2)
