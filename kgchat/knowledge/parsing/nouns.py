"""Nouns for the records themselves: "films", "items"."""

import re
from functools import lru_cache

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.names import key_of, word_keys

_SYNONYMS = (
    ["film", "movie", "flick", "picture", "电影", "影片", "片", "片子"],
    ["book", "novel", "书", "图书", "书籍", "小说"],
    ["person", "people"],
)
_ANY_RECORD = ["one", "item", "thing", "entry", "record", "row", "option", "product", "model"]
_ANY_RECORD += ["title", "name", "stuff", "people", "person"]
_ANY_RECORD += ["记录", "东西", "产品", "商品", "作品", "条目"]


def names_the_kb(kb: KnowledgeBase, noun: str) -> bool:
    """Whether the noun is what the files call their records, or a word for any record."""
    return any(same_noun(noun, name) for name in (*kb.graph.nouns, *_ANY_RECORD))


@lru_cache(maxsize=1 << 14)
def same_noun(noun: str, name: str) -> bool:
    """Whether a file's or table's name holds the noun, in either number."""
    whole = re.sub("名[称字]?$", "", key_of(name))  # a column of 酒店名称 holds 酒店
    keys = {_singular(key) for key in (whole, *word_keys(name))}
    for synonyms in (set(map(_singular, group)) for group in _SYNONYMS):
        keys |= synonyms if keys & synonyms else set()
    return _singular(re.sub("^[本部款个首台](?=.)", "", key_of(noun))) in keys


def _singular(key: str) -> str:
    return re.sub("(?:ie|y|e)$", "", key.removesuffix("s"))
