"""The ways in which a reply can depart from its sentence. Each rule is true of a bad reply."""

import re
from itertools import pairwise

from kgchat.chat import lexicon
from kgchat.chat.alignment import (
    Comparison,
    added_preposition,
    lost_preposition,
    moved_adverb,
    moved_name,
    reordered,
)
from kgchat.chat.qualifiers import (
    altered_mood_or_tense,
    altered_negation,
    lost_condition,
    lost_limit,
)
from kgchat.chat.terms import (
    Term,
    apposition_in,
    lists_in,
    relative_in,
    subject_of,
    terms_of,
    verb_of,
)

ENOUGH_SPAN_SHARE = 0.6
ENOUGH_SPAN_WORDS = 3  # of a long span, a reply may give this many


def missed_span(c: Comparison) -> bool:
    text = c.sentence
    main = [t for t in c.span if text.count("(", 0, t.start) == text.count(")", 0, t.start)]
    news = [term for term in main or c.span if term.stem not in c.asked] or c.span
    given = {term.stem for term in c.used}
    numbers = [term.stem for term in news if term.is_number]
    enough = min(ENOUGH_SPAN_SHARE * len(news), ENOUGH_SPAN_WORDS)
    if len(news) > ENOUGH_SPAN_WORDS and not _is_question(c.message):
        enough = ENOUGH_SPAN_WORDS - 1  # a remark asks for no particular part
    too_few = (
        all(term in c.lead_in for term in c.used)  # it says nothing of what it introduces
        or sum(term.stem in given for term in news) < enough
    )
    return too_few or (len(numbers) <= 2 and not given.issuperset(numbers))


def cut_list(c: Comparison) -> bool:
    """Part of a list passes for the whole, unless the user chose the item or asked nothing."""
    is_polar = lexicon.POLAR_QUESTION.search(c.message)
    is_open = lexicon.OPEN_QUESTION.search(c.message) or ("?" in c.message and not is_polar)
    for items in lists_in(c.sentence):
        given = [item for item in items if any(t in c.used for t in item)]
        named = [item for item in items if all(t.stem in c.asked for t in item)]
        joints = [t.after for t, source in c.pairs if any(source in item for item in given)]
        is_several = len(given) > 1 + (given[:1] == items[:1] and items[0][-1] not in c.used)
        is_joined = any(after & {"and", "or"} for after in joints)
        if is_several and not is_joined and c.used[-1] in given[-1]:
            return True
        in_span = sum(any(t in c.span for t in item) for item in items)
        # "and takes six weeks" looks like an item too, so a pair needs a further sign.
        last = items[-1]
        is_noun = len(last) <= (2 if last[0].after & lexicon.ARTICLES else 1)
        is_list = in_span and (len(items) > 2 or in_span > 1 or c.lead_in or is_noun)
        is_cut = is_list and 0 < len(given) < len(items)
        if (
            is_cut
            and not any(item in given for item in named)
            and (is_open or (named and is_polar))
        ):
            return True
    return False


def cut_whole(c: Comparison) -> bool:
    """Brass does not consist of copper, if it consists of copper and zinc."""
    for whole in (term for term in c.used if term.stem in lexicon.WHOLES):
        joined = [t for t in c.evidence if t.start > whole.start and "and" in t.after]
        if c.omits(joined if whole.stem != "both" else joined[:1]):
            return True
    return False


def lost_correction(c: Comparison) -> bool:
    """What the sentence holds against the user's words must be said, wherever the span lies."""
    unanswered = c.asked - {term.stem for term in c.used}
    for term in c.evidence:
        is_left_out = term.stem in lexicon.CORRECTIVES and term not in c.used
        if is_left_out and (term in c.span or unanswered & {t.stem for t in c.clause_of(term)}):
            return True
    # Asked of York, "we go to York, but not to Hull" is not answered by its second half.
    named = {t.statement for t in c.evidence if t.is_name and t.stem in unanswered}
    if named and c.known & lexicon.CONTRASTS and c.used and c.used[-1].statement not in named:
        return True
    known = {term.stem for term in c.evidence}
    for guess in (t for t in terms_of(c.message) if t.stem not in known):
        right = [t for t in c.evidence if guess.is_number and t.is_number and t.kind == guess.kind]
        right += [t for t in c.span if guess.is_name and t.is_name and t.stem not in c.asked]
        if right and not any(term in c.used for term in right):
            return True
    return False


def lost_subject(c: Comparison) -> bool:
    """A bare "it is free" is false when the user and the sentence mean different things."""
    clause = c.main_clause
    subjects = subject_of(clause)
    verb = next((at for at, t in enumerate(clause) if t.after & lexicon.AUXILIARIES), 0)
    if clause[:1] and clause[0] in c.used:  # "water in old houses is hard" is not about all water
        subjects += [t for t in clause[1:verb] if t.after & {"in", "with", "from", "at"}]
    if (c.said & lexicon.PRONOUNS) - c.known:
        subjects += subject_of(c.evidence)
    if c.sentence.count(": ") > 1:  # the row "Store: Boise; Opens: 10:00" is about Boise
        subjects = [t for t in c.evidence if t.statement == 0 and t not in c.lead_in]
    implied = lexicon.ADDRESSEES if c.said & lexicon.PARTIES[1] else frozenset()
    implied |= lexicon.PLACEHOLDERS if c.lead_in else frozenset()
    return c.leaves_unsaid(term for term in subjects if term.stem not in implied)


def lost_verb(c: Comparison) -> bool:
    """Without its verb, "trams replaced buses" becomes "trams are buses"."""
    clause = c.main_clause
    if not (verb := verb_of(clause)):
        return False
    rest = clause[clause.index(verb) :]
    objects = [term for term in rest[1:] if term not in relative_in(rest)]
    has_agent = any("by" in term.after for term in objects)  # "is held by glue" is not "is glue"
    is_replaced = not has_agent and c.said & lexicon.STAND_INS.get(verb.stem, frozenset())
    return (
        not is_replaced
        and c.leaves_unsaid([verb])
        and (not objects or any(term in c.used for term in objects))
    )


def replaced_participle(c: Comparison) -> bool:
    """A light verb may not stand for one that says more: "grilled" is not "used"."""
    added = {t.word for t in c.terms if t.word in ("used", "taken", "needed")} - c.known
    return bool(added) and any(
        term.word.endswith("ed") and term not in c.used and term.clause in c.clauses
        for term in c.evidence
        if not added & lexicon.STAND_INS.get(term.stem, frozenset())
    )


def altered_unit(c: Comparison) -> bool:
    return any(
        term.signs != source.signs
        or (source.unit and term.unit != source.unit)
        or (source.is_number and "about" in source.after - term.after)
        or (source.is_number and _changes_preposition(term, source))
        for term, source in c.pairs
    )


def _changes_preposition(term: Term, source: Term) -> bool:
    """ "For 9 hours" is not "in 9 hours"."""
    said, known = (t.after & lexicon.PREPOSITIONS - {"of"} for t in (term, source))
    return bool(said and known and said.isdisjoint(known))


def altered_role(c: Comparison) -> bool:
    """Who does what to whom: "we pay" is not "you pay", nor "manages" "is managed by"."""
    we, you = lexicon.PARTIES
    for term, source in c.pairs:
        added, lost = term.after - source.after, source.after - term.after
        if (added & we and lost & you) or (added & you and lost & we):
            return True
        if "by" in added and not any("by" in t.after for t in c.modifiers_of(source)):
            return True
        if added & lexicon.DIRECTIONS and lost & lexicon.DIRECTIONS:
            return True
        if "and" in added and "or" in lost:
            return True
    for (verb, own), (term, source) in pairwise(c.pairs):  # a change of voice, in the same order
        is_object = c.follows(source, own) or c.lead_in[-1:] == [own]
        if is_object and verb.word != own.word:
            is_passive = verb.word.endswith("ed") and (verb.after - own.after) & lexicon.COPULAS
            if (
                is_passive and not source.after & lexicon.TIES
            ) or "by" in source.after - term.after:
                return True
    verbs, known = (lexicon.LIGHT_VERBS & {t.stem for t in ts} for ts in (c.terms, c.evidence))
    replaced = any(t.stem in known - verbs and t.clause in c.clauses for t in c.evidence)
    return replaced and bool(verbs - known)  # "you get $20" is not "it costs $20"


def spliced_clauses(c: Comparison) -> bool:
    """Starting in one clause and ending in the middle of another makes a claim of neither."""
    entered = {term.clause for term in c.used[:1]}
    for term in c.used:
        if term.clause not in entered:
            clause = c.clause_of(term)
            skipped = [
                t for t in clause if t.start < term.start and t.word not in lexicon.CONTRASTS
            ]
            if any(t.stem not in lexicon.GLUE for t in skipped) and not _may_skip(c, term, skipped):
                return True
            ends_list = any(len(i) > 2 and term in i[-1] for i in lists_in(c.sentence))
            if c.omits(t for t in clause if t.is_number and (t.signs or not ends_list)):
                return True
        entered.add(term.clause)
    return any(  # "5 to 7 days" is not "5 days"
        earlier.start < term.start < later.start
        and not (earlier.word.endswith("ed") and re.match(r" in \d{4}\Z", term.gap + term.word))
        for earlier, later in pairwise(c.used)
        for term in c.evidence
        if earlier.clause == later.clause and term.is_number and term not in c.used
    )


RULES = (
    missed_span,
    lost_subject,
    lost_verb,
    replaced_participle,
    altered_unit,
    altered_role,
    reordered,
    spliced_clauses,
    altered_negation,
    lost_limit,
    lost_condition,
    altered_mood_or_tense,
    lost_preposition,
    added_preposition,
    moved_adverb,
    moved_name,
    cut_list,
    cut_whole,
    lost_correction,
)


def _is_question(message: str) -> bool:
    patterns = (lexicon.OPEN_QUESTION, lexicon.POLAR_QUESTION)
    return "?" in message or any(pattern.search(message) for pattern in patterns)


def _may_skip(c: Comparison, term: Term, skipped: list[Term]) -> bool:
    """Whether a reply may enter a clause at this term, past the words before it."""
    if term in relative_in(apposition_in(c.sentence))[:1]:  # "Tofu, a food that comes from China"
        return not any(other.after for other in skipped[1:])  # unless a nearer noun is meant
    # Adjectives may go, but not from a new subject: ", the tough tissue", "a sweet, thick paste".
    clause, before = c.clause_of(term), c.evidence[c.evidence.index(skipped[0]) - 1]
    opens_noun = re.fullmatch(r", (?:an?|the) ", skipped[0].gap) or (
        skipped[0].gap == ", " and before.after & lexicon.ARTICLES and before in c.used
    )
    is_plain = not any(
        t.is_number or (t.after & lexicon.AUXILIARIES and not t.after & lexicon.RELATIVES)
        for t in clause
    )
    return bool(opens_noun) and is_plain and skipped == c.modifiers_of(term)
