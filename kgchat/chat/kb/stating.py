"""Facts as statements for the decoder."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from kgchat.chat.kb import phrasing
from kgchat.chat.kb.plan import Plan
from kgchat.chat.turn import Fact
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.query import Condition
from kgchat.models.nkd.statement import MAX_ITEMS, Item, Statement

# "plain": the user just named it, so the value alone will do; "said": the sentence before did.
Naming = Literal["needed", "plain", "said"]
Scored = dict[int, float]  # facts with their r^f, in the order in which to say them


def values(kb: KnowledgeBase, facts: Scored, subject_is: Naming = "needed") -> Plan:
    """One subject's values of one relation."""
    first = next(iter(facts))
    relation, subject = kb.relation(first), int(kb.graph.subjects[first])
    items = [Item(kb.value(fact), r, int(kb.graph.objects[fact])) for fact, r in facts.items()]
    noun = phrasing.label(kb, relation)
    if verb := phrasing.predicate(kb, relation):
        form, noun = "predicate", verb
    elif not phrasing.is_noun(kb, relation) or relation.sort == "text":
        form, subject_is = "labelled", "needed"
    elif len(items) > 1 or phrasing.is_plural(noun):
        form, noun = "values", noun if kb.language == "zh" else phrasing.plural(noun)
    else:
        form = "value"
    slots = {"subject": kb.label(subject), "relation": noun}
    scope = f"{slots['subject']}: {relation.label}"
    if subject_is == "said" and form != "predicate":
        del slots["subject"]
    optional = set(slots) if subject_is == "plain" else set()
    return listing(kb, form, slots, items, facts, scope, optional=optional)


def holders(kb: KnowledgeBase, facts: Scored) -> Plan:
    """The subjects that share one value of one relation."""
    first = next(iter(facts))
    relation, value = kb.relation(first), kb.value(first)
    subjects = kb.graph.subjects
    items = [
        Item(kb.label(int(subjects[f])), r, int(subjects[f]))
        for f, r in list(facts.items())[:MAX_ITEMS]
    ]
    scope = phrasing.pairing(kb, relation, value)
    if verb := phrasing.predicate(kb, relation, plural=len(items) > 1):
        form, slots = "holders", {"subject": value, "relation": verb}
    elif phrasing.is_noun(kb, relation):
        form, slots = "role", {"subject": value, "relation": phrasing.role(kb, relation)}
    else:
        form, slots = "matches" if len(items) > 1 else "match", {"scope": scope}
    return listing(kb, form, slots, items, facts, scope, len(facts))


def listing(
    kb: KnowledgeBase,
    form: str,
    slots: dict[str, str],
    items: Sequence[Item],
    facts: Scored,
    scope: str,
    total: int = 0,
    optional: set[str] | None = None,
) -> Plan:
    """A list too long to say is cut, and its full length given."""
    said, total = tuple(items[:MAX_ITEMS]), total or len(items)
    nodes = {item.node for item in said}
    graph = kb.graph
    used = {
        f: r for f, r in facts.items() if graph.subjects[f] in nodes or graph.objects[f] in nodes
    }
    plan = Plan("answered", (Statement(form, slots, said, frozenset(optional or ())),), used)
    if total == len(said):
        return plan
    rest = Statement("partial", {"count": str(total)})
    return plan + Plan("answered", (rest,), computed=(_count(kb, scope, total, said[0].relevance),))


def counted(kb: KnowledgeBase, scope: str, count: int, score: float) -> Plan:
    slots = {"scope": scope, "count": str(count)} if count else {"scope": scope}
    statement = Statement("count" if count else "none", slots)
    return Plan("answered", (statement,), computed=(_count(kb, scope, count, score),))


def scope_of(kb: KnowledgeBase, conditions: Sequence[Condition]) -> str:
    words = phrasing.WORDS[kb.language]
    return words.joint.join(condition.text for condition in conditions) or words.everything


def facts_of(kb: KnowledgeBase, node: int, relation: int, inverse: bool = False) -> np.ndarray:
    facts = kb.graph.facts_of(node, inverse)
    return facts[kb.graph.predicates[facts] == relation]


def _count(kb: KnowledgeBase, scope: str, count: int, score: float) -> Fact:
    text = f"{phrasing.WORDS[kb.language].total} ({scope}): {count}"
    return Fact(scope, "count", str(count), text, round(score, 4), used=True, computed=True)
