"""All that lies behind a turn, which the default view leaves out."""

import re
from dataclasses import dataclass, field, replace

from kgchat.chat.answer import Answer
from kgchat.chat.findings import Findings
from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.responder import Responder
from kgchat.chat.turn import Entity, Evidence, Reply, Span, Turn
from kgchat.data.dialogue import Message
from kgchat.runtime.generation import Token

LISTED = 10  # of each kind of evidence, unless `top` is higher


@dataclass(frozen=True)
class Explanation:
    turn: Turn
    evidence: list[Evidence]  # the turn's own, and then the runners-up; `Chat.use` counts from 1
    prior: dict[str, float] = field(default_factory=dict)  # z_k's values that use no knowledge
    acts: dict[str, float] = field(default_factory=dict)  # what a KB was asked to do, best first
    paths: dict[str, list[list[str]]] = field(default_factory=dict)  # by a diffused entity's name
    tokens: list[list[Token]] = field(default_factory=list)  # by reply; none for a quoted one
    notes: list[str] = field(default_factory=list)  # on what the rest can and cannot show


def all_evidence(answer: Answer, responder: Responder) -> list[Evidence]:
    wider = replace(answer.options, samples=0, top=max(answer.options.top, LISTED))
    listed = answer.turn.evidence
    # The paper's NKD marks as used what its samples name, so that mark may differ.
    scored = responder.word(answer.found, wider, answer.used).evidence
    known = list(map(_unmarked, listed))
    return listed + [item for item in scored if _unmarked(item) not in known]


def replay(
    found: Findings, saved: Message | None, options: TurnOptions, responder: Responder
) -> Answer:
    """A saved turn keeps no scores. It is found anew, and rests on what its labels name."""
    quoting = replace(options, samples=0)
    answer = Answer(found, quoting, responder.word(found, quoting), is_replayed=True)
    if not saved or not (found.step or found.in_documents):  # the paper's NKD cannot be forced
        return answer
    named = next((item for item in all_evidence(answer, responder) if _names(saved, item)), None)
    if named and not answer.turn.rests_on(named):
        answer = replace(answer, turn=responder.word(found, quoting, named), used=named)
    if isinstance(named, Span) and saved.content and saved.content != answer.reply.text:
        reply = replace(answer.reply, text=saved.content, quoted=False)
        answer = replace(answer, turn=replace(answer.turn, replies=[reply]))
    return answer


def explain(answer: Answer, responder: Responder) -> Explanation:
    found, turn = answer.found, answer.turn
    why = Explanation(turn, all_evidence(answer, responder))
    if (search := found.in_documents) and isinstance(search.reader, PoolResponder):
        why.prior["small talk"] = search.selection.small_talk
        why.prior["unanswerable"] = search.selection.unanswerable
    elif search:
        why.notes.append("These documents are not in English, so scores are only similarities.")
    if found.kb and found.step:
        from kgchat.chat.kb.reasons import paths

        match, known = found.step.match, responder.nkd(found.kb).step.diffuser.known(found.kb)
        why.acts.update(sorted(match.acts.items(), key=lambda pair: -pair[1]))
        names = {item.name for item in why.evidence if isinstance(item, Entity)}
        for node in found.step.diffusion.nodes:
            if (name := found.kb.label(node)) in names:
                why.paths.setdefault(name, paths(match.scene, known, node))
    elif found.kb:
        why.notes.append("The paper's NKD gives scores, but no paths and no pointed tokens.")
    if answer.is_replayed:
        why.notes.append("This turn was resumed, so it is scored anew on what is loaded now.")
    why.tokens.extend([] if reply.quoted else _tokens(reply, answer) for reply in turn.replies)
    return why


def _tokens(reply: Reply, answer: Answer) -> list[Token]:
    if reply.span is None:
        return _pointed(reply)
    span = answer.turn.spans[reply.span]
    search = answer.found.search_with(span)
    if not (search and isinstance(search.reader, PoolResponder)):
        return []
    knowledge = search.selection.candidates[search.spans.index(span)]
    return search.reader.copied(search.context, knowledge, reply.text)


def _pointed(reply: Reply) -> list[Token]:
    """NKD's vocabulary has no items, so each one in a reply came wholly from the pointer."""
    items = sorted(reply.items, key=len, reverse=True)
    if not items:
        return []
    pieces = re.split(f"({'|'.join(map(re.escape, items))})", reply.text, flags=re.IGNORECASE)
    return [Token(text, 1.0 if place % 2 else None) for place, text in enumerate(pieces) if text]


def _names(saved: Message, item: Evidence) -> bool:
    if isinstance(item, Span):
        return not {item.text, item.sentence}.isdisjoint(saved.evidence or ())
    if isinstance(item, Entity):
        return item.id in (saved.entities or ())
    return (item.subject, item.relation, item.object) in (saved.facts or ())


def _unmarked(item: Evidence) -> dict[str, object]:
    return vars(item) | {"used": None}
