"""The matcher's scores, read as decisions: which facts were asked for, and under what conditions.

Whatever cannot be decided raises Beyond. To ignore part of a question would be to guess.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgchat.chat.kb import phrasing
from kgchat.chat.kb.plan import Ambiguous, Beyond
from kgchat.chat.kb.stating import Scored, facts_of
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.quantities import UNITS
from kgchat.knowledge.kb.query import Condition, negation
from kgchat.knowledge.kb.schema import YES, Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import Mention, Operator, Parse, Part
from kgchat.models.nkd.candidates import NO_NODE
from kgchat.runtime.matching import Group, Match

_RANK = re.compile(r"rank|position|place|排名|名次")
_TIMED = re.compile(r"time|duration|latency|时间|时长|用时")
_BIRTH = re.compile(r"\bage\b|年龄")


@dataclass(frozen=True)
class Reading:
    match: Match
    threshold: float

    @property
    def kb(self) -> KnowledgeBase:
        return self.match.scene.kb

    @property
    def parse(self) -> Parse:
        return self.match.scene.last

    def cued(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.parse.masked[0]))

    @cached_property
    def matched(self) -> list[Group]:
        """Entities' facts that were asked for. An earlier entity needs a word that refers to it,
        if the message names one of its own."""
        refers = not self.parse.mentions or self.cued(cues.PERSON) or self.cued(cues.THING)
        refers = refers or (self.cued(cues.PLURAL) and not self.parse.unknown)
        groups = (group for group in self.match.groups if group.score > self.threshold)
        return [group for group in groups if group.anchor != NO_NODE and (group.probe or refers)]

    @cached_property
    def targets(self) -> list[Group]:
        """Relations that were asked for, of no one entity."""
        groups = (group for group in self.match.groups if group.score > self.threshold)
        return [group for group in groups if group.anchor == NO_NODE and not group.probe]

    def mention(self, group: Group) -> Mention:
        return next(f.mention for f in self.match.scene.focus if f.node == group.anchor)

    def facts(self, group: Group) -> Scored:
        """All the group's facts, those that the matcher scored first."""
        rivals = [n for n in self.mention(group).nodes if len(facts_of(self.kb, n, *group[2:4]))]
        if len(rivals) > 1:
            raise Ambiguous(rivals)
        facts = facts_of(self.kb, group.anchor, group.relation, group.inverse).tolist()
        scored = self.match.fact_scores
        # Scores that differ only a little should not shuffle a cast.
        best = [f for f in facts if scored.get(f, 0) > group.score - 0.25]
        return dict.fromkeys(best + facts, group.score) | {
            f: scored[f] for f in facts if f in scored
        }

    def best_for(self, part: Part, inverse: bool) -> Group | None:
        probe = 1 + self.parse.parts.index(part)
        groups = (g for g in self.match.groups if g.probe == probe and g.inverse == inverse)
        return next((group for group in groups if group.score > self.threshold), None)

    def relation_for(self, operator: Operator) -> tuple[Relation, int, float]:
        """What it compares, its sign for that relation, and r^f."""
        if not (group := self.best_for(operator, inverse=False)):
            raise Beyond
        relation = self.kb.relations[group.relation]
        if np.isnan(relation.amounts).all():
            raise Beyond
        timed = relation.unit in UNITS and UNITS[relation.unit].dimension == "time"
        flipped = {
            "age": relation.sort == "date",
            "date": bool(_BIRTH.search(relation.label)),
            "speed": timed or bool(_TIMED.search(relation.label)),
            "merit": bool(_RANK.search(relation.label)),
        }
        return (
            relation,
            -operator.sign if flipped.get(operator.sense) else operator.sign,
            group.score,
        )

    def conditions(self, parts: list[Part]) -> list[Condition]:
        """One for each part, but one for all the parts that are alternatives."""
        conditions: list[Condition] = []
        for index, part in enumerate(parts):
            if isinstance(part, Operator):
                condition = self.compared(part)
            elif group := self.best_for(part, inverse=True):
                condition = self.holding(group, part.negated)
            else:
                raise Beyond
            joint = self.parse.text[parts[index - 1].end : part.start] if index else ""
            if index and not part.negated and self._alternatives(conditions[-1], condition, joint):
                word = phrasing.WORDS[self.kb.language].either
                condition = conditions.pop().either(condition, word)
            conditions.append(condition)
        return conditions

    def holding(self, group: Group, negated: bool = False) -> Condition:
        kb, relation = self.kb, self.kb.relations[group.relation]
        facts = np.array(list(self.facts(group)))
        value = kb.value(facts[0])
        if not negated:
            return Condition.shown_by(phrasing.pairing(kb, relation, value), kb.graph, facts)
        text = phrasing.WORDS[kb.language].negated.format(phrasing.pairing(kb, relation, value))
        return negation(text, kb.graph, facts, relation.facts)

    def flagged(self, relation: Relation, wanted: bool) -> Condition:
        """The records for which a yes-or-no relation is as wanted."""
        graph = self.kb.graph
        values = np.unique(graph.objects[relation.facts])
        meant = [node for node in values if (graph.names[node].lower() in YES) == wanted]
        facts = relation.facts[np.isin(graph.objects[relation.facts], meant)]
        value = graph.names[meant[0]] if meant else "yes" if wanted else "no"
        return Condition.shown_by(phrasing.pairing(self.kb, relation, value), graph, facts)

    def compared(self, operator: Operator) -> Condition:
        relation, sign, _ = self.relation_for(operator)
        amounts, bounds = relation.amounts, self._bounds(operator, relation)
        if relation.sort == "date" and operator.bounds:
            amounts = np.floor(amounts)
        words, dated = phrasing.WORDS[self.kb.language], relation.sort == "date"
        unit = "" if dated or not relation.unit else f" {relation.unit}"
        shown = [phrasing.number_text(int(bound) if dated else bound) + unit for bound in bounds]
        name = phrasing.label(self.kb, relation)
        if sign:
            margin = sign * (amounts - bounds[0])
            met = margin >= 0 if operator.inclusive else margin > 0
            patterns = words.dated_comparisons if dated else words.comparisons
            text = patterns[sign, operator.inclusive].format(name, shown[0])
        else:
            met = (min(bounds) <= amounts) & (amounts <= max(bounds))
            text = words.between.format(name, *shown)
            text = text if bounds[0] != bounds[1] else phrasing.pairing(self.kb, relation, shown[0])
        if operator.negated:
            met, text = ~met & ~np.isnan(amounts), words.negated.format(text)
        return Condition.shown_by(text, self.kb.graph, relation.facts[met])

    def _bounds(self, operator: Operator, relation: Relation) -> list[float]:
        if operator.rival:
            return [self._amount_of(operator.rival, relation)]
        bounds = [bound.to(relation.unit) for bound in operator.bounds]
        known = [bound for bound in bounds if bound is not None and not np.isnan(bound)]
        # "Older than 30" cannot be read off a year of birth.
        not_a_year = any(bound.unit or bound.value < 200 for bound in operator.bounds)
        if len(known) < len(bounds) or (relation.sort == "date" and not_a_year):
            raise Beyond
        return known

    def _amount_of(self, rival: Mention, relation: Relation) -> float:
        earlier = [focus.node for focus in self.match.scene.focus if focus.age]
        amounts = dict(zip(self.kb.graph.subjects[relation.facts], relation.amounts, strict=True))
        nodes = [node for node in rival.nodes or earlier if node in amounts]
        if len(nodes) > 1 and rival.nodes:
            raise Ambiguous(nodes)
        if not nodes or np.isnan(amounts[nodes[0]]):
            raise Beyond
        return float(amounts[nodes[0]])

    def _alternatives(self, condition: Condition, other: Condition, joint: str) -> bool:
        """ "Red or blue"; also "red and blue cars", where a car has one colour."""
        if cues.OR.search(joint):
            return True
        if not len(condition.facts) or not len(other.facts) or not cues.LIST_JOINT.fullmatch(joint):
            return False
        relation = self.kb.relation(condition.facts[0])
        single = relation.sort == "name" and not relation.many
        return single and relation is self.kb.relation(other.facts[0])
