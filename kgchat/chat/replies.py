"""Which of the decoder's samples are shown, and in what order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from kgchat.chat import lexicon
from kgchat.chat.check import fault
from kgchat.chat.verdicts import passing
from kgchat.data.dialogue import Context
from kgchat.knowledge.words import content_stems, word_f1, words
from kgchat.models.colv.prompt import Knowledge
from kgchat.runtime.generation import Writer

ROUNDS = ((True, 3), (False, 5))  # (greedy, draws for each reply wanted)
ROUND_AGAIN = (False, 15)  # a third, where the likeliest replies have been shown already
MAX_EXTRA_NATS = 7.0  # how much less likely than the likeliest a shown reply may be
NATS_FOR_A_WORD = 0.6  # of the sentence: likelihood alone would favour replies that say the least
SAME_REPLY = 0.9  # the word F1 from which two texts are all but the same


@dataclass
class ReplySampler:
    """Draws the replies to one message."""

    writer: Writer
    context: Context
    rng: np.random.Generator
    checked: bool
    shown: Sequence[str] = ()  # replies that the user has seen, which go last
    checks: Counter[str] = field(default_factory=Counter)  # samples, by the check's verdict
    refused: dict[str, str] = field(default_factory=dict)

    def best(self, knowledge: Knowledge | None, count: int) -> list[str]:
        """Up to `count` different replies that pass the check.

        z_r alone varies the first round. If that gives too few, a larger one samples tokens too.
        """
        if not count:
            return []
        allowed = words_beside(knowledge) if self.checked else None
        prompt = self.writer.encode(self.context, knowledge, allowed)
        sentence = knowledge.sentence.text if knowledge else ""
        fault_of = partial(fault, message=self.context.last, knowledge=knowledge)
        if not self.checked:  # the decoder as papers measure it: one greedy reply for each z_r
            drawn = self.writer.draw(prompt, count, self.rng, greedy=True)
            passing(drawn, fault_of, self.checked, self.checks, self.refused)
            return drawn
        surprisal: dict[str, float] = {}
        seen = list(map(words, self.shown))
        for greedy, draws in (*ROUNDS, ROUND_AGAIN) if self.shown else ROUNDS:
            drawn = self.writer.draw(prompt, draws * count, self.rng, greedy)
            kept = passing(drawn, fault_of, self.checked, self.checks, self.refused)
            if new := [text for text in kept if text not in surprisal]:
                nats = map(sum, self.writer.surprisals(prompt, new))
                surprisal.update(zip(new, nats, strict=True))
            ranked = _ranked(surprisal, sentence)
            stale = [text for text in ranked if words(text) in seen]
            varied, repeats = _varied_first([t for t in ranked if t not in stale], sentence)
            if len(varied) >= count:
                break
        return (varied + repeats + stale)[:count]


def words_beside(knowledge: Knowledge | None) -> frozenset[str]:
    """What a checked reply may add to its prompt's words."""
    return lexicon.REPLY_WORDS if knowledge else lexicon.SMALL_TALK_WORDS


def _ranked(surprisal: dict[str, float], sentence: str) -> list[str]:
    """A far-out z_r garbles grammar, which the check cannot see but the typical z_r can."""
    known = set(content_stems(sentence))
    cost = {
        text: nats - NATS_FOR_A_WORD * len(known.intersection(content_stems(text)))
        for text, nats in surprisal.items()
    }
    by_words: dict[tuple[str, ...], str] = {}  # so that a comma is no difference
    for text in sorted(cost, key=cost.__getitem__):
        if surprisal[text] <= min(surprisal.values()) + MAX_EXTRA_NATS:
            by_words.setdefault(tuple(words(text)), text)
    return list(by_words.values())


def _varied_first(texts: list[str], sentence: str) -> tuple[list[str], list[str]]:
    """The second list holds those that all but repeat a better reply.

    In both, a reply that all but repeats the sentence comes after those that reword it.
    """
    texts = sorted(texts, key=lambda text: word_f1(text, sentence) >= SAME_REPLY)
    varied: list[str] = []
    for text in texts:
        if all(word_f1(text, other) < SAME_REPLY for other in varied):
            varied.append(text)
    return varied, [text for text in texts if text not in varied]
