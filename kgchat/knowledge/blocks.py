"""From a document's blocks to sentences that can each be read alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from kgchat.knowledge.pool import Pool, Sentence
from kgchat.knowledge.sentences import MAX_SENTENCE_CHARS, split_sentences

MAX_JOINED_LIST_CHARS = 300
MAX_LEAD_IN_CHARS = 200

_LEAD_IN = re.compile(r"(?:[^.!?]|\b(?:following|follows|these|below)\b[^.]{0,30}\.)\Z")
_NEGATIVE = re.compile(r"\b(?:not|no|never|exclu\w+|prohibited|banned|avoid)\b|n['’]ts?\b", re.I)


@dataclass(frozen=True)
class Block:
    text: str
    places: Sequence[int]  # the line, page or paragraph of each of its lines, counted from 1
    headings: tuple[str, ...] = ()
    depth: int = 0  # of list nesting; 0 for a paragraph
    whole: bool = False  # a table row or a line of code, which full stops do not divide

    def place(self, line: int = 0) -> int:
        return self.places[min(line, len(self.places) - 1)]


def pool_of_blocks(blocks: Sequence[Block], source: str) -> Pool:
    """Blocks under one heading form one passage. `source` is what stands before a place."""
    pool: list[Sentence] = []
    for headings, section in groupby(blocks, lambda block: block.headings):
        pieces = list(_pieces(section))
        if headings and pieces and pieces[0].depth and _NEGATIVE.search(headings[-1]):
            pieces.insert(0, Block(f"{headings[-1].rstrip('.:')}:", pieces[0].places))
        pool += (
            Sentence(piece.text, headings, f"{source}{piece.place()}", position)
            for position, piece in enumerate(_with_lead_ins(pieces))
        )
    return tuple(pool)


def _pieces(blocks: Iterable[Block]) -> Iterator[Block]:
    """One block for each sentence. Bare lines after a colon are a list without its bullets."""
    for block in blocks:
        if block.whole and len(block.text) <= MAX_SENTENCE_CHARS:
            if any(map(str.isalnum, block.text)):
                yield replace(block, text=" ".join(block.text.split()))
            continue
        in_list = False
        for lines_before, text in split_sentences(block.text):
            in_list = in_list and text[-1] not in ".!?:"
            depth = block.depth + in_list
            yield replace(block, text=text, places=[block.place(lines_before)], depth=depth)
            in_list = in_list or text.endswith(":")


def _with_lead_ins(pieces: list[Block]) -> Iterator[Block]:
    """An item cut off from "We do not cover:" would say the opposite of the document."""
    start = 0
    while start < len(pieces):
        parent, end = pieces[start], start + 1
        while end < len(pieces) and pieces[end].depth > parent.depth:
            end += 1
        items = list(_with_lead_ins(pieces[start + 1 : end]))
        introduces = len(parent.text) <= MAX_LEAD_IN_CHARS and _LEAD_IN.search(parent.text)
        yield from (
            _joined(parent, items)
            if items and introduces and not parent.whole
            else (parent, *items)
        )
        start = end


def _joined(lead_in: Block, items: list[Block]) -> list[Block]:
    opening = f"{lead_in.text.rstrip(':.')}: "
    listed = [*(item.text.rstrip(".;,") for item in items[:-1]), items[-1].text]
    joined = opening + "; ".join(listed)
    if len(joined) <= MAX_JOINED_LIST_CHARS:
        return [replace(lead_in, text=joined)]
    return [replace(item, text=opening + item.text) for item in items]
