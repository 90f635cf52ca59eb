"""A sentence as the reply check reads it: content words, each with its clause and its marks."""

import re
import unicodedata
from dataclasses import dataclass

from kgchat.chat import lexicon
from kgchat.knowledge.words import FUNCTION_WORDS, WORD, fold, stem

NOT = "not"  # the stem that every negation gets
_PHRASE_BREAK = re.compile(r"[,()—]| [-–] ")
_SIGN_BEFORE = re.compile(r"[^\w\s] ?\Z")
_MINUS = re.compile(r"(?<![\w)])[-−]\Z")


@dataclass(frozen=True)
class Term:
    stem: str
    start: int
    statement: int  # statements end at ";", ", and" and "but"
    phrase: int  # phrases also end at commas, dashes and brackets
    clause: int  # clauses also end at "and", "or" and "if"
    after: frozenset[str]  # the function words since the term before
    is_number: bool
    signs: str  # around a number: "$", "%"
    unit: str  # the content word right after a number


def terms_of(text: str) -> list[Term]:
    terms = []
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
        terms.append(Term(_stem(word), *place, frozenset(after), is_number, *marks))
        after = []
    return terms


def _is_content(match: re.Match[str]) -> bool:
    """Function words are content in "the US", "Platform A", "in May" and "9 am"."""
    word, before = match[0], match.string[max(match.start() - 2, 0) : match.start()]
    is_name = word[0].isupper() and word != "I" and re.fullmatch(r"\w ", before)
    is_time = word == "am" and re.search(r"\d", before)
    return bool(fold(word) not in FUNCTION_WORDS or is_name or is_time)


def _signs(number: re.Match[str]) -> str:
    before = number.string[max(number.start() - 2, 0) : number.start()]
    around = "".join(_SIGN_BEFORE.findall(before)) + number.string[number.end() :][:2].lstrip()[:1]
    symbols = (c for c in around if unicodedata.category(c) in ("Sc", "Sm", "So") or c == "%")
    return "-" * bool(_MINUS.search(before)) + "".join(symbols)


def _unit(number: re.Match[str], following: re.Match[str] | None) -> str:
    if following and re.fullmatch(r"[ °-]*", number.string[number.end() : following.start()]):
        return _stem(fold(following[0])) if _is_content(following) else ""
    return ""


def _stem(word: str) -> str:
    return NOT if word in lexicon.NEGATIONS or word.endswith("n't") else stem(word)
