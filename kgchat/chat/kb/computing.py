"""Answers that are computed over the graph: filters, counts and extremes."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from kgchat.chat.kb import phrasing, stating
from kgchat.chat.kb.plan import Ambiguous, Beyond, Plan
from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.kb.query import Condition, meeting, ranked
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import Mention, Operator, Part
from kgchat.models.nkd.statement import MAX_ITEMS, Item, Statement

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
    return replace(plan, facts=facts, conditions=tuple(conditions))


def stated_conditions(reading: Reading, excused: list[Mention]) -> list[Condition]:
    """The message's own conditions. `excused` are its mentions that are none."""
    kb, parse = reading.kb, reading.parse
    flags = [g for g in reading.targets if kb.relations[g.relation].sort == "yes_no"]
    # "Plant-based" is no value of the KB, but may be its "vegan" column.
    unknown = [mention for mention in parse.unknown if mention not in excused]
    if len(unknown) > len(flags) or parse.loose_comparison or (parse.loose_negation and not flags):
        raise Beyond
    wanted = not parse.loose_negation and not any(mention.negated for mention in unknown)
    parts: list[Part] = [
        part
        for part in parse.parts
        if (not part.ranks if isinstance(part, Operator) else part.nodes and part not in excused)
    ]
    referred = [group for group in reading.matched if not group.probe and group.inverse]
    refers = reading.cued(cues.PERSON) or reading.cued(cues.THING) or reading.cued(cues.THEY)
    return [
        *(reading.holding(group) for group in referred[:1] if refers),
        *reading.conditions(parts),
        *(reading.flagged(kb.relations[group.relation], wanted) for group in flags[:1]),
    ]


def rivals(reading: Reading) -> list[Mention]:
    """Records that are named to be compared, as in "which is cheaper, A or B?"."""
    records = [mention for mention in reading.parse.linked if mention.is_record]
    compared = [mention for mention in records if not reading.best_for(mention, inverse=True)]
    for mention in compared:
        if len(mention.nodes) > 1:
            raise Ambiguous(list(mention.nodes))
    return compared


def named(reading: Reading, nodes: list[int]) -> Condition:
    text = phrasing.WORDS[reading.kb.language].those
    return Condition(text, np.unique(nodes), np.zeros(0, int))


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
    facts = ranked(relation.facts[among], relation.amounts[among], sign, places)[
        :MAX_ITEMS
    ].tolist()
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
        statement = Statement("extreme", slots | {"value": kb.value(facts[0])}, tuple(items))
    else:
        noted = (
            i._replace(text=f"{i.text} ({kb.value(f)})") for i, f in zip(items, facts, strict=True)
        )
        statement = Statement("extremes", slots, tuple(noted))
    plan = Plan("answered", (statement,), dict.fromkeys(facts, score))
    if target and target is not relation:
        return plan + _values(reading, nodes[:FEW], target, score)
    return plan


def wished(reading: Reading, part: Part) -> list[Condition]:
    """A wish is looser than a filter: "something with Eastwood" takes him in any role."""
    kb, graph = reading.kb, reading.kb.graph
    if isinstance(part, Operator):
        return [] if part.ranks else [reading.compared(part)]
    if group := reading.best_for(part, inverse=True):
        facts = stating.facts_of(kb, group.anchor, group.relation, inverse=True)
    else:
        facts = np.concatenate([graph.facts_of(node, inverse=True) for node in part.nodes])
    if not len(facts):
        return []
    text = phrasing.pairing(kb, kb.relation(facts[0]), kb.value(facts[0]))
    return [Condition.shown_by(text, graph, facts)]
