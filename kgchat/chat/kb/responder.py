"""One turn over a knowledge base."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from kgchat.chat.kb import stating
from kgchat.chat.kb.check import fault
from kgchat.chat.kb.plan import Plan
from kgchat.chat.kb.reasons import reasons, suggesting
from kgchat.chat.kb.steps import Step, Stepper
from kgchat.chat.options import TurnOptions
from kgchat.chat.phrases import PHRASES
from kgchat.chat.turn import Entity, Fact, Reply, Turn
from kgchat.chat.verdicts import passing
from kgchat.models.nkd.candidates import NO_NODE
from kgchat.models.nkd.comentions import Comentions
from kgchat.models.nkd.config import NkdConfig
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.runtime.backends import load_graphs
from kgchat.runtime.diffusion import EntityDiffuser
from kgchat.runtime.graphs import NkdGraphs
from kgchat.runtime.matching import Matcher
from kgchat.runtime.speaking import StatementWriter

DRAWS = 6  # for each reply wanted
_WHY = re.compile(r" ?[(（]<why>[)）]")  # the decoder may open it although there is no reason


class KbResponder:
    def __init__(self, folder: Path, config: NkdConfig) -> None:
        graphs = NkdGraphs(**load_graphs(config, folder))
        matcher = Matcher(graphs, config)
        diffuser = EntityDiffuser(graphs.diffuser, matcher.embed, Comentions.load(folder))
        self.step = Stepper(matcher, diffuser, config.answer_above)
        self._writer = StatementWriter(graphs, config, Vocabulary.load(folder))
        self._language = config.language

    def word(self, step: Step, options: TurnOptions) -> Turn:
        checks = Counter[str]()
        refused: dict[str, str] = {}
        replies = self._replies(step, options, checks, refused)
        facts, entities = listed_facts(step, options.top), self._entities(step, options.top)
        return Turn(step.plan.status, [], replies, facts, entities, dict(checks), refused)

    def resting_on(self, evidence: Fact | Entity, step: Step) -> Step:
        """The step, with a plan that says this fact or suggests this entity."""
        scene = step.match.scene
        if isinstance(evidence, Fact):
            return replace(step, plan=_saying(evidence, step))
        node, score = next(
            (node, score)
            for node, score in zip(*step.diffusion[:2], strict=True)
            if (scene.kb.graph.ids[node], scene.kb.label(node)) == (evidence.id, evidence.name)
        )
        plan, known = Plan("answered", act="recommend"), self.step.diffuser.known(scene.kb)
        return replace(step, plan=suggesting(scene, known, plan, [(node, score)]))

    def _replies(
        self, step: Step, options: TurnOptions, checks: Counter[str], refused: dict[str, str]
    ) -> list[Reply]:
        """If no sample passes, the evidence is quoted.

        `checks` counts the samples, by the check's verdict, and `refused` gets those that fail.
        """
        statements, ids = step.plan.statements, step.match.scene.kb.graph.ids
        rng = options.rng(step.match.scene.last.text)
        drawn = []
        for statement in statements if options.samples else ():
            samples = self._writer.draw(statement, step.turns, DRAWS * options.samples, rng)
            samples = samples if "why" in statement.slots else [_WHY.sub("", s) for s in samples]
            faults: dict[str, str] = {}
            fault_of = partial(fault, statement=statement)
            kept = passing(samples, fault_of, options.checked, checks, faults)
            refused |= {statement.filled(template): why for template, why in faults.items()}
            drawn.append([template for template, _ in kept.most_common()])
        if not drawn or not all(drawn):
            named = [ids[item.node] for statement in statements for item in statement.items]
            return [Reply(self._quote(step), quoted=True, entities=named)]
        replies = []
        for number in range(max(map(len, drawn))):
            # One wording for each form, so that a list of facts reads evenly.
            worded = [(s, t[number % len(t)]) for s, t in zip(statements, drawn, strict=True)]
            sentences = (statement.filled(template) for statement, template in worded)
            text = ("" if self._language == "zh" else " ").join(sentences)
            items = [item for s, template in worded for item in s.pointed_at(template)]
            named, texts = [ids[item.node] for item in items], [item.text for item in items]
            replies.append(Reply(text, quoted=False, entities=named, items=texts))
        return sorted(replies, key=lambda reply: reply.text in options.shown)[: options.samples]

    def _quote(self, step: Step) -> str:
        plan, kb, phrases = step.plan, step.match.scene.kb, PHRASES[self._language]
        if plan.status == "unknown" or plan.status == "chat":
            return phrases[plan.status]
        if plan.status == "ambiguous" or plan.act == "recommend":
            names = "; ".join(item.text for item in plan.statements[0].items)
            return phrases["ambiguous"].format(names) if plan.status == "ambiguous" else names
        verdict = "".join(phrases.get(statement.form, "") for statement in plan.statements[:1])
        facts = [*(fact.text for fact in plan.computed), *map(kb.fact_text, plan.facts)]
        return verdict + "; ".join(facts)

    def _entities(self, step: Step, top: int) -> list[Entity]:
        scene, diffusion = step.match.scene, step.diffusion
        kb, known = scene.kb, self.step.diffuser.known(scene.kb)
        used = {i.node for s in step.plan.statements if s.form == "suggest" for i in s.items}
        return [
            Entity(
                kb.graph.ids[node],
                kb.label(node),
                round(score, 4),
                [reason.text for reason in reasons(scene, known, node)],
                node in used,
            )
            for place, (node, score) in enumerate(zip(*diffusion[:2], strict=True))
            if place < top or node in used
        ]


def _saying(chosen: Fact, step: Step) -> Plan:
    """The fact and then its fellows, because "the cast is Ann" would be false without them."""
    kb, match = step.match.scene.kb, step.match
    scores = step.plan.facts | match.fact_scores
    number = kb.graph.relations.index(chosen.relation)
    fact = next(
        fact
        for fact in chain(scores, map(int, kb.graph.facts_with(number)))
        if kb.graph.triple(fact) == (chosen.subject, chosen.relation, chosen.object)
        if kb.fact_text(fact) == chosen.text
    )
    rows = (match.rows[row] for row in np.argsort(-match.scores, kind="stable"))
    inverse = next((r.inverse for r in rows if r.fact == fact and r.anchor != NO_NODE), False)
    anchor = int((kb.graph.objects if inverse else kb.graph.subjects)[fact])
    if kb.relation(fact).sort == "text":
        return Plan("answered", facts={fact: chosen.score}, passages=(fact,), act="lookup")
    fellows = stating.facts_of(kb, anchor, number, inverse).tolist()
    facts = {each: scores.get(each, 0.0) for each in (fact, *fellows)}
    return replace((stating.holders if inverse else stating.values)(kb, facts), act="lookup")


def listed_facts(step: Step, top: int) -> list[Fact]:
    """The best, and all that the replies rest on."""
    kb, plan = step.match.scene.kb, step.plan
    matched = step.match.fact_scores
    scores = dict(list(matched.items())[:top])
    scores |= {fact: max(score, matched.get(fact, 0)) for fact, score in plan.facts.items()}
    facts = [
        Fact(*kb.graph.triple(fact), kb.fact_text(fact), round(score, 4), fact in plan.facts)
        for fact, score in sorted(scores.items(), key=lambda pair: -pair[1])
    ]
    counting = plan.act == "count" or not plan.facts
    return [*plan.computed, *facts] if counting else [*facts, *plan.computed]
