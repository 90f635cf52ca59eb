"""Answers that are computed over the graph: filters, counts and extremes."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from kgchat.chat.kb import phrasing, stating
from kgchat.chat.kb.conditions import named
from kgchat.chat.kb.plan import Beyond, Plan
from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.kb.query import Condition, meeting, ranked
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.parsing.parse import Operator
from kgchat.models.nkd.statement import MAX_ITEMS, Item

FEW = 3  # records whose values each get a sentence


def compute(reading: Reading, conditions: list[Condition], counting: bool) -> Plan:
    kb = reading.kb
    members = meeting(conditions, kb.graph)
    scope = stating.scope_of(kb, conditions)
    ranking = next((operator for operator in reading.parse.operators if operator.ranks), None)
    asked = (kb.relations[group.relation] for group in reading.targets)
    target = next((relation for relation in asked if relation.sort != "yes_no"), None)
    scores = [group.score for group in reading.match.groups if group.score > reading.threshold]
    score = min(scores, default=max(reading.match.acts.values()))
    if not len(members):
        plan = stating.counted(kb, scope, 0, score)
    elif ranking:
        plan = _extreme(reading, ranking, members, scope, target)
    elif target and (counting or not conditions):
        plan = _options(reading, target, members, scope, counting, score)
    elif counting:
        plan = stating.counted(kb, scope, len(members), score)
    elif target and len(members) <= FEW:
        plan = _values(reading, members, target, score)
    else:
        plan = _matches(reading, members, scope, target, score)
    listed = [item.node for statement in plan.statements for item in statement.items]
    shown = listed or members[:MAX_ITEMS]
    proof = [f for c in conditions for f in c.facts[np.isin(kb.graph.subjects[c.facts], shown)]]
    facts = plan.facts | {int(fact): score for fact in proof if fact not in plan.facts}
    if conditions and not plan.computed:
        plan = replace(plan, computed=stating.counted(kb, scope, len(members), score).computed)
    if ranking and len(listed) > 1:  # "of those" then means the few that were listed
        conditions = [named(kb, listed)]
    return replace(plan, facts=facts, conditions=tuple(conditions))


def _matches(
    reading: Reading, members: np.ndarray, scope: str, target: Relation | None, score: float
) -> Plan:
    kb, items = reading.kb, []
    facts: stating.Scored = {}
    for node in members[:MAX_ITEMS].tolist():
        held = stating.facts_of(kb, node, target.number)[:FEW].tolist() if target else []
        note = f" ({', '.join(map(kb.value, held))})" if held else ""
        items.append(Item(kb.label(node) + note, score, node))
        facts |= dict.fromkeys(held or kb.graph.facts_of(node)[: not reading.parse.parts], score)
    form = "matches" if len(members) > 1 else "match"
    return stating.listing(kb, form, {"scope": scope}, items, facts, scope, total=len(members))


def _values(reading: Reading, nodes: np.ndarray, target: Relation, score: float) -> Plan:
    groups = [stating.facts_of(reading.kb, node, target.number).tolist() for node in nodes]
    if not any(groups):
        raise Beyond
    return reduce(add, (stating.values(reading.kb, dict.fromkeys(g, score)) for g in groups if g))


def _options(
    reading: Reading,
    target: Relation,
    members: np.ndarray,
    scope: str,
    counting: bool,
    score: float,
) -> Plan:
    """The different values of a relation, the commonest first."""
    kb = reading.kb
    facts = target.facts[np.isin(kb.graph.subjects[target.facts], members)]
    if target.sort != "name" and (counting or target.sort == "text" or not len(facts)):
        raise Beyond  # "how many pages do they have?" asks for a sum
    values, first, counts = np.unique(
        kb.graph.objects[facts], return_index=True, return_counts=True
    )
    examples = facts[first[np.argsort(-counts, kind="stable")][:MAX_ITEMS]].tolist()
    noun = phrasing.label(kb, target)
    scope = noun + phrasing.WORDS[kb.language].joint + scope
    if counting or not examples:
        return stating.counted(kb, scope, len(values), score)
    items = [Item(kb.value(fact), score, int(kb.graph.objects[fact])) for fact in examples]
    used = dict.fromkeys(examples, score)
    return stating.listing(kb, "options", {"relation": noun}, items, used, scope, total=len(values))


def _extreme(
    reading: Reading, ranking: Operator, members: np.ndarray, scope: str, target: Relation | None
) -> Plan:
    kb, words = reading.kb, phrasing.WORDS[reading.kb.language]
    relation, sign, score = reading.relation_for(ranking)
    among = np.isin(kb.graph.subjects[relation.facts], members)
    places = slice(*ranking.places)
    best = ranked(relation.facts[among], relation.amounts[among], sign, places)
    facts, scope = best[:MAX_ITEMS].tolist(), scope + phrasing.unread(kb, relation.amounts[among])
    if not facts or ranking.negated:
        raise Beyond
    extreme = (words.dated_extremes if relation.sort == "date" else words.extremes)[sign]
    noun = phrasing.label(kb, relation)
    slots = {
        "extreme": words.places[places.start].format(extreme),
        "relation": noun if phrasing.is_noun(kb, relation) else f"“{noun}”",
        "scope": scope,
    }
    nodes = kb.graph.subjects[facts]
    items = [Item(kb.label(node), score, node) for node in nodes.tolist()]
    if len(facts) == 1:
        form, slots = "extreme", slots | {"value": kb.value(facts[0])}
    else:
        pairs = zip(items, map(kb.value, facts), strict=True)
        form, items = "extremes", [i._replace(text=f"{i.text} ({value})") for i, value in pairs]
    tied = kb.fact_text(facts[-1]).partition(": ")[2]
    plan = stating.listing(kb, form, slots, items, dict.fromkeys(facts, score), tied, len(best))
    if target and target is not relation:
        return plan + _values(reading, nodes[:FEW], target, score)
    return plan
