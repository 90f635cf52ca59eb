"""Words as the index, the labels and the reply check all see them."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

# A number keeps its inner punctuation ("6.50", "9:00"), and a word its apostrophe.
WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?")
HAN = re.compile(r"[\u3400-\u9fff]")
MAX_TEXT_CHARS = 600


def vocabulary(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FUNCTION_WORDS = vocabulary(
    """a an the this that these those there here it its they them their he him his she her
    i me my we us our you your yourself itself is are was were be been being am do does did
    have has had having will would can could shall should may might must of to in on at by for
    with from as into about and or but so also too then than what which who whom whose when where
    why how it's that's there's they're he's she's i'm we're you're you'll we'll it'll they'll
    you've we've they've you'd what's any some just please"""
)

_stem = lru_cache(maxsize=1 << 16)(Stemmer("english").stemWord)


def fold(word: str) -> str:
    return word.casefold().replace("’", "'")


def words(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


def stem(word: str) -> str:
    return str(_stem(word))


def inflections(word: str) -> list[str]:
    """Spellings that may be other forms of the word. Most are no words at all."""
    roots = {fold(word), stem(fold(word)), stem(fold(word)) + fold(word)[-1]}
    roots |= {root[:-1] for root in roots if root.endswith(("e", "i", "y"))}
    endings = ("", "e", "y", "s", "es", "ies", "ed", "ied", "ing")
    forms = [root + ending for root in roots for ending in endings]
    return forms + [form.capitalize() for form in forms]


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def word_f1(text: str, other: str) -> float:
    """Unigram F1 without articles, as ParlAI and SQuAD define it."""
    ours, theirs = (
        Counter(word for word in re.findall(r"\w+", side.lower()) if word not in ("a", "an", "the"))
        for side in (text, other)
    )
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def terms(text: str) -> list[str]:
    """Stems of content words, and single Chinese characters: what any two texts can share."""
    return content_stems(HAN.sub(r" \g<0> ", text))


def text_terms(text: str) -> list[str]:
    """Stems, and pairs of Chinese characters, since one alone says little."""
    found = terms(text[:MAX_TEXT_CHARS])
    pairs = [a + b for a, b in pairwise(found) if not a.isascii() and not b.isascii()]
    return [term for term in found if term.isascii()] + pairs


def is_chinese(text: str) -> bool:
    """A Chinese character says as much as about three letters."""
    return 3 * len(HAN.findall(text)) > len(re.findall("[A-Za-z]", text))
