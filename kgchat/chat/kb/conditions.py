"""The parts of a message as conditions on records."""

from collections.abc import Sequence

import numpy as np

from kgchat.chat.kb import phrasing
from kgchat.chat.kb.plan import Ambiguous, Beyond
from kgchat.chat.kb.reading import Reading
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.quantities import Quantity
from kgchat.knowledge.kb.query import Condition, negation
from kgchat.knowledge.kb.schema import YES, Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import Mention, Operator, Part
from kgchat.runtime.matching import Group

NO_FACTS = np.zeros(0, int)
FAR_OUT = 20  # times the column's range: a number that far out is in another unit


def stated(reading: Reading, excused: Sequence[Mention], wishing: bool = False) -> list[Condition]:
    """The message's own conditions. `excused` are its mentions that are none.

    A wish is looser than a filter: "something with Eastwood" takes him in any role.
    """
    parse, flags = reading.parse, reading.flags
    # "Plant-based" is no value of the KB, but may be its "vegan" column.
    unknown = [mention for mention in parse.unknown if mention not in excused]
    denied = parse.loose_negation or any(mention.negated for mention in unknown)
    if (
        len(unknown) > len(flags)
        or parse.loose_comparison
        or (denied and not flags and not wishing)
    ):
        raise Beyond
    parts: list[Part] = [
        part
        for part in parse.parts
        if (not part.ranks if isinstance(part, Operator) else part.nodes and part not in excused)
    ]
    if flags and ((denied and len(flags) > 1) or any(part.negated for part in parts)):
        raise Beyond  # a "not" beside a yes-or-no column might belong to it
    referred = [group for group in reading.matched if not group.probe and group.inverse]
    refers = any(map(reading.cued, (cues.PERSON, cues.THING, cues.THEY)))
    if reading.cued(cues.PERSON) and not referred and not wishing:
        raise Beyond
    each = [_condition(reading, part, wishing) for part in parts]
    return [
        *(holding(reading, group) for group in referred[:1] if refers),
        *_with_alternatives_joined(reading, parts, each),
        *(_flagged(reading.kb, flag, not denied) for flag in flags),
    ]


def named(kb: KnowledgeBase, nodes: Sequence[int]) -> Condition:
    return Condition(phrasing.WORDS[kb.language].those, np.unique(nodes), NO_FACTS)


def all_but(kb: KnowledgeBase, mention: Mention) -> Condition:
    text = phrasing.WORDS[kb.language].negated.format(kb.graph.names[mention.nodes[0]])
    return Condition(text, np.setdiff1d(kb.neighbours.records, mention.nodes), NO_FACTS)


def holding(reading: Reading, group: Group, negated: bool = False) -> Condition:
    kb, relation = reading.kb, reading.kb.relations[group.relation]
    facts = np.array(list(reading.facts(group)))
    text = phrasing.pairing(kb, relation, kb.value(facts[0]))
    if not negated:
        return Condition.shown_by(text, kb.graph, facts)
    text = phrasing.WORDS[kb.language].negated.format(text)
    return negation(text, kb.graph, facts, relation.facts)


def compared(reading: Reading, operator: Operator) -> Condition:
    kb, (relation, sign, _) = reading.kb, reading.relation_for(operator)
    words, dated = phrasing.WORDS[kb.language], relation.sort == "date"
    amounts = np.floor(relation.amounts) if dated and operator.bounds else relation.amounts
    if operator.rival:
        bounds = [_amount_of(reading, operator.rival, relation)]
    else:
        bounds = [_in_units_of(relation, bound) for bound in operator.bounds]
    unit = f" {relation.unit}" if relation.unit else ""
    shown = [phrasing.number_text(int(bound) if dated else bound) + unit for bound in bounds]
    name = phrasing.label(kb, relation)
    if sign:
        margin = sign * (amounts - bounds[0])
        met = margin >= 0 if operator.inclusive else margin > 0
        patterns = words.dated_comparisons if dated else words.comparisons
        text = patterns[sign, operator.inclusive].format(name, shown[0])
    else:
        met = (min(bounds) <= amounts) & (amounts <= max(bounds))
        text = words.between.format(name, *shown)
        text = text if bounds[0] != bounds[1] else phrasing.pairing(kb, relation, shown[0])
    if operator.negated:
        met, text = ~met & ~np.isnan(amounts), words.negated.format(text)
    return Condition.shown_by(text + phrasing.unread(kb, amounts), kb.graph, relation.facts[met])


def _condition(reading: Reading, part: Part, wishing: bool) -> Condition:
    if isinstance(part, Operator):
        return compared(reading, part)
    if group := reading.best_for(part, inverse=True):
        return holding(reading, group, part.negated)
    kb = reading.kb
    facts = np.concatenate([kb.graph.facts_of(node, inverse=True) for node in part.nodes])
    if not wishing or not len(facts):
        raise Beyond
    return Condition.shown_by(kb.label(part.nodes[0]), kb.graph, facts)


def _flagged(kb: KnowledgeBase, relation: Relation, wanted: bool) -> Condition:
    graph = kb.graph
    values = np.unique(graph.objects[relation.facts])
    meant = [node for node in values if (graph.names[node].lower() in YES) == wanted]
    facts = relation.facts[np.isin(graph.objects[relation.facts], meant)]
    value = graph.names[meant[0]] if meant else "yes" if wanted else "no"
    return Condition.shown_by(phrasing.pairing(kb, relation, value), graph, facts)


def _in_units_of(relation: Relation, bound: Quantity) -> float:
    value, (low, high) = bound.to(relation.unit), relation.span
    # "Older than 30" cannot be read off a year of birth.
    not_a_year = relation.sort == "date" and (bound.unit or bound.value < 200)
    if value is None or np.isnan(value) or not_a_year:
        raise Beyond
    if bound.unit == "m" and not relation.unit and high > 1000 * value:
        return value * 1e6
    # The column does not say its unit, and the question's need not be the same.
    if bound.unit and not relation.unit and not low / FAR_OUT <= value <= high * FAR_OUT:
        raise Beyond
    return value


def _amount_of(reading: Reading, rival: Mention, relation: Relation) -> float:
    earlier = [focus.node for focus in reading.match.scene.focus if focus.age]
    subjects = reading.kb.graph.subjects[relation.facts]
    nodes = [node for node in rival.nodes or earlier if node in subjects]
    if len(nodes) > 1 and rival.nodes:
        raise Ambiguous(nodes)
    if not nodes or np.isnan(amount := relation.amounts[subjects == nodes[0]][0]):
        raise Beyond
    return float(amount)


def _with_alternatives_joined(
    reading: Reading, parts: list[Part], conditions: list[Condition]
) -> list[Condition]:
    """ "Red, green or blue"; also "red and blue cars", where a car has one colour."""
    kb, joined, in_choice = reading.kb, conditions[-1:], False
    for index in reversed(range(len(parts) - 1)):
        joint = reading.parse.text[parts[index].end : parts[index + 1].start]
        pair = conditions[index : index + 2]
        first, second = (kb.relation(c.facts[0]) if len(c.facts) else None for c in pair)
        listed = (
            first and first is second and first.sort == "name" and cues.LIST_JOINT.fullmatch(joint)
        )
        in_choice = bool(
            cues.OR.search(joint) or (first and listed and (in_choice or not first.many))
        )
        if in_choice and not parts[index].negated:
            joined[0] = pair[0].either(joined[0], phrasing.WORDS[kb.language].either)
        else:
            joined.insert(0, pair[0])
    return joined
