"""A reply must keep what qualifies its claim. Each rule is true of a bad reply."""

import re

from kgchat.chat import lexicon
from kgchat.chat.alignment import Comparison
from kgchat.chat.terms import ITEM_WORDS, NOT, Term, apposition_in, relative_in


def altered_negation(c: Comparison) -> bool:
    for negation in (term for term in c.evidence if term.stem == NOT):
        opens_list = negation in c.lead_in
        later = [term for term in c.evidence if term.start > negation.start]
        scope = [term for term in later if opens_list or term.statement == negation.statement]
        if negation in c.used:
            # One borrowed verb may stand between them: "not to Hull" gives "not deliver to Hull".
            if scope and scope[0] not in c.used[c.used.index(negation) + 1 :][:2]:
                return True
        elif negation.clause in c.clauses or any(term in scope for term in c.used):
            return True
        elif "but" in negation.after:  # it may carve an exception out of what the reply says
            kinds = {term.stem for term in scope} & {term.stem for term in c.used}
            if kinds or c.known & lexicon.UNIVERSALS:
                return True
    return False


def lost_limit(c: Comparison) -> bool:
    # A relative clause on a word that the reply leaves out limits nothing that the reply says.
    end = max((term.start for term in c.used), default=0)
    left_out = [term for term in c.evidence if term.start > end] if c.used else []
    reach = next((t.start for t in left_out[1:] if t.after & lexicon.RELATIVES), len(c.sentence))
    in_use = [term for term in c.evidence if term.clause in c.clauses and term.start < reach]
    relative = relative_in(apposition_in(c.sentence))
    if not any(term in c.used for term in relative):  # a description holds without it
        in_use = [term for term in in_use if term not in relative]
    if left_out and left_out[0].stem == "after" and re.fullmatch(r"1\d{3}", c.used[-1].word):
        in_use = [term for term in in_use if term.start <= end]  # "sank in 1912 after a storm"
    narrowing = [term for term in in_use if _narrows(c, term)]
    opening = [term for term in c.evidence if term.phrase == 0]
    # "Each Sunday, ..." limits what follows, but "Each kit holds" is a subject.
    is_subject = (
        opening and opening[0].stem in ("each", "everi") and (c.lead_in or opening[ITEM_WORDS:])
    )
    if opening and not is_subject and (opening[0].after & lexicon.FRONTING or opening[0].is_hedge):
        is_fronted = any(term.phrase > 0 and term.statement == 0 for term in c.used)
        narrowing += opening if is_fronted else []
    return (
        c.omits(term for term in in_use if term.is_hedge and not _is_idiom(c, term))
        or c.leaves_unsaid(narrowing)
        or any("some" in source.after - term.after for term, source in c.pairs)
    )


def lost_condition(c: Comparison) -> bool:
    statements = {term.statement for term in c.used}
    phrases = [
        found.span() for found in lexicon.RESTRICTORS_IN_PHRASES.finditer(c.sentence.lower())
    ]
    for term in c.evidence:
        restricts = term.stem in lexicon.RESTRICTORS or any(a <= term.start < b for a, b in phrases)
        if "when" in term.after:  # a grammar word, so its clause's first term stands for it
            restricts = True
            if term in c.used and not c.said & (lexicon.CONDITIONS | {"after", "as", "while"}):
                return True
        if term.word == "once" and term.after & (lexicon.COPULAS | {"which", "at"}):
            continue  # "was once used" is no condition
        # "X, but only if Y" restricts the statement before it, and an opening "If" all after it.
        opens = term == c.evidence[0] or term in c.lead_in
        reaches = opens or statements & {term.statement, term.statement - 1}
        if restricts and reaches:
            rest = [t for t in c.evidence if t.phrase == term.phrase and t.start >= term.start]
            if c.omits(rest):
                return True
    return False


def altered_mood_or_tense(c: Comparison) -> bool:
    in_use = [term for term in c.evidence if term.clause in c.clauses]
    if not any(term in c.used for term in relative_in(in_use)):  # "birds that can talk"
        in_use = [term for term in in_use if term not in relative_in(in_use)]
    permitted = any(term.after & lexicon.PERMITTING for term in in_use)
    permits = c.said & lexicon.PERMITTING
    if (
        permitted
        and lexicon.OBLIGATION.search(c.reply)
        and not lexicon.OBLIGATION.search(c.sentence)
    ):
        return True
    if (permitted and not permits) or ("must" in c.known and permits - c.known):
        return True
    clauses = {term.clause for term in c.span}
    verbs = {word for term in c.evidence if term.clause in clauses for word in term.after}
    return any(
        verbs & tense and not c.known & other and c.said & other
        for tense, other in ((lexicon.PAST, lexicon.PRESENT), (lexicon.PRESENT, lexicon.PAST))
    )


def _narrows(c: Comparison, term: Term) -> bool:
    """Not in "known for its temples", nor the adjective in "played on a square grid"."""
    following = [other for other in c.used if c.follows(other, term) and other.gap == " "]
    is_detail = re.search(r" (?:his|her|its) ", term.gap) or (following and " on a" in term.gap)
    return bool(term.after & lexicon.NARROWING) and not is_detail


def _is_idiom(c: Comparison, hedge: Term) -> bool:
    return c.sentence[: hedge.start + len(hedge.word)].endswith(("named after", "made up"))
