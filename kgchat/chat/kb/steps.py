"""Replaying a conversation from its text, a turn at a time. Each turn is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from kgchat.chat.kb.plan import Plan
from kgchat.chat.kb.planner import plan_of
from kgchat.chat.kb.reading import Reading
from kgchat.chat.kb.reasons import suggestion
from kgchat.data.dialogue import Utterance
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.query import meeting
from kgchat.knowledge.parsing import follow_ups
from kgchat.knowledge.parsing.acts import SMALL_TALK
from kgchat.knowledge.parsing.linking import MAX_CHARS
from kgchat.knowledge.parsing.parse import Parse
from kgchat.knowledge.parsing.scene import Scene
from kgchat.knowledge.sentences import split_sentences
from kgchat.runtime.diffusion import Diffusion, EntityDiffuser
from kgchat.runtime.matching import Match, Matcher

TURNS_REPLAYED = 8  # earlier messages still give their names, but are not answered again
_TAKING_CONDITIONS = ("find", "count", "recommend")


@dataclass(frozen=True, eq=False)
class Step:
    match: Match
    plan: Plan
    diffusion: Diffusion
    earlier: "Step | None"

    @cached_property
    def turns(self) -> list[np.ndarray]:
        """What the context RNN reads: [h^C, C^f, C^s] of each recent turn."""
        vector = np.concatenate([self.match.scene.last.h_c, self.match.c_f, self.diffusion.c_s])
        return [*(self.earlier.turns[-TURNS_REPLAYED:] if self.earlier else []), vector]

    @property
    def subject(self) -> "Step | None":
        """The latest step that was not small talk."""
        if self.plan.act in SMALL_TALK:
            return self.earlier.subject if self.earlier else None
        return self


class Stepper:
    def __init__(self, matcher: Matcher, diffuser: EntityDiffuser, threshold: float) -> None:
        self.matcher, self.diffuser, self._threshold = matcher, diffuser, threshold
        self._parse = lru_cache(maxsize=4096)(lambda kb, text: matcher.parse([(kb, text)])[0])
        self._heard = lru_cache(maxsize=4096)(self._hear)
        self._stepped = lru_cache(maxsize=64)(self._step)
        self._opening = lru_cache(maxsize=4)(Scene)

    def __call__(self, kb: KnowledgeBase, said: Sequence[Utterance]) -> Step:
        """The turn that follows these messages."""
        said = said or [Utterance("user", "")]
        asked = [place for place, message in enumerate(said[:-1]) if message.role == "user"]
        # The window moves in whole lengths, so that most turns find the one before in the cache.
        skipped = max(0, len(asked) // TURNS_REPLAYED - 1) * TURNS_REPLAYED
        answered = {*asked[skipped:], len(said) - 1}
        scene, step = self._opening(kb), None
        for place, message in enumerate(said):
            if place in answered:
                step = self._stepped(scene, message, step)
                scene = step.match.scene
            else:
                scene = self._heard(scene, message)
        assert step
        return step

    def finish(self, match: Match, earlier: Step | None) -> Step:
        subject = earlier.subject if earlier else None
        reading = Reading(match, self._threshold)
        plan = plan_of(reading, subject.plan if subject else None, self.matcher.embed)
        scene, suggesting = match.scene, plan.act == "recommend" and plan.status == "answered"
        wishes = plan.conditions if suggesting else ()
        diffusion = self.diffuser(match, meeting(wishes, scene.kb.graph) if wishes else None)
        if suggesting:
            plan = suggestion(scene, self.diffuser.known(scene.kb), plan, diffusion)
        return Step(match, plan, diffusion, earlier)

    def _hear(self, scene: Scene, message: Utterance) -> Scene:
        return scene.after(self._parse(scene.kb, message.text), message.role == "assistant")

    def _step(self, scene: Scene, message: Utterance, earlier: Step | None) -> Step:
        if question := _question_in(message):  # the rest gives names, but would blur what is asked
            scene, message = self._hear(scene, message), question
        parse = self._parse(scene.kb, message.text)
        if message.role == "user":
            parse = self._in_full(scene, parse, earlier.subject if earlier else None)
        (match,) = self.matcher.match([scene.after(parse, message.role == "assistant")])
        step = self.finish(match, earlier)
        if step.plan.status == "unknown" and message.role == "user":
            named = self._rewritten(scene, parse, follow_ups.with_person_named(scene, parse))
            if named is not parse:
                again = self.finish(self.matcher.match([scene.after(named, False)])[0], earlier)
                return again if again.plan.status == "answered" else step
        return step

    def _in_full(self, scene: Scene, parse: Parse, earlier: Step | None) -> Parse:
        parse = self._rewritten(scene, parse, follow_ups.with_references_named(scene, parse))
        settled = scene.after(parse, own=False).last
        if not earlier or earlier.plan.act == "comment" or not follow_ups.is_elliptical(settled):
            return parse
        adding = earlier.plan.act in _TAKING_CONDITIONS
        whole = follow_ups.completed(scene.kb, settled, earlier.match.scene.last, adding)
        return self._rewritten(scene, parse, whole or parse.text)

    def _rewritten(self, scene: Scene, parse: Parse, text: str) -> Parse:
        """The user did not type it so, and the reply must show which names were understood."""
        return parse if text == parse.text else replace(self._parse(scene.kb, text), typed=False)


def _question_in(message: Utterance) -> Utterance | None:
    """The question near the end, or else the start, of a user's message too long to read whole."""
    if message.role != "user" or len(message.text) <= MAX_CHARS:
        return None
    start, end = (
        list(split_sentences(t)) for t in (message.text[:MAX_CHARS], message.text[-MAX_CHARS:])
    )
    whole = [*end[:0:-1], *start]  # the end's first sentence may be cut
    return next((Utterance("user", text) for _, text in whole if text.endswith(("?", "？"))), None)
