"""From a document's blocks to sentences that can each be read alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from kgchat.knowledge.pool import Pool, Sentence
from kgchat.knowledge.sentences import MAX_SENTENCE_CHARS, split_sentences

MAX_JOINED_LIST_CHARS = 300
MAX_LEAD_IN_CHARS = 200


@dataclass(frozen=True)
class Block:
    text: str
    line: int  # counted from 1
    headings: tuple[str, ...] = ()
    depth: int = 0  # of list nesting; 0 for a paragraph
    whole: bool = False  # a table row or a line of code, which full stops do not divide


def pool_of_blocks(blocks: Sequence[Block], file_name: str) -> Pool:
    """Blocks under one heading form one passage."""
    return tuple(
        Sentence(piece.text, headings, f"{file_name}:{piece.line}", position)
        for headings, section in groupby(blocks, lambda block: block.headings)
        for position, piece in enumerate(_sentences(list(section)))
    )


def _sentences(blocks: list[Block]) -> Iterator[Block]:
    start = 0
    while start < len(blocks):
        parent, end = blocks[start], start + 1
        while end < len(blocks) and blocks[end].depth > parent.depth:
            end += 1
        own, items = _split(parent), list(_sentences(blocks[start + 1 : end]))
        if own and items and _introduces(own[-1]):
            items = _with_lead_in(own.pop(), items)
        yield from (*own, *items)
        start = end


def _split(block: Block) -> list[Block]:
    if block.whole and len(block.text) <= MAX_SENTENCE_CHARS:
        text = " ".join(block.text.split())
        return [replace(block, text=text)] if any(map(str.isalnum, text)) else []
    return [
        replace(block, text=text, line=block.line + lines_before)
        for lines_before, text in split_sentences(block.text)
    ]


def _introduces(sentence: Block) -> bool:
    is_label = sentence.depth > 0 and sentence.text[-1] not in ".!?"
    return len(sentence.text) <= MAX_LEAD_IN_CHARS and (sentence.text.endswith(":") or is_label)


def _with_lead_in(lead_in: Block, items: list[Block]) -> list[Block]:
    """An item cut off from "We do not cover:" would say the opposite of the document."""
    opening = f"{lead_in.text.rstrip(':')}: "
    listed = [*(item.text.rstrip(".;,") for item in items[:-1]), items[-1].text]
    joined = opening + "; ".join(listed)
    if len(joined) <= MAX_JOINED_LIST_CHARS:
        return [replace(lead_in, text=joined)]
    return [replace(item, text=opening + item.text) for item in items]
