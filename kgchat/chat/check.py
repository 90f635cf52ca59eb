"""The check of a sampled reply against its evidence.

A reply passes when it is made of its sentence's own words, joined as the sentence joins them, with
the sentence's negations, conditions and limits kept. The check is lexical and errs towards
refusing: a refused sample costs only another draw.
"""

from kgchat.chat import lexicon
from kgchat.chat.rules import RULES, Comparison, loops
from kgchat.knowledge.words import content_stems, words
from kgchat.models.colv.prompt import Knowledge


def fault(reply: str, message: str, knowledge: Knowledge | None) -> str | None:
    """Why the reply may not be shown, or None. Without knowledge it must be pure small talk."""
    if not words(reply):
        return "empty"
    # Words cannot show whether "yes" answers the question, so the reply must state the fact.
    if lexicon.VERDICT.match(reply):
        return "bare yes or no"
    if knowledge is None:
        return _small_talk_fault(reply, message)
    comparison = Comparison(reply, message, knowledge)
    return next((rule.__name__.replace("_", " ") for rule in RULES if rule(comparison)), None)


def _small_talk_fault(reply: str, message: str) -> str | None:
    stems = content_stems(lexicon.COURTESY_PHRASES.sub("ok", reply))
    if not stems or not lexicon.COURTESY.issuperset(stems) or loops(words(reply), []):
        return "claim in small talk"
    opens, closes = lexicon.OPENING.search, lexicon.CLOSING.search
    wrong_way = closes(reply) if opens(message) else opens(reply)
    return "wrong courtesy" if wrong_way and bool(opens(message)) != bool(closes(message)) else None
