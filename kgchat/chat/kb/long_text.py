"""A KB's long texts, such as plots and comments, as a pool."""

from collections.abc import Iterable

from kgchat.chat.kb.steps import Step
from kgchat.chat.turn import Reply, Span, Turn
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.parsing.parse import RECORD_MARK
from kgchat.knowledge.pool import Pool, Sentence
from kgchat.knowledge.sentences import split_sentences
from kgchat.knowledge.words import text_terms

QUOTED_WHOLE = 320  # characters: a short text answers "what is it about?" better than a span of it
SHARED_TERMS = 0.5


def pool_to_search(step: Step) -> Pool:
    """The text that was asked for, if it is too long to quote; or, where no fact answers, the
    text of the entity at hand, if it holds the question's words."""
    scene, plan = step.match.scene, step.plan
    kb, graph = scene.kb, scene.kb.graph
    if plan.passages:
        pool = _pool_of(kb, plan.passages)
        return pool if len(pool) > 1 and sum(len(s.text) for s in pool) > QUOTED_WHOLE else ()
    subject = next((focus for focus in scene.focus if kb.is_record(focus.node)), None)
    if plan.status != "unknown" or plan.act == "recommend" or not subject:
        return ()
    facts = graph.facts_of(subject.node)
    pool = _pool_of(kb, (fact for fact in facts if kb.relation(fact).sort == "text"))
    asked = set(text_terms(scene.last.masked[0])) - {RECORD_MARK.lower()}
    held = {term for sentence in pool for term in text_terms(sentence.text)}
    return pool if asked and len(asked & held) >= SHARED_TERMS * len(asked) else ()


def quotation(step: Step) -> Turn | None:
    """The start of the text that was asked for."""
    pool = _pool_of(step.match.scene.kb, step.plan.passages)
    if not pool:
        return None
    kept = [
        s for n, s in enumerate(pool) if sum(len(t.text) for t in pool[: n + 1]) <= QUOTED_WHOLE
    ]
    score = round(max(step.plan.facts.values()), 4)
    spans = [
        Span(s.text, s.text, s.title, s.source, score, 0, len(s.text)) for s in kept or pool[:1]
    ]
    return Turn("answered", spans, [Reply(" ".join(span.text for span in spans), True, 0)])


def _pool_of(kb: KnowledgeBase, facts: Iterable[int]) -> Pool:
    graph = kb.graph
    return tuple(
        Sentence(text, (kb.label(int(graph.subjects[fact])),), kb.relation(fact).label, position)
        for fact in facts
        for position, (_, text) in enumerate(split_sentences(graph.names[graph.objects[fact]]))
    )
