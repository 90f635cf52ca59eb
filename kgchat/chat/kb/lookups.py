"""Answers about the entities at hand: their facts, a description, yes or no."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from kgchat.chat.kb import conditions, phrasing, stating
from kgchat.chat.kb.plan import Ambiguous, Beyond, Plan
from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.kb.quantities import quantity
from kgchat.knowledge.kb.query import ranked
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import Mention, Operator, Part
from kgchat.knowledge.words import terms
from kgchat.models.nkd.candidates import NO_NODE, share_said
from kgchat.models.nkd.statement import Statement
from kgchat.runtime.matching import Group

MAX_STATEMENTS = 5
ALREADY_SAID = 0.7
LIKELY_REMARK = 0.2  # r^f: many facts would suit a remark, so none scores high
_JOINED = cues.cue("and|plus|as well as", "[和与跟及、]|[，,？?].*[哪谁多什几]")


def look_up(reading: Reading) -> Plan:
    """The best group of facts, for each entity that the message names or refers to."""
    best, parse = reading.matched[0], reading.parse
    if _goes_on_from(reading, best):
        raise Beyond
    relations = [best.relation]
    if reading.cued(_JOINED):
        asked = set(terms(parse.rest))
        for group in (g for g in reading.groups if g[:2] == best[:2] and not g.inverse):
            label = terms(reading.kb.relations[group.relation].label)
            if group in reading.matched or (label and asked.issuperset(label)):
                relations.append(group.relation)
    anchors = [(best.probe, best.anchor)]
    if best.probe:
        others = (g for g in reading.match.groups if g[2:4] == best[2:4] and g.probe != best.probe)
        anchors += list(
            {g.probe: g[:2] for g in others if g.probe and g.anchor != NO_NODE}.values()
        )
    elif reading.cued(cues.PLURAL) and len(listed := reading.match.scene.listed()) > 1:
        anchors = [(0, node) for node in listed]
    groups = [
        Group(*anchor, relation, best.inverse, best.score)
        for anchor in sorted(anchors, key=lambda anchor: anchor[0])
        for relation in dict.fromkeys(relations)
        if len(stating.facts_of(reading.kb, anchor[1], relation, best.inverse))
    ] or [best]
    if reading.kb.relations[best.relation].sort == "text":
        facts = reading.facts(best)
        return Plan("answered", facts=facts, passages=tuple(facts))
    # A bare "James Cameron." is safe only where the user can see whose fact it is.
    plainly_named = (
        len(parse.parts) == 1 and best.probe and reading.mention(best).exact and parse.typed
    )
    naming: stating.Naming = "plain" if len(groups) == 1 and plainly_named else "needed"
    return reduce(add, (stated(reading, group, naming) for group in groups[: 2 * MAX_STATEMENTS]))


def _goes_on_from(reading: Reading, group: Group) -> bool:
    """Whether it asks for a second hop: a relation that the answer has, and its subject has not."""
    kb, asked = reading.kb, set(terms(reading.parse.rest))
    if group.inverse or reading.cued(_JOINED):
        return False
    ends = kb.graph.objects[stating.facts_of(kb, group.anchor, group.relation)[:1]]
    further, own = (
        {int(kb.graph.predicates[fact]) for node in nodes for fact in kb.graph.facts_of(node)}
        for nodes in (ends, [group.anchor])
    )
    asked -= set(terms(kb.relations[group.relation].label))
    return any(asked.issuperset(terms(kb.relations[r].label) or [""]) for r in further - own)


def stated(reading: Reading, group: Group, naming: stating.Naming = "needed") -> Plan:
    kb, facts = reading.kb, reading.facts(group)
    if not group.inverse:
        return stating.values(kb, facts, naming)
    if reading.cued(cues.OTHERS):
        named = {focus.node for focus in reading.match.scene.focus}
        new = {fact: r for fact, r in facts.items() if kb.graph.subjects[fact] not in named}
        facts = new or facts
    return replace(stating.holders(kb, facts), conditions=(conditions.holding(reading, group),))


def count_values(reading: Reading) -> Plan:
    """ "How many actors does it have?" A number is looked up, not counted."""
    group = reading.matched[0]
    kb, facts = reading.kb, reading.facts(group)
    relation = kb.relations[group.relation]
    if relation.sort != "name":
        return look_up(reading)
    words = phrasing.WORDS[kb.language]
    scope = kb.label(group.anchor) + words.colon + phrasing.label(kb, relation)
    return stating.counted(kb, scope, len(facts), group.score) + stating.values(kb, facts)


def describe(reading: Reading, limit: int) -> Plan:
    """Facts that the conversation does not hold yet."""
    kb, scene = reading.kb, reading.match.scene
    if reading.parse.unknown or not scene.focus:
        raise Beyond
    subject = min(scene.focus, key=lambda focus: (focus.age > 0, not kb.is_record(focus.node)))
    if len(subject.mention.nodes) > 1:
        raise Ambiguous(list(subject.mention.nodes))
    groups = [
        group
        for group in reading.match.groups
        if group.anchor == subject.node and group.inverse != kb.is_record(subject.node)
    ]

    def is_new(group: Group) -> bool:
        facts = stating.facts_of(kb, group.anchor, group.relation, group.inverse)[:3]
        ends = kb.graph.ends(facts, group.inverse)
        return any(share_said(scene, kb.graph.names[end]) < ALREADY_SAID for end in ends)

    def order(group: Group) -> tuple[float, bool, int]:
        sort = kb.relations[group.relation].sort
        dull = sort != "name" if limit == 1 else sort in ("text", "alias")
        return -group.score * (limit == 1 and group.score > LIKELY_REMARK), dull, group.relation

    new = sorted(filter(is_new, groups), key=order)[:limit]
    if not new:
        raise Beyond
    first, *rest = new
    return reduce(add, (stated(reading, g, "said") for g in rest), stated(reading, first))


def verify(reading: Reading) -> Plan:
    """Yes or no, then the facts that show it. Where a verdict could be misread, the facts alone."""
    kb, parse = reading.kb, reading.parse
    subject = _subject(reading)
    claims = [p for p in parse.parts if not (isinstance(p, Mention) and subject.anchor in p.nodes)]
    referred = [g for g in reading.matched if g.inverse and not g.probe and subject.probe]
    claims += [reading.mention(group) for group in referred[:1] if not claims]
    verdicts, groups = [], []
    for claim in claims:
        if isinstance(claim, Operator):
            relation, holds = _compare(reading, claim, subject.anchor, claims)
        else:
            relation, holds = _check(reading, claim, subject, alone=len(claims) == 1)
            if holds and len(claims) == 1 and (rivals := _other_roles(reading, subject, relation)):
                holds = None
                groups += rivals
        verdicts.append(holds)
        groups.append(Group(subject.probe, subject.anchor, relation, False, subject.score))
        if isinstance(claim, Operator) and claim.rival and len(claim.rival.nodes) == 1:
            groups.append(Group(0, claim.rival.nodes[0], relation, False, subject.score))
    if not claims:
        if not reading.matched:
            raise Beyond
        return look_up(reading)
    groups += (subject._replace(relation=flag.number) for flag in reading.flags)
    if not all(len(stating.facts_of(kb, group.anchor, group.relation)) for group in groups):
        raise Beyond
    plan = reduce(add, (stated(reading, group) for group in dict.fromkeys(groups)))
    negative = parse.loose_negation or any(part.negated for part in parse.parts)
    unchecked = parse.loose_comparison or reading.flags or reading.cued(cues.CHOICE)
    if None in verdicts or negative or unchecked:
        return plan
    partial = any(kb.relations[group.relation].many for group in groups)
    form = "yes" if all(verdicts) else "unlisted" if partial else "no"
    return Plan("answered", (Statement(form),)) + plan


def _subject(reading: Reading) -> Group:
    """The record that a yes-or-no question is about, with its likeliest relation."""
    rivals = {node for o in reading.parse.operators if o.rival for node in o.rival.nodes}
    groups = [g for g in reading.groups if g.anchor != NO_NODE and not g.inverse]
    groups = [group for group in groups if group.anchor not in rivals]
    if matched := [group for group in reading.matched if group in groups]:
        return matched[0]
    named = [group for group in groups if group.probe]
    if not named and (reading.parse.unknown or not groups):
        raise Beyond
    latest = next(
        f.node for f in reading.match.scene.focus if any(g.anchor == f.node for g in groups)
    )
    return (named or [group for group in groups if group.anchor == latest])[0]


def _other_roles(reading: Reading, subject: Group, relation: int) -> list[Group]:
    """Those that may have been meant: "Did Ann star in it?" gets no yes because she directed it."""
    roles = reading.kb.relations
    if not roles[relation].is_role or reading.words_for(relation) or reading.is_terse:
        return []
    return [
        group
        for group in reading.groups
        if group.anchor == subject.anchor and not group.inverse and group.relation != relation
        if roles[group.relation].is_role
    ][:1]


def _check(
    reading: Reading, claim: Mention, subject: Group, alone: bool
) -> tuple[int, bool | None]:
    kb = reading.kb
    role = next((g for g in reading.matched if g.inverse and g.anchor in claim.nodes), None)

    def is_value_of(relation: int) -> bool:
        return any(len(stating.facts_of(kb, node, relation, True)) for node in claim.nodes)

    asked = subject.score > reading.threshold
    if asked and (not role or (alone and is_value_of(subject.relation))):
        relation = subject.relation
    elif role:
        relation = role.relation
    else:
        raise Beyond
    # The matcher leans to the relation that would make the claim true, so the user's word decides.
    own = (g.relation for g in reading.groups if g.anchor == subject.anchor and not g.inverse)
    worded = [r for r in own if kb.relations[r].sort == "name" and reading.words_for(r)]
    if alone and worded and relation not in worded and kb.relations[relation].sort == "name":
        relation = worded[0]
    if kb.relations[relation].links_its_subjects and reading.direction(subject) is None:
        backwards = kb.graph.subjects[stating.facts_of(kb, subject.anchor, relation, inverse=True)]
        linked = [*backwards, *kb.graph.objects[stating.facts_of(kb, subject.anchor, relation)]]
        if np.isin(linked, claim.nodes).any():
            return relation, None  # the two are linked, but which way was asked is unsure
    held = kb.graph.objects[stating.facts_of(kb, subject.anchor, relation)]
    if np.isin(held, claim.nodes).any():
        return relation, True
    if kb.relations[relation].ordered:  # 10 is 10.00, and 1997 holds a day of 1997
        claimed, facts = quantity(reading.parse.quote(claim)), kb.relations[relation].facts
        amounts = kb.relations[relation].amounts[kb.graph.subjects[facts] == subject.anchor]
        amounts = np.floor(amounts) if kb.relations[relation].sort == "date" else amounts
        value = claimed.to(kb.relations[relation].unit) if claimed else None
        return relation, None if value is None or np.isnan(amounts).any() else value in amounts
    # An unknown name may be another word for the value, and another record no value at all.
    is_open = kb.relations[relation].many or kb.relations[relation].is_role
    is_value = bool(claim.nodes) and not claim.is_record and is_open
    is_value = is_value or (claim.is_record and kb.relations[relation].links_its_subjects)
    return relation, False if is_value_of(relation) or is_value else None


def _compare(
    reading: Reading, claim: Operator, node: int, claims: list[Part]
) -> tuple[int, bool | None]:
    relation, sign, _ = reading.relation_for(claim)
    if not claim.ranks:
        return relation.number, node in conditions.compared(reading, claim).holders
    best = ranked(relation.facts, relation.amounts, sign, slice(*claim.places))
    # "The cheapest guitar" need not be the cheapest of all.
    return relation.number, node in reading.kb.graph.subjects[best] if len(claims) == 1 else None
