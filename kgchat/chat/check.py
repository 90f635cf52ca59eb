"""The check of a sampled reply against its evidence.

A reply passes when it is made of its sentence's own words, joined as the sentence joins them, with
the sentence's negations, conditions and limits kept. The check is lexical and errs towards
refusing: a refused sample costs only another draw.
"""

import re
from collections import Counter
from itertools import pairwise

from kgchat.chat import lexicon
from kgchat.chat.terms import NOT, Term, terms_of
from kgchat.knowledge.words import content_stems, stem, words
from kgchat.models.colv.prompt import Knowledge

ENOUGH_SPAN_WORDS = 4  # of a long span, a reply may give this many
SUBJECT_WORDS = 2
_CONDITIONS = frozenset(map(stem, lexicon.CONDITIONS))


def fault(reply: str, message: str, knowledge: Knowledge | None) -> str | None:
    """Why the reply may not be shown, or None. Without knowledge it must be pure small talk."""
    said = words(reply)
    if not said:
        return "empty"
    if knowledge is None:
        if _loops(said, []):
            return "loop"
        return None if lexicon.COURTESY.issuperset(content_stems(reply)) else "claim in small talk"
    evidence = terms_of(knowledge.sentence.text)
    if problem := _foreign_matter(reply, knowledge, evidence):
        return problem
    pairs = _align(terms_of(reply), evidence)
    used = [source for _, source in pairs]
    span = [term for term in evidence if knowledge.start <= term.start < knowledge.end]
    asked = set(content_stems(message))
    known = words(knowledge.sentence.text)
    return (
        _missed_span(used, span, asked)
        or _lost_subject(reply, asked, _subjects(said, evidence, span, knowledge.sentence.text))
        or _altered_number_or_role(pairs)
        or _splice(used, evidence)
        or _altered_negation(used, evidence, knowledge.sentence.text)
        or _lost_qualifier(used, evidence)
        or _altered_modality(set(said), set(known))
    )


def _foreign_matter(reply: str, knowledge: Knowledge, evidence: list[Term]) -> str | None:
    sentence, title = knowledge.sentence.text, knowledge.sentence.title
    said, known = words(reply), words(sentence)
    # Words cannot show whether "yes" answers the question, so the reply must state the fact.
    if (
        said[0] in lexicon.VERDICTS
        and re.match(r"\W*\w+\s*([,.!]|\Z)", reply)
        and said[:1] != known[:1]
    ):
        return "unverifiable yes or no"
    if lexicon.FIRST_PERSON.intersection(said).difference(known):
        return "first person"
    if "?" in reply and "?" not in sentence:
        return "question"
    if _loops(said, known):
        return "loop"
    stock = Counter(term.stem for term in evidence)
    stock |= Counter(lexicon.GLUE) | Counter(t.stem for t in terms_of(title) if t.stem != NOT)
    if Counter(term.stem for term in terms_of(reply)) - stock:
        return "word not in the evidence"
    names = re.findall(r"(?<=[^.!?] )[A-Z]\w*", reply)
    if set(words(" ".join(names))).difference(
        re.findall(r"[^\W\d]+|\d+", f"{sentence} {title}".casefold())
    ):
        return "name not in the evidence"
    return "altered literal" if _literals(reply) - _literals(sentence) else None


def _literals(text: str) -> set[str]:
    """Commands, addresses and paths, which are wrong if one character is."""
    chunks = (chunk.strip(".,;:!?()\"'") for chunk in text.split())
    return {chunk for chunk in chunks if re.search(r"[/\\_@=|]|--|\w\.\w\w", chunk)}


def _loops(said: list[str], known: list[str]) -> bool:
    pairs, allowed = Counter(pairwise(said)), Counter(pairwise(known))
    return any(
        count + (pair[0] == pair[1]) > max(1, allowed[pair] + (pair[0] == pair[1]))
        for pair, count in pairs.items()
    )


def _align(reply: list[Term], evidence: list[Term]) -> list[tuple[Term, Term]]:
    """Pair the reply's terms with the evidence's, so that neighbours lie as close as they can."""
    paths: list[tuple[int, list[tuple[Term, int]]]] = [(0, [])]
    for term in reply:
        places = [place for place, source in enumerate(evidence) if source.stem == term.stem]
        paths = [
            min(
                ((cost + _jump(path, place), [*path, (term, place)]) for cost, path in paths),
                key=lambda option: option[0],
            )
            for place in places
        ] or paths
    return [(term, evidence[place]) for term, place in min(paths, key=lambda p: p[0])[1]]


def _jump(path: list[tuple[Term, int]], place: int) -> int:
    if not path:
        return 0
    return abs(place - path[-1][1] - 1) + 100 * any(place == taken for _, taken in path)


def _missed_span(used: list[Term], span: list[Term], asked: set[str]) -> str | None:
    news = [term for term in span if term.stem not in asked] or span
    given = {term.stem for term in used}
    numbers = [term.stem for term in news if term.is_number]
    enough = sum(term.stem in given for term in news) >= min(0.6 * len(news), ENOUGH_SPAN_WORDS)
    if not used or not enough or (len(numbers) <= 2 and not given.issuperset(numbers)):
        return "misses the span"
    return None


def _subjects(said: list[str], evidence: list[Term], span: list[Term], sentence: str) -> list[Term]:
    """The terms that say what the span is about: those that open its clause, or its sentence."""
    subjects = [term for term in evidence if span and term.clause == span[0].clause][:SUBJECT_WORDS]
    is_row = sentence.count(": ") > 1
    if is_row:  # "Store: Boise; Opens: 10:00" is about Boise
        return [t for t in evidence if t.clause == 0 and t.start > sentence.index(": ")]
    if lexicon.PRONOUNS.intersection(said).difference(words(sentence)):
        subjects += evidence[:SUBJECT_WORDS]
    return subjects


def _lost_subject(reply: str, asked: set[str], subjects: list[Term]) -> str | None:
    """A bare "it is free" is false when the user and the sentence mean different things."""
    named = asked | lexicon.GLUE | {term.stem for term in terms_of(reply)}
    return None if all(term.stem in named for term in subjects) else "lost subject"


def _altered_number_or_role(pairs: list[tuple[Term, Term]]) -> str | None:
    for term, source in pairs:
        if term.signs != source.signs or (source.unit and term.unit != source.unit):
            return "altered unit"
        if term.preposition and source.preposition and term.preposition != source.preposition:
            return "altered role"
    return None


def _splice(used: list[Term], evidence: list[Term]) -> str | None:
    """Starting in one clause and ending in the middle of another makes a claim of neither."""
    if sum(later.start < earlier.start for earlier, later in pairwise(used)) > 1:
        return "reordered"
    entered = {term.clause for term in used[:1]}
    for term in used:
        skipped = (t for t in evidence if t.clause == term.clause and t.start < term.start)
        if term.clause not in entered and any(t.stem not in lexicon.GLUE for t in skipped):
            return "spliced clauses"
        entered.add(term.clause)
    for earlier, later in pairwise(used):  # "5 to 7 days" is not "5 days"
        between = (t for t in evidence if earlier.start < t.start < later.start and t not in used)
        if earlier.clause == later.clause and any(term.is_number for term in between):
            return "spliced clauses"
    return None


def _altered_negation(used: list[Term], evidence: list[Term], sentence: str) -> str | None:
    for negation in (term for term in evidence if term.stem == NOT):
        opens_list = negation.start < sentence.find(":")
        scope = [
            term
            for term in evidence
            if term.start > negation.start and (opens_list or term.statement == negation.statement)
        ]
        if negation not in used:
            if any(term in scope or term.clause == negation.clause for term in used):
                return "lost negation"
        # One borrowed verb may stand between them: "not to Mexico" gives "not ship to Mexico".
        elif scope and scope[0] not in used[used.index(negation) + 1 :][:2]:
            return "moved negation"
    return None


def _lost_qualifier(used: list[Term], evidence: list[Term]) -> str | None:
    clauses, statements = {term.clause for term in used}, {term.statement for term in used}
    for term in evidence:
        if term.stem in lexicon.HEDGES and term.clause in clauses and term not in used:
            return "lost limit"
        # "X, but only if Y" restricts the statement before it as well.
        restricts = statements & {term.statement, term.statement - 1}
        if restricts and (term.stem in _CONDITIONS or term.stem == stem("only")):
            condition = (t for t in evidence if t.phrase == term.phrase and t.start >= term.start)
            if any(t not in used and t.stem not in lexicon.GLUE for t in condition):
                return "lost condition"
    return None


def _altered_modality(said: set[str], known: set[str]) -> str | None:
    permits = lexicon.UNCERTAIN | {"can"}
    hardened = known & lexicon.UNCERTAIN and not said & permits
    obliged = said & lexicon.OBLIGING - known
    softened = known & lexicon.OBLIGING and said & permits - known
    return "altered modality" if hardened or obliged or softened else None
