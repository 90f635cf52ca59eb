"""The ways in which a reply can depart from its sentence. Each rule is true of a bad reply."""

import re
from collections import Counter
from itertools import pairwise

from kgchat.chat import lexicon
from kgchat.chat.alignment import align
from kgchat.chat.terms import NOT, Term, terms_of
from kgchat.knowledge.words import content_stems, words
from kgchat.models.colv.prompt import Knowledge

ENOUGH_SPAN_SHARE = 0.6
ENOUGH_SPAN_WORDS = 4  # of a long span, a reply may give this many
SUBJECT_WORDS = 2


class Comparison:
    def __init__(self, reply: str, message: str, knowledge: Knowledge) -> None:
        self.reply, self.sentence = reply, knowledge.sentence.text
        self.title = knowledge.sentence.title
        self.said, self.known = set(words(reply)), set(words(self.sentence))
        self.terms, self.evidence = terms_of(reply), terms_of(self.sentence)
        self.span = [t for t in self.evidence if knowledge.start <= t.start < knowledge.end]
        self.asked = set(content_stems(message))
        self.pairs = align(self.terms, self.evidence)
        self.used = [source for _, source in self.pairs]
        self.clauses = {term.clause for term in self.used}

    def omits(self, terms: list[Term]) -> bool:
        return any(term not in self.used and term.stem not in lexicon.GLUE for term in terms)

    def leaves_unsaid(self, terms: list[Term]) -> bool:
        """Whether any of the terms is neither in the reply nor in the user's message."""
        named = self.asked | lexicon.GLUE | {term.stem for term in self.terms}
        return any(term.stem not in named for term in terms)


def foreign_word(c: Comparison) -> bool:
    stock = Counter(term.stem for term in c.evidence) | Counter(lexicon.GLUE)
    title = terms_of(c.title)
    # A title may only confirm what the user named, and not if it is "Not covered" or "A and B".
    if all(term.stem != NOT and term.clause == 0 for term in title):
        stock |= Counter(term.stem for term in title if term.stem in c.asked)
    names = set(content_stems(" ".join(re.findall(r"(?<=[^.!?] )[A-Z]\w*", c.reply))))
    return bool(
        Counter(term.stem for term in c.terms) - stock
        or names.difference(content_stems(f"{c.sentence} {c.title}"))
        or (c.said & lexicon.NEVER_ADDED) - c.known
        or ("?" in c.reply and "?" not in c.sentence)
    )


def loop(c: Comparison) -> bool:
    return loops(words(c.reply), words(c.sentence))


def altered_literal(c: Comparison) -> bool:
    return bool(_literals(c.reply) - _literals(c.sentence))


def missed_span(c: Comparison) -> bool:
    news = [term for term in c.span if term.stem not in c.asked] or c.span
    given = {term.stem for term in c.used}
    numbers = [term.stem for term in news if term.is_number]
    enough = min(ENOUGH_SPAN_SHARE * len(news), ENOUGH_SPAN_WORDS)
    lead_in = c.sentence.find(": ")  # alone, it says nothing of what it introduces
    too_few = (
        all(term.start < lead_in for term in c.used)
        or sum(term.stem in given for term in news) < enough
    )
    return too_few or (len(numbers) <= 2 and not given.issuperset(numbers))


def lost_subject(c: Comparison) -> bool:
    """A bare "it is free" is false when the user and the sentence mean different things."""
    if c.sentence.count(": ") > 1:  # the row "Store: Boise; Opens: 10:00" is about Boise
        first_value = c.sentence.index(": ")
        return c.leaves_unsaid([t for t in c.evidence if t.clause == 0 and t.start > first_value])
    clause = [term for term in c.evidence if c.span and term.clause == c.span[0].clause]
    subjects = clause[:SUBJECT_WORDS]
    if (c.said & lexicon.PRONOUNS) - c.known:
        subjects += c.evidence[:SUBJECT_WORDS]
    return c.leaves_unsaid(subjects)


def altered_unit(c: Comparison) -> bool:
    return any(
        term.signs != source.signs
        or (source.unit and term.unit != source.unit)
        or (source.is_number and "about" in source.after - term.after)
        for term, source in c.pairs
    )


def altered_role(c: Comparison) -> bool:
    """Who does what to whom: "we pay" is not "you pay", nor "manages" "is managed by"."""
    we, you = lexicon.PARTIES
    for term, source in c.pairs:
        added, lost = term.after - source.after, source.after - term.after
        if (added & we and lost & you) or (added & you and lost & we) or "by" in added:
            return True
        if added & lexicon.DIRECTIONS and lost & lexicon.DIRECTIONS:
            return True
        if "and" in added and "or" in lost:
            return True
    verbs, known = (lexicon.LIGHT_VERBS & {t.stem for t in ts} for ts in (c.terms, c.evidence))
    replaced = any(t.stem in known - verbs and t.clause in c.clauses for t in c.evidence)
    return replaced and bool(verbs - known)  # "you get $20" is not "it costs $20"


def reordered(c: Comparison) -> bool:
    """One phrase may move to the front, together with the word that ties it to the rest."""
    jumps = [(moved, back) for moved, back in pairwise(c.used) if back.start < moved.start]
    if len(jumps) != 1:
        return bool(jumps)
    (term, source), (_, back) = c.pairs[0], jumps[0]
    place = c.evidence.index(source)
    if place - c.evidence.index(back) <= 1:  # neighbours changed places, or the phrase moved inside
        return False
    ties = source.after & lexicon.TIES
    opens_clause = c.evidence[place - 1].clause != source.clause
    is_cut_loose = not (ties or opens_clause or source.stem in lexicon.HEDGES)
    return is_cut_loose or bool(ties - term.after)


def spliced_clauses(c: Comparison) -> bool:
    """Starting in one clause and ending in the middle of another makes a claim of neither."""
    entered = {term.clause for term in c.used[:1]}
    for term in c.used:
        if term.clause not in entered:
            clause = [other for other in c.evidence if other.clause == term.clause]
            skipped = [other for other in clause if other.start < term.start]
            if any(other.stem not in lexicon.GLUE for other in skipped):
                return True
            if c.omits([other for other in clause if other.is_number]):
                return True
        entered.add(term.clause)
    return any(  # "5 to 7 days" is not "5 days"
        c.omits([t for t in c.evidence if t.is_number and earlier.start < t.start < later.start])
        for earlier, later in pairwise(c.used)
        if earlier.clause == later.clause
    )


def altered_negation(c: Comparison) -> bool:
    for negation in (term for term in c.evidence if term.stem == NOT):
        opens_list = negation.start < c.sentence.find(": ")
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
    left_out = [term for term in c.evidence if term.start > end]
    reach = next((t.start for t in left_out[1:] if t.after & lexicon.RELATIVES), len(c.sentence))
    in_use = [term for term in c.evidence if term.clause in c.clauses and term.start < reach]
    narrowing = [term for term in in_use if term.after & lexicon.NARROWING]
    opening = [term for term in c.evidence if term.phrase == 0]
    if opening and (opening[0].after & lexicon.FRONTING or opening[0].stem in lexicon.HEDGES):
        is_fronted = any(term.phrase > 0 and term.statement == 0 for term in c.used)
        narrowing += opening if is_fronted else []
    return (
        c.omits([term for term in in_use if term.stem in lexicon.HEDGES])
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
        # "X, but only if Y" restricts the statement before it, and an opening "If" all after it.
        reaches = term == c.evidence[0] or statements & {term.statement, term.statement - 1}
        if restricts and reaches:
            rest = [t for t in c.evidence if t.phrase == term.phrase and t.start >= term.start]
            if c.omits(rest):
                return True
    return False


def altered_mood_or_tense(c: Comparison) -> bool:
    permitted = any(t.after & lexicon.PERMITTING for t in c.evidence if t.clause in c.clauses)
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


RULES = (
    foreign_word,
    loop,
    altered_literal,
    missed_span,
    lost_subject,
    altered_unit,
    altered_role,
    reordered,
    spliced_clauses,
    altered_negation,
    lost_limit,
    lost_condition,
    altered_mood_or_tense,
)


def loops(said: list[str], known: list[str]) -> bool:
    """A doubled word, or a pair of words said again, that the evidence does not account for."""
    allowed = Counter(pairwise(known))
    return any(
        count > max(allowed[first, second], first != second)
        for (first, second), count in Counter(pairwise(said)).items()
    )


def _literals(text: str) -> set[str]:
    """Commands, addresses, paths and codes, which are wrong if one character is."""
    chunks = (chunk.strip(".,;:!?()\"'") for chunk in text.split())
    return {chunk for chunk in chunks if re.search(r"[/\\_@=|]|--|[a-z]\.\w\w|[a-zA-Z]\d", chunk)}
