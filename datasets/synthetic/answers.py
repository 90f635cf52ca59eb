"""The reply to a labelled message: kgchat's own planner, with the labels in place of a model."""

import random
import re

import numpy as np

from kgchat.chat.kb.plan import Plan
from kgchat.chat.kb.planner import plan_of
from kgchat.chat.kb.reading import Reading
from kgchat.chat.kb.reasons import suggestion
from kgchat.data.dialogue import Message
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.query import meeting
from kgchat.knowledge.parsing.acts import ACTS
from kgchat.knowledge.parsing.linking import OTHER, Spelt, link
from kgchat.knowledge.parsing.scene import Scene
from kgchat.models.nkd.candidates import candidates_of
from kgchat.models.nkd.comentions import Comentions, KnownEntities
from kgchat.models.nkd.neighbourhood import neighbourhood_of
from kgchat.models.nkd.statement import Statement
from kgchat.runtime.diffusion import Diffusion
from kgchat.runtime.matching import Match
from kgchat.training.nkd.labels import gold_rows, marked_tags
from kgchat.training.nkd.response import BETWEEN_STATEMENTS

NOTHING_KNOWN = Comentions.fit([])
JOINTS = {"en": (", ", " and ", " or ", " or "), "zh": ("、", "和", "或者", "还是")}


class Answerer:
    def __init__(self, kb: KnowledgeBase, language: str, templates: dict, rng: random.Random):
        self.scene, self.plan = Scene(kb), None
        self._language, self._templates, self._rng = language, templates, rng

    def reply(self, message: Message, gold: Message) -> Message:
        """`gold` holds the query; it comes back with its text and its other labels."""
        self._hear(message)
        self.plan = plan = self._planned(gold)
        graph = self.scene.kb.graph
        if plan.passages:
            text = graph.names[graph.objects[plan.passages[0]]]
        else:
            statements = plan.statements or [Statement("unknown")]
            text = BETWEEN_STATEMENTS.join(s.filled(self._template(s)) for s in statements)
        suggested = [i.node for s in plan.statements if s.form == "suggest" for i in s.items]
        gold.content, gold.names = text, self._names(text, plan)
        gold.facts = [graph.triple(fact) for fact in plan.facts] or None
        gold.entities = [graph.ids[node] for node in suggested] or None
        gold.unanswerable = plan.status == "unknown"
        self._hear(gold)
        return gold

    def _hear(self, message: Message) -> None:
        spelt = Spelt.of(self.scene.kb, message.content)
        allowed = marked_tags(spelt, message)
        tags = np.eye(4)[np.where(allowed.all(1), OTHER, allowed.argmax(1))]
        self.scene = self.scene.after(link(spelt, tags), own=message.role == "assistant")

    def _planned(self, gold: Message) -> Plan:
        scene, rows = self.scene, candidates_of(self.scene).rows
        right = gold_rows(scene, rows, gold)
        scores = np.zeros(len(rows)) if right is None else right * 0.9
        acts = {act: float(act == gold.query.act) for act in ACTS}
        reading = Reading(Match(scene, rows, scores, acts, np.zeros(1), np.zeros(1)), 0.5)
        plan = plan_of(reading, self.plan, lambda texts: np.ones((len(texts), 1)))
        if plan.act != "recommend" or plan.status != "answered":
            return plan
        known = KnownEntities(NOTHING_KNOWN, scene.kb)
        allowed = meeting(plan.conditions, scene.kb.graph) if plan.conditions else None
        nodes = neighbourhood_of(scene, known, allowed).nodes.tolist()  # most alike first
        return suggestion(scene, known, plan, Diffusion(nodes, [0.5] * len(nodes), np.zeros(1)))

    def _template(self, statement: Statement) -> str:
        options = self._templates[statement.form]
        if statement.form in ("value", "values") and "subject" not in statement.slots:
            options = self._templates[f"{statement.form}_bare"]
        elif statement.optional:
            options = options[:2] + self._templates["short"]
        (template,) = self._rng.choices(options, [2] + [1] * (len(options) - 1))
        comma, both, either, choice = JOINTS[self._language]
        items = [f"<{number}>" for number in range(len(statement.items))]

        def listed(items: list[str], joint: str) -> str:
            return comma.join(items[:-1]) + joint * (len(items) > 1) + "".join(items[-1:])

        if "why" not in statement.slots:
            template = re.sub(r" ?[(（]<why>[)）]", "", template)
        if len(items) == 1:
            template = re.sub(r"[.,，][^.,，]*(?:, and then )?<rest>(?=[.。])", "", template)
        lists = {"items": listed(items, both), "either": listed(items, choice)}
        lists |= {"first": "<0>", "rest": listed(items[1:], either)}
        return re.sub("<(items|either|first|rest)>", lambda match: lists[match[1]], template)

    def _names(self, text: str, plan: Plan) -> list[tuple[int, int, str]]:
        kb, marks = self.scene.kb, {}
        for statement in plan.statements:
            marks |= dict.fromkeys(statement.slots.values(), "unsure")
            marks |= dict.fromkeys((item.text for item in statement.items), "unsure")
            marks.pop(statement.slots.get("relation"), None)
            names = [kb.graph.names[item.node] for item in statement.items]
            names.append(statement.slots.get("subject", ""))
            marks |= {name: "name" for name in names if re.match(r"\D", name) and len(name) < 40}
        marks |= {text: "unsure"} if plan.passages else {}
        spans = [
            (*match.span(), tag)
            for quote, tag in marks.items()
            for match in re.finditer(rf"(?<![A-Za-z]){re.escape(quote)}(?![A-Za-z])", text)
        ]
        return sorted(spans, key=lambda span: span[2] == "unsure")
