"""A sentence as the reply check reads it: content words, each with its clause and its marks."""

import re
from dataclasses import dataclass

from kgchat.chat import lexicon
from kgchat.knowledge.words import FUNCTION_WORDS, WORD, fold, stem

NOT = "not"  # the stem that every negation gets
_SIGNS = re.compile(r"[$€£¥%°<>≤≥+~]|(?<![\w)])[-−]\Z")


@dataclass(frozen=True)
class Term:
    stem: str
    start: int
    statement: int  # statements end at ";", ", and" and "but"
    phrase: int  # phrases also end at commas, dashes and brackets
    clause: int  # clauses also end at "and", "or" and "if"
    preposition: str  # the last of lexicon.DIRECTIONS since the term before
    is_number: bool
    signs: str  # around a number: "$", "%"
    unit: str  # the content word right after a number


def terms_of(text: str) -> list[Term]:
    terms = []
    statement = phrase = clause = end = 0
    preposition = ""
    matches = list(WORD.finditer(text))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        word, gap, end = fold(match[0]), text[end : match.start()], match.end()
        ends_statement = ";" in gap or word in lexicon.CONTRASTS or ("," in gap and word == "and")
        ends_phrase = ends_statement or bool(re.search(r"[,()—]| [-–] ", gap))
        statement, phrase = statement + ends_statement, phrase + ends_phrase
        clause += ends_phrase or word in lexicon.JOINERS or word in lexicon.CONDITIONS
        if word in lexicon.DIRECTIONS:
            preposition = word
        if word in FUNCTION_WORDS:
            continue
        is_number = word[0].isdigit() or word in lexicon.NUMBER_WORDS
        signs = unit = ""
        if is_number:
            signs = "".join(_SIGNS.findall(text[max(match.start() - 2, 0) : match.start()]))
            signs += "".join(re.findall(r"\A ?([%°€+])", text[end : end + 2]))
            adjacent = following and re.fullmatch(r"[ °-]*", text[end : following.start()])
            if following and adjacent and fold(following[0]) not in FUNCTION_WORDS:
                unit = _stem(fold(following[0]))
        place = (match.start(), statement, phrase, clause)
        terms.append(Term(_stem(word), *place, preposition, is_number, signs, unit))
        preposition = ""
    return terms


def _stem(word: str) -> str:
    return NOT if word in lexicon.NEGATIONS or word.endswith("n't") else stem(word)
