"""The check of a sampled reply against its evidence.

A reply passes when it is made of its sentence's own words, joined as the sentence joins them, with
the sentence's negations, conditions and limits kept. The check is lexical and errs towards
refusing: a refused sample costs only another draw.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from kgchat.chat import grammar, lexicon
from kgchat.chat.alignment import Comparison
from kgchat.chat.rows import cells_of, is_wordy, row_fault
from kgchat.chat.rules import RULES
from kgchat.chat.terms import NOT, terms_of
from kgchat.knowledge.words import content_stems, words
from kgchat.models.colv.prompt import Knowledge

_PASSIVE = re.compile(
    r"(?P<object>.+?) (?P<verb>(?:is|are|was|were|(?:can|will|may|must)\S*(?: not| never)? be)"
    r"(?:n't| not| never)? (?:\w+ed|taken))(?: (?P<tie>by|from|in) (?P<subject>[^,]+))?\."
)


def fault(reply: str, message: str, knowledge: Knowledge | None) -> str | None:
    """Why the reply may not be shown, or None. Without knowledge it must be pure small talk."""
    if not words(reply):
        return "empty"
    # Words cannot show whether "yes" answers the question, so the reply must state the fact.
    if lexicon.VERDICT.match(reply):
        return "bare yes or no"
    sentence = knowledge.sentence.text if knowledge else ""
    if grammar.is_unfinished(reply, sentence):
        return "unfinished"
    if grammar.has_wrong_article(reply, sentence):
        return "wrong article"
    if knowledge is None:
        return _small_talk_fault(reply, message)
    comparison = Comparison(reply, message, knowledge)
    found = _first_broken((foreign_word, loop, altered_literal), comparison)
    found = found or _meaning_fault(comparison, knowledge)
    return found or _first_broken(grammar.RULES, comparison)


def _meaning_fault(c: Comparison, knowledge: Knowledge) -> str | None:
    if cells := cells_of(c.sentence):
        found = row_fault(c, cells)
        return _first_broken(RULES, c) if found and is_wordy(c, cells) else found
    found = _first_broken(RULES, c)
    return None if found and _holds_as_active(c, knowledge) else found


def _holds_as_active(c: Comparison, knowledge: Knowledge) -> bool:
    """Whether "food is excluded from the plan" passes as "the plan excluded food", in order."""
    passive = _PASSIVE.fullmatch(c.reply)
    if not passive or not (c.lead_in or passive["tie"] == "by"):
        return False
    # "borrowed from members" does not say who borrows.
    if passive["tie"] in ("from", "in") and not passive["verb"].endswith("cluded"):
        return False
    if passive["tie"] and re.search(r" (?:by|from|in): ", c.sentence):  # it is passive already
        return False
    verb = re.sub(r"\b(?:is|are|be)\b", "", re.sub(r"(?<=is|re)n't", " not", passive["verb"]))
    patient = passive["object"][0].lower() + passive["object"][1:]
    active = Comparison(f"{passive['subject'] or ''} {verb} {patient}.", c.message, knowledge)
    in_order = active.used == sorted(active.used, key=lambda term: term.start)
    return in_order and not _first_broken(RULES, active)


def _first_broken(rules: Iterable[Callable[[Comparison], bool]], c: Comparison) -> str | None:
    return next((rule.__name__.replace("_", " ") for rule in rules if rule(c)), None)


def foreign_word(c: Comparison) -> bool:
    stock = Counter(term.stem for term in c.evidence) | Counter(lexicon.GLUE)
    title = terms_of(c.title)
    # A title may only confirm what the user named, and not if it is "Not covered" or "A and B".
    if all(term.stem != NOT and term.clause == 0 for term in title):
        stock |= Counter(term.stem for term in title if term.stem in c.asked)
    names = set(content_stems(" ".join(re.findall(r"(?<=[^.!?] )[A-Z]\w*", c.reply))))
    added = (c.said & lexicon.NEVER_ADDED) - c.known
    if any(term.stem == NOT for term in c.lead_in) and "; " in c.sentence:
        added -= {"or"}  # "Do not bring: a; b" is "do not bring a or b"
    return bool(
        Counter(term.stem for term in c.terms) - stock
        or names.difference(content_stems(f"{c.sentence} {c.title}"))
        or added
        or any(mark in c.reply and mark not in c.sentence for mark in ("?", '"', " '"))
    )


def loop(c: Comparison) -> bool:
    return loops(words(c.reply), words(c.sentence), lexicon.PREPOSITIONS)


def altered_literal(c: Comparison) -> bool:
    return bool(_literals(c.reply) - _literals(c.sentence))


def loops(said: list[str], known: list[str], common: frozenset[str] = frozenset()) -> bool:
    """A doubled word, or a pair of words said again, that the evidence does not account for.

    A pair with a `common` word may come twice, apart: "in the fridge and in the freezer".
    """
    allowed, pairs = Counter(pairwise(known)), list(pairwise(said))
    stutters = {pair for pair, later in zip(pairs, pairs[2:], strict=False) if pair == later}
    for pair, count in Counter(pairs).items():
        is_common = common.intersection(pair) and pair not in stutters
        if count > max(allowed[pair], (pair[0] != pair[1]) * (2 if is_common else 1)):
            return True
    return False


def _literals(text: str) -> set[str]:
    """Commands, addresses, paths and codes, which are wrong if one character is."""
    chunks = (chunk.strip(".,;:!?()\"'") for chunk in text.split())
    return {chunk for chunk in chunks if re.search(r"[/\\_@=|]|--|[a-z]\.\w\w|[a-zA-Z]\d", chunk)}


def _small_talk_fault(reply: str, message: str) -> str | None:
    stems = content_stems(lexicon.COURTESY_PHRASES.sub("ok", reply))
    if not stems or not lexicon.COURTESY.issuperset(stems) or loops(words(reply), []):
        return "claim in small talk"
    opens, closes = lexicon.OPENING.search, lexicon.CLOSING.search
    wrong_way = closes(reply) if opens(message) else opens(reply)
    return "wrong courtesy" if wrong_way and bool(opens(message)) != bool(closes(message)) else None
