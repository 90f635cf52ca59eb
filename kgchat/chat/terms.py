"""A sentence as the reply check reads it: content words, each with its clause and its marks."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from kgchat.chat import lexicon
from kgchat.knowledge.words import FUNCTION_WORDS, WORD, fold, stem

NOT = "not"  # the stem that every negation gets
ITEM_WORDS = 4  # anything longer is taken for a clause
_PHRASE_BREAK = re.compile(r"[,()—]| [-–] |: ")
_OPENING_ASIDE = re.compile(r"[^,(]*, (?:which|also known) ")
_SIGN_BEFORE = re.compile(r"[^\w\s] ?\Z")
_MINUS = re.compile(r"(?<![\w)])[-−]\Z")


class Term(NamedTuple):
    stem: str
    word: str  # as written
    gap: str  # all text since the term before
    start: int
    statement: int  # statements end at ";", ", and" and "but"
    phrase: int  # phrases also end at commas, colons, dashes and brackets
    clause: int  # clauses also end at "and", "or" and "if"
    after: frozenset[str]  # the function words since the term before
    is_number: bool
    signs: str  # around a number: "$", "%"
    unit: str  # the content word right after a number

    @property
    def is_name(self) -> bool:
        return self.word[0].isupper() and bool(self.gap) and ". " not in self.gap

    @property
    def is_hedge(self) -> bool:
        return self.stem in lexicon.HEDGES and self.word.lower() not in lexicon.NOT_HEDGES

    @property
    def kind(self) -> str:
        """What numbers that could be mistaken for each other share: "£", "km", "0000", "0:00"."""
        return self.signs or self.unit or re.sub(r"\d+(?=:)|\d", "0", self.word)


@lru_cache(maxsize=64)  # every sample of a turn is checked against the same sentence
def terms_of(text: str) -> tuple[Term, ...]:
    terms: list[Term] = []
    statement = phrase = clause = end = 0
    after: list[str] = []
    matches = list(WORD.finditer(text))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        word, gap, end = fold(match[0]), text[end : match.start()], match.end()
        ends_statement = ";" in gap or word in lexicon.CONTRASTS or ("," in gap and word == "and")
        ends_phrase = ends_statement or bool(_PHRASE_BREAK.search(gap))
        statement, phrase = statement + ends_statement, phrase + ends_phrase
        clause += ends_phrase or word in lexicon.JOINERS or word in lexicon.CONDITIONS
        if not _is_content(match):
            after.append(word)
            continue
        is_number = word[0].isdigit() or word in lexicon.NUMBER_WORDS
        marks = (_signs(match), _unit(match, following)) if is_number else ("", "")
        place = (match.start(), statement, phrase, clause)
        since = text[terms[-1].start + len(terms[-1].word) if terms else 0 : match.start()]
        terms.append(
            Term(_stem(word), match[0], since, *place, frozenset(after), is_number, *marks)
        )
        after = []
    return tuple(terms)


def main_clause(text: str, term: Term) -> list[Term]:
    """The term's clause, with its subject put back if an aside stands between them."""
    head, clause = ([t for t in terms_of(text) if t.clause == n] for n in (0, term.clause))
    first, is_relative = clause[0], _OPENING_ASIDE.match(text)
    has_aside = not _has_verb(head) and (is_relative or apposition_in(text))
    if has_aside and first.phrase == 1:  # it is about what it follows
        return head
    resumes = re.match(r"(?:\),?|,) (?:is|are|was|were|has|have|can) ", first.gap) or (
        has_aside and first.phrase == 2 and first.gap == ", "
    )
    clause = head + clause if resumes and not _has_verb(head) else clause
    return [other for other in clause if other.word not in lexicon.CONTRASTS]


def verb_of(clause: Sequence[Term]) -> Term | None:
    """The word after the subject, unless it looks like a noun."""
    place = len(subject_of(clause))
    if place == len(clause) or clause[place].word[0].isupper() or clause[place].is_number:
        return None
    verb = clause[place]
    if place == 1:
        return None if verb.after & lexicon.ARTICLES else verb
    # A longer subject may go on, so ask for a further sign.
    has_object = any(term.after or term.is_number for term in clause[place + 1 :][:1])
    is_marked = verb.word.endswith(("ed", "s")) or "," in verb.gap
    is_marked = is_marked or (clause[1].word.endswith("s") and bool(has_object or verb.after))
    return verb if is_marked and verb.after <= lexicon.AUXILIARIES else None


def subject_of(clause: Sequence[Term]) -> list[Term]:
    """The first word of a clause, and the second unless it looks like the start of a predicate."""
    if len(clause) < 2:
        return list(clause)
    first, second = clause[:2]
    is_plural = re.search(r"[^su']s\Z", first.word) and second.word.islower()
    third = clause[2].after if clause[2:] else frozenset()
    is_verb = (is_plural or second.word.endswith("ed")) and not third & lexicon.AUXILIARIES
    is_verb = is_verb or (second.stem in lexicon.STAND_INS and not third & lexicon.AUXILIARIES)
    is_verb = is_verb or (second.word.endswith("s") and bool(third) and third <= lexicon.ARTICLES)
    is_cut_off = second.after & lexicon.AUXILIARIES or second.phrase != first.phrase
    return [first] if is_cut_off or (is_verb and not second.after) else [first, second]


@lru_cache(maxsize=64)
def lists_in(text: str) -> list[list[list[Term]]]:
    """The items of "Bring: a; b" and of "a, b and c"."""
    terms = terms_of(text)
    if text.count(": ") == 1 and "; " in text.partition(": ")[2]:
        listed = [term for term in terms if term.start > text.index(": ")]
        places = groupby(listed, lambda term: text.count(";", 0, term.start))
        return [[list(item) for _, item in places]]
    lists: list[list[list[Term]]] = []
    run: list[list[Term]] = []
    clauses = [list(clause) for _, clause in groupby(terms, lambda term: term.clause)]
    for before, clause in pairwise(clauses):
        joint = re.fullmatch(r"(,| and|, and| or|, or)(?: an?| the| your| by)? \W?", clause[0].gap)
        is_last = run and joint and "," not in joint[1]  # the sentence may go on after it
        # No list starts at the end of an aside or of another list, nor is "a, and b" one.
        ends_aside = before[-1] in _set_off(text) or (
            _OPENING_ASIDE.match(text) and before[-1].phrase == 1 and clause[0].word.endswith("s")
        )
        ends_list = lists and before[0] in lists[-1][-1]
        may_go_on = run or not (ends_aside or ends_list or clause[0].gap.startswith(", and"))
        if not (joint and may_go_on and _is_item(clause[:2] if is_last else clause)):
            run = []
            continue
        # The first item has no mark before it, so take it to be as long as the second.
        run = [*(run or [before[-len(clause) :]]), clause[:ITEM_WORDS]]
        if joint[1] != ",":
            lists.append(run)
            run = []
    return lists


@lru_cache(maxsize=64)
def apposition_in(text: str) -> list[Term]:
    """What describes the subject in "Tofu, a food that comes from China, is soft"."""
    aside = _set_off(text)
    is_item = any(t in item for items in lists_in(text) for item in items[1:] for t in aside[:1])
    return [] if is_item else aside


def _is_item(clause: Sequence[Term]) -> bool:
    """A short noun phrase, and not "spread by touch" or "pushing the sheet"."""
    first, rest = clause[0], clause[1:]
    is_plain = all(term.after <= {"of"} for term in rest) and not _has_verb(clause)
    is_verb = first.stem == NOT or (len(rest) > 1 and first.word.endswith(("ing", "ed", "ly")))
    return is_plain and not is_verb and len(clause) < ITEM_WORDS + any(t.is_number for t in clause)


def _set_off(text: str) -> list[Term]:
    head, aside = ([term for term in terms_of(text) if term.phrase == n] for n in (0, 1))
    if not (head and aside) or _has_verb(head) or head[0].after - lexicon.ARTICLES:
        return []
    return aside if re.match(r", (?:an?|the) ", aside[0].gap) else []


def relative_in(terms: Sequence[Term]) -> Sequence[Term]:
    """The terms from the first "that" or "who" on."""
    starts = (at for at, term in enumerate(terms) if at and term.after & {"that", "who"})
    return terms[next(starts, len(terms)) :]


def _has_verb(clause: Sequence[Term]) -> bool:
    """A guess, from its length, an auxiliary, or an object as in "pull the sheet"."""
    return len(clause) > ITEM_WORDS or any(
        later.after & lexicon.AUXILIARIES
        or later.stem in lexicon.LIGHT_VERBS
        or (later.after and later.after <= lexicon.ARTICLES)
        or (term.word.endswith("ed") and (later.after or later.is_number))
        for term, later in pairwise(clause)
    )


def _is_content(match: re.Match[str]) -> bool:
    """Function words are content in "the US", "Platform A", "in May" and "9 am"."""
    word, before = match[0], match.string[max(match.start() - 2, 0) : match.start()]
    is_name = word[0].isupper() and word != "I" and re.fullmatch(r"\w ", before)
    is_cell = before == ": " and re.match(r"May\b|[A-Z]+(?:;|\Z)", match.string[match.start() :])
    is_time = word == "am" and re.search(r"\d", before)
    return bool(fold(word) not in FUNCTION_WORDS or is_name or is_cell or is_time)


def _signs(number: re.Match[str]) -> str:
    before = number.string[max(number.start() - 2, 0) : number.start()]
    around = "".join(_SIGN_BEFORE.findall(before)) + number.string[number.end() :][:2].lstrip()[:1]
    symbols = (c for c in around if unicodedata.category(c) in ("Sc", "Sm", "So") or c == "%")
    return "-" * bool(_MINUS.search(before)) + "".join(symbols)


def _unit(number: re.Match[str], following: re.Match[str] | None) -> str:
    if following and re.fullmatch(r"[ °-]*", number.string[number.end() : following.start()]):
        is_unit = _is_content(following) and following[0] not in ("after", "because", "but")
        return _stem(fold(following[0])) if is_unit else ""
    return ""


def _stem(word: str) -> str:
    is_negation = word in lexicon.NEGATIONS or word.endswith("n't")
    return NOT if is_negation else stem(lexicon.IRREGULAR.get(word, word))
