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
from kgchat.chat.terms import (
    ITEM_WORDS,
    NOT,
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


def _narrows(c: Comparison, term: Term) -> bool:
    """Not in "known for its temples", nor the adjective in "played on a square grid"."""
    following = [other for other in c.used if c.follows(other, term) and other.gap == " "]
    is_detail = re.search(r" (?:his|her|its) ", term.gap) or (following and " on a" in term.gap)
    return bool(term.after & lexicon.NARROWING) and not is_detail


def _is_idiom(c: Comparison, hedge: Term) -> bool:
    return c.sentence[: hedge.start + len(hedge.word)].endswith(("named after", "made up"))
