"""From words to the nodes that they may name.

Names are compared by key: without case, accents, punctuation or spaces, so that "wall e" is WALL·E
and Chinese needs no word breaks.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgchat.knowledge.kb.graph import Graph
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.kb.synonyms import SYNONYMS
from kgchat.knowledge.words import FUNCTION_WORDS

MAX_NAME_UNITS = 24
MAX_PARTIAL_MATCHES = 12
_UNIT = re.compile(
    r"[\u3400-\u9fff]|(?:(?<![\w)])-)?\d+(?:\.\d+)?|\b[A-D]-(?!\w)|&"  # -5 is not 5, nor B- B
    r"|(?:[^\W\d_\u3400-\u9fff][\u0300-\u036f]*)+[+#]*"
)
_NUMERALS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SAME_AS = {"&": "and", "mt": "mount", "ii": "2", "iii": "3", "iv": "4"}
_SAME_AS |= {word: str(number) for number, word in enumerate(_NUMERALS, 2)}
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
_ARTICLE = re.compile(r"^(?:the|an?) |, (?:the|an?)$", re.IGNORECASE)
_NOTE = re.compile(r"\s*[(（].*[)）]$")


class Word(NamedTuple):
    """A word, a number or one Chinese character."""

    key: str
    start: int
    end: int


class Candidate(NamedTuple):
    first: int  # its words, as a slice
    last: int
    nodes: tuple[int, ...]
    exact: bool  # the name itself, not a plural, an alias or a short form


@lru_cache(maxsize=1 << 16)
def _fold(word: str) -> str:
    word = word.casefold()
    if not word.isascii():
        apart = unicodedata.normalize("NFKD", word.translate(_LETTERS))
        word = "".join(char for char in apart if not unicodedata.combining(char))
    return _SAME_AS.get(word, word)


def words_of(text: str) -> list[Word]:
    return [Word(_fold(match[0]), *match.span()) for match in _UNIT.finditer(text)]


def word_keys(text: str) -> list[str]:
    return list(map(_fold, _UNIT.findall(text)))


def key_of(name: str) -> str:
    return "".join(word_keys(name))


_SYNONYM_KEYS = {key_of(word): list(map(key_of, group)) for group in SYNONYMS for word in group}


class NameIndex:
    def __init__(self, graph: Graph, relations: Sequence[Relation]) -> None:
        self._graph = graph
        named = np.array([r.sort in ("name", "number", "date") for r in relations], dtype=bool)
        known = np.array(graph.tables, dtype=bool) | (graph.out_degree > 0)
        known[graph.objects[named[graph.predicates]]] = True
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._other: dict[str, list[int]] = defaultdict(list)
        self._words: dict[int, str] = {}  # " the godfather part 2 "
        for node in np.flatnonzero(known).tolist():
            name = graph.names[node]
            keys = word_keys(name)
            if 0 < len(keys) <= MAX_NAME_UNITS:
                self._exact["".join(keys)].append(node)
                self._words[node] = f" {' '.join(keys)} "
                if (short := _ARTICLE.sub("", _NOTE.sub("", name))) != name:
                    self._other[key_of(short)].append(node)
        for fact in (fact for r in relations if r.sort == "alias" for fact in r.facts):
            self._other[key_of(graph.names[graph.objects[fact]])].append(int(graph.subjects[fact]))

    def namesakes(self, node: int) -> list[int]:
        """The records that have this record's name, itself among them."""
        graph, name = self._graph, self._graph.names[node]
        same = self._exact.get(key_of(name), []) if graph.tables[node] else []
        return [n for n in same if graph.tables[n] and graph.names[n].lower() == name.lower()]

    def candidates(self, text: str, words: Sequence[Word]) -> Iterator[Candidate]:
        """Every run of the text's words that spells a name. They may overlap."""
        for first in range(len(words)):
            key = ""
            for last in range(first, min(first + MAX_NAME_UNITS, len(words))):
                key += words[last].key
                nodes, exact = self._exact.get(key), True
                if not nodes:
                    nodes, exact = self._other.get(key) or self._inflected(key), False
                if nodes and words[last].key == "s" and text[words[last].start - 1] in "'’":
                    # "Alien's" is not Aliens.
                    nodes = [node for node in nodes if self._words.get(node, "").endswith(" s ")]
                if nodes:
                    yield Candidate(first, last + 1, tuple(dict.fromkeys(nodes)), exact)

    def nearest(self, keys: Sequence[str]) -> tuple[int, ...]:
        """What words that spell no name may mean: part of one, or one with a slip in it."""
        return self._containing(keys) or self._misspelt("".join(keys))

    def _inflected(self, key: str) -> list[int]:
        if len(key) > 30 or key.removesuffix("s")[-1:].isdigit():  # the 1980s are not 1980
            return []
        forms = [key + "s", key + "es"] if len(key) > 2 and key not in FUNCTION_WORDS else []
        if key.endswith("s") and len(key) > 3:
            forms += [key[:-1], key[:-3] + "y"] + [key[:-2]] * key.endswith("es")
        for form in (*forms, *_SYNONYM_KEYS.get(key, ())):
            if nodes := self._exact.get(form):
                return nodes
        return []

    def _containing(self, keys: Sequence[str]) -> tuple[int, ...]:
        keys = [key for key in keys if key not in FUNCTION_WORDS]
        if sum(len(key) if key.isascii() else 2 for key in keys if not key[:1].isdigit()) < 3:
            return ()
        # Chinese characters count only in their order; words may skip a "Part" or a middle name.
        parts = [f" {key} " for key in keys] if keys[0].isascii() else [f" {' '.join(keys)} "]
        rarest = max(parts, key=len)
        found = [node for node, words in self._words.items() if rarest in words]
        found = [node for node in found if all(part in self._words[node] for part in parts)]
        return tuple(found) if len(found) <= MAX_PARTIAL_MATCHES else ()

    def _misspelt(self, key: str) -> tuple[int, ...]:
        slips = (len(key) > 4) + (len(key) > 10) if key.isascii() else int(len(key) > 3)
        near = process.extract(key, self._keys, scorer=OSA.distance, score_cutoff=slips)
        # Another number or model letter is another thing, not a slip.
        near = [hit for hit in near if re.findall(r"\d+", hit[0]) == re.findall(r"\d+", key)]
        best = [other for other, distance, _ in near if distance == near[0][1]]
        nodes = (node for other in best for node in self._exact.get(other) or self._other[other])
        return tuple(node for node in nodes if not self._differs_by_a_letter(key, node))

    def _differs_by_a_letter(self, key: str, node: int) -> bool:
        """Whether `key` is this name with another letter of its own: "Model X" for "Model Y"."""
        *head, last = self._words.get(node, "?").split()
        return len(last) == 1 and last.isascii() and key[:-1] == "".join(head) and key[-1] != last

    @cached_property
    def _keys(self) -> list[str]:
        return [*self._exact, *self._other]
