"""From evidence quotes to character spans in a pool's sentences."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from kgchat.knowledge.pool import Pool
from kgchat.knowledge.words import WORD, content_stems


class GoldSpan(NamedTuple):
    sentence: int
    start: int
    end: int


def locate(quotes: Sequence[str], pool: Pool) -> list[GoldSpan]:
    """Every place where a quote stands, at most one for each sentence."""
    spans: dict[int, GoldSpan] = {}
    for pieces in places(quotes, pool):
        for span in pieces:
            spans.setdefault(span.sentence, span)
    return list(spans.values())


def places(quotes: Sequence[str], pool: Pool) -> Iterator[list[GoldSpan]]:
    """Each place where a quote stands, as its piece of each sentence that it runs through.

    Only letters and digits are compared, because splitting changes white space.
    """
    keys = [_key(sentence.text) for sentence in pool]
    starts = [0, *accumulate(map(len, keys))]
    joined = "".join(keys)
    for quote in filter(_key, quotes):
        key = _key(quote)
        found = [_pieces(at, at + len(key), starts, pool) for at in _occurrences(key, joined)]
        # A sentence "Moon" is not in "New Moon", nor "art" in "start" if it stands as a word.
        sentences = [p for p in found if [pool[span.sentence].text for span in p] == [quote]]
        whole = [pieces for pieces in found if all(_is_whole(span, pool) for span in pieces)]
        yield from sentences or whole or found


def narrow(span: GoldSpan, pool: Pool, reply: str) -> GoldSpan:
    """Cut a whole-sentence label down to the stretch that the reply draws on."""
    text = pool[span.sentence].text
    if _key(text[span.start : span.end]) != _key(text):
        return span
    wanted = set(content_stems(reply))
    first_use = {}
    for word in WORD.finditer(text):
        for term in wanted.intersection(content_stems(word[0])):
            if term not in first_use:
                first_use[term] = word
    used = list(first_use.values())
    return GoldSpan(span.sentence, used[0].start(), used[-1].end()) if len(used) > 1 else span


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _occurrences(part: str, whole: str) -> Iterator[int]:
    at = whole.find(part)
    while at >= 0:
        yield at
        at = whole.find(part, at + 1)


def _pieces(begin: int, end: int, starts: list[int], pool: Pool) -> list[GoldSpan]:
    """A stretch of the joined keys, by sentence. Slivers that spill into a neighbour are left."""
    pieces = []
    for number in range(bisect_right(starts, begin) - 1, bisect_right(starts, end - 1)):
        first, last = max(begin, starts[number]), min(end, starts[number + 1])
        length = starts[number + 1] - starts[number]
        if length and 2 * (last - first) >= min(end - begin, length):
            text = pool[number].text
            offsets = [at for at, character in enumerate(text) if character.isalnum()]
            start, stop = offsets[first - starts[number]], offsets[last - starts[number] - 1] + 1
            pieces.append(GoldSpan(number, start, stop))
    return pieces


def _is_whole(span: GoldSpan, pool: Pool) -> bool:
    text = pool[span.sentence].text
    before, after = text[max(span.start - 1, 0) : span.start], text[span.end : span.end + 1]
    return not before.isalnum() and not after.isalnum()
