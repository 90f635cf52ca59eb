"""Which of the decoder's samples are shown, and in what order."""

import numpy as np

from kgchat.chat.check import fault
from kgchat.knowledge.words import word_f1, words
from kgchat.models.colv.prompt import Knowledge
from kgchat.runtime.generation import ReplyWriter

ROUNDS = ((True, 4), (False, 8))  # (greedy, draws for each reply wanted)
MAX_EXTRA_NATS = 6.5  # how much less likely than the best a shown reply may be
SAME_REPLY = 0.9  # the word F1 from which two texts are all but the same


def best_replies(
    writer: ReplyWriter,
    message: str,
    rng: np.random.Generator,
    checked: bool,
    knowledge: Knowledge | None,
    count: int,
) -> list[str]:
    """Up to `count` different replies that pass the check.

    z_r alone varies the first round. If that gives too few, a larger one samples tokens too.
    """
    if not count:
        return []
    prompt = writer.encode(message, knowledge)
    surprisal: dict[str, float] = {}
    for greedy, draws in ROUNDS:
        drawn = dict.fromkeys(writer.draw(prompt, draws * count, rng, greedy))
        new = [text for text in drawn if text not in surprisal]
        new = [text for text in new if not (checked and fault(text, message, knowledge))]
        if new:
            surprisal.update(zip(new, map(sum, writer.surprisals(prompt, new)), strict=True))
        likely = _likeliest(surprisal)
        if len(likely) >= count:
            break
    return _most_varied(likely, knowledge)[:count]


def _likeliest(surprisal: dict[str, float]) -> list[str]:
    """A far-out z_r garbles grammar, which the check cannot see but the typical z_r can."""
    by_words: dict[tuple[str, ...], str] = {}  # so that a comma is no difference
    for text in sorted(surprisal, key=surprisal.__getitem__):
        if surprisal[text] <= min(surprisal.values()) + MAX_EXTRA_NATS:
            by_words.setdefault(tuple(words(text)), text)
    return list(by_words.values())


def _most_varied(texts: list[str], knowledge: Knowledge | None) -> list[str]:
    """A reply that all but repeats the sentence or a likelier reply goes to the end."""
    sentence = knowledge.sentence.text if knowledge else ""
    fresh: list[str] = []
    for text in texts:
        if all(word_f1(text, other) < SAME_REPLY for other in (sentence, *fresh)):
            fresh.append(text)
    return fresh + [text for text in texts if text not in fresh]
