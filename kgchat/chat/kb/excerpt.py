"""What a saved chat keeps of a KB: records and triples that read back with the same ids."""

from functools import lru_cache
from typing import Any

import numpy as np

from kgchat.chat.answer import Rows, keyed
from kgchat.chat.kb.steps import Step
from kgchat.chat.turn import Turn
from kgchat.data.dialogue import Query
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.graph import Graph
from kgchat.knowledge.parsing.acts import SMALL_TALK
from kgchat.knowledge.parsing.parse import Operator
from kgchat.models.nkd.candidates import MAX_ANCHORS, NO_NODE

WHOLE_KB = 2000  # facts. Of a larger KB, only the records near the conversation are saved
RIVALS = 10  # diffused entities, so that training has some to rank below the suggested
MAX_FACTS = 60  # of one subject, beside those that a reply uses
MATCHED = 0.5  # r^f
TRIPLES = "triples"  # the table of facts whose subject is no record


def rows_for(turn: Turn, kb: KnowledgeBase, step: Step | None) -> Rows:
    graph = kb.graph
    if len(graph) <= WHOLE_KB:
        return _whole(graph)
    facts = [fact for fact in turn.facts if not fact.computed]
    ids = {fact.subject for fact in facts} | {entity.id for entity in turn.entities}
    nodes = [node for node, id in enumerate(graph.ids) if id in ids]
    if step:
        nodes += (focus.node for focus in step.match.scene.focus[:MAX_ANCHORS])
        nodes += step.diffusion.nodes[:RIVALS]
    kept = {node: graph.facts_of(node)[:MAX_FACTS].tolist() for node in nodes}
    held = {graph.triple(fact) for own in kept.values() for fact in own}
    used = ((fact.subject, fact.relation, fact.object) for fact in facts if fact.used)
    return _rows(graph, kept) | keyed(TRIPLES, (t for t in used if t not in held))


def query_of(step: Step, message: str) -> Query | None:
    """Only where `facts` alone would teach the wrong act."""
    act, parse, graph = step.plan.act, step.match.scene.last, step.match.scene.kb.graph
    if act in SMALL_TALK:
        return Query(act=act)
    if act not in ("find", "count", "recommend"):
        return None
    query = Query(act=act)
    for group in (group for group in step.match.groups if group.score > MATCHED):
        part = parse.parts[group.probe - 1] if group.probe else None
        relation = graph.relations[group.relation]
        if not isinstance(part, Operator):
            id = None if group.anchor == NO_NODE else graph.ids[group.anchor]
            query.relations.append((id, relation, group.inverse))
        elif (start := message.find(parse.quote(part))) >= 0:  # a follow-up's parse is rewritten
            query.operators.append((start, start + part.end - part.start, relation))
    return query


@lru_cache(maxsize=1)
def _whole(graph: Graph) -> Rows:
    nodes = np.flatnonzero(np.array(graph.tables, bool) | (graph.out_degree > 0)).tolist()
    return _rows(graph, {node: graph.facts_of(node).tolist() for node in nodes})


def _rows(graph: Graph, facts: dict[int, list[int]]) -> Rows:
    rows: Rows = {}
    for node, own in facts.items():
        if graph.tables[node]:
            rows |= keyed(graph.tables[node], [_record(graph, node, own)])
        else:
            rows |= keyed(TRIPLES, map(graph.triple, own))
    return rows


def _record(graph: Graph, node: int, facts: list[int]) -> dict[str, Any]:
    """Values stand in lists, which a reader never splits."""
    record: dict[str, Any] = {"name": [graph.names[node]]}
    for fact in facts:
        _, relation, value = graph.triple(fact)
        end = graph.objects[fact]
        has_id = graph.ids[end] != graph.names[end]
        linked = {"id": graph.ids[end], "name": graph.names[end]} if has_id else value
        record.setdefault(relation, []).append(linked)
    return record if graph.ids[node] == graph.names[node] else record | {"id": graph.ids[node]}
