"""The matcher's scores, read as decisions: which facts and relations were asked for.

Whatever cannot be decided raises Beyond. To ignore part of a question would be to guess.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgchat.chat.kb.plan import Ambiguous, Beyond
from kgchat.chat.kb.stating import Scored, facts_of
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.quantities import UNITS
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.direction import is_inverse
from kgchat.knowledge.parsing.parse import Mention, Operator, Parse, Part
from kgchat.knowledge.parsing.topics import roots, says
from kgchat.knowledge.words import terms
from kgchat.models.nkd.candidates import NO_NODE
from kgchat.runtime.matching import Group, Match

_RANK = re.compile(r"rank|position|place|排名|名次")
_FLAG_WORD = re.compile(r"\b(?:allowed|permitted|friendly|included|available|required)\b|^是否")
_TIMED = re.compile(r"time|duration|latency|时间|时长|用时")
_SINCE = re.compile("long|short|[大小久长短]", re.IGNORECASE)
_HEIGHT = re.compile("high|low|[高低]", re.IGNORECASE)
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
        groups = (group for group in self.groups if group.score > self.threshold)
        groups = (g for g in groups if g.anchor != NO_NODE and (g.probe or refers))
        return [group for group in groups if group.probe or self._fits_pronoun(group.anchor)]

    def _fits_pronoun(self, node: int) -> bool:
        """ "He" is never a genre, nor anything that has a director or an author."""
        kb = self.kb
        if not self.cued(cues.PERSON):
            return True
        if kb.is_record(node):
            # In Chinese, 他 is often typed for 它.
            if kb.language == "zh" or self.cued(cues.THING):
                return True
            return not any(kb.relation(fact).is_role for fact in kb.graph.facts_of(node)[:50])
        return bool(cues.PERSONAL_NAME.fullmatch(kb.graph.names[node]))

    def words_for(self, relation: int) -> bool:
        """Whether the message has the relation's own word: "direct" for `director`."""
        return says(self.parse, self.kb.relations[relation].label)

    @cached_property
    def groups(self) -> list[Group]:
        """The matcher's, but with each link between records turned the way that grammar says,
        and each person in the role that the message gives."""
        best: dict[tuple[int, ...], Group] = {}
        for matched in self.match.groups:
            inverse = self.direction(matched)
            group = matched if inverse is None else matched._replace(inverse=inverse)
            group = group._replace(relation=self._role(group))
            if group == matched or len(facts_of(self.kb, *group[1:4])):
                best.setdefault(group[:4], group)
        return list(best.values())

    def _role(self, group: Group) -> int:
        """The matcher leans to a role that the person has, even if another was asked for."""
        relations = self.kb.relations
        if not group.inverse or not relations[group.relation].is_role:
            return group.relation
        if said := self._roles_said:
            is_clear = len(self.parse.linked) < 2 and group.relation not in said
            return said[0] if is_clear else group.relation
        if self.is_terse and cues.FEATURING.search(self.parse.around(group.probe)[0]):
            casts = (r.number for r in relations if roots(r.label) == {"cast"})
            held = (cast for cast in casts if len(facts_of(self.kb, group.anchor, cast, True)))
            return next(held, group.relation)
        return group.relation

    @cached_property
    def _roles_said(self) -> list[int]:
        """Of someone, unlike "directors" in "Which directors has Y worked with?"."""
        wanted = {group.relation for group in self.targets}
        roles = (r.number for r in self.kb.relations if r.is_role and r.number not in wanted)
        return list(filter(self.words_for, roles))

    def direction(self, group: Group) -> bool | None:
        relation = self.kb.relations[group.relation]
        if group.anchor == NO_NODE or not relation.links_its_subjects:
            return None
        return is_inverse(relation.label, *self.parse.around(group.probe))

    @cached_property
    def is_terse(self) -> bool:
        """Whether it has no word that could name a relation: "Kubrick's shortest film"."""
        kinds = {term for kind in self.parse.kinds for term in terms(kind)}
        return kinds.issuperset(terms(cues.ASKING.sub(" ", self.parse.rest)))

    @cached_property
    def targets(self) -> list[Group]:
        """Relations that were asked for, of no one entity."""
        groups = (group for group in self.match.groups if group.score > self.threshold)
        return [group for group in groups if group.anchor == NO_NODE and not group.probe]

    @cached_property
    def flags(self) -> list[Relation]:
        """The yes-or-no relations that the message is about."""
        asked, matched = set(terms(self.parse.masked[0])), {g.relation for g in self.targets}
        return [
            relation
            for relation in self.kb.relations
            if relation.sort == "yes_no"
            if relation.number in matched or _gist(relation.label) <= asked
        ]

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
        groups = (g for g in self.groups if g.probe == probe and g.inverse == inverse)
        needed = self.threshold
        # A value's own facts say what it can be. The score only has to rule out another role.
        if isinstance(part, Mention) and not part.is_record and len(self.parse.parts) > 1:
            needed = 0 if self.is_terse else self.threshold / 3
        if isinstance(part, Operator) and part.sense in ("age", "date"):
            groups = (
                g
                for g in groups
                if g.score > needed or self.kb.relations[g.relation].sort == "date"
            )
            needed /= 4
        return next((group for group in groups if group.score > needed), None)

    def relation_for(self, operator: Operator) -> tuple[Relation, int, float]:
        """What it compares, its sign for that relation, and r^f."""
        if not (group := self.best_for(operator, inverse=False)):
            raise Beyond
        relation = self.kb.relations[group.relation]
        if np.isnan(relation.amounts).all():
            raise Beyond
        turned = _is_turned(operator, self.parse.quote(operator), relation)
        return relation, -operator.sign if turned else operator.sign, group.score


def _gist(flag: str) -> set[str]:
    """Whoever says "dog" asks about "dogs allowed"."""
    return set(terms(_FLAG_WORD.sub(" ", flag)) or terms(flag) or [""])


def _is_turned(operator: Operator, quote: str, relation: Relation) -> bool:
    """Whether more of what the word says means a lower number: older is an earlier year."""
    low, high = relation.span
    is_year = relation.sort == "date" or (not relation.unit and 1400 < low <= high < 2100)
    is_rank = bool(_RANK.search(relation.label))
    if operator.sense == "age":
        return is_year
    if operator.sense == "date":
        return bool(_BIRTH.search(relation.label))
    if operator.sense == "speed":
        timed = relation.unit in UNITS and UNITS[relation.unit].dimension == "time"
        return timed or bool(_TIMED.search(relation.label))
    if operator.sense == "merit":
        return is_rank
    if operator.bounds:
        return False
    if relation.sort == "date":
        return bool(_SINCE.search(quote))
    return is_rank and bool(_HEIGHT.search(quote))
