"""A document's headings, paragraphs and tables as blocks, whichever format it came in."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, zip_longest
from math import inf
from pathlib import Path

from kgchat.errors import KgchatError
from kgchat.knowledge.blocks import Block
from kgchat.knowledge.kb.cells import normalised
from kgchat.knowledge.sentences import MAX_SENTENCE_CHARS, split_sentences

Row = tuple[int, Sequence[str]]  # its place, and its cells

MAX_COLUMNS = 100  # of those that one merged cell may span
MAX_HEADING_CHARS = 300  # every sentence carries its headings
MAX_GROWTH = 100  # of the text over its file, through merged cells, column names and aliases
_SAMPLE_ROWS = 50
_MAX_LABEL_CHARS = 150  # a column's name or a row's key, which is said again in each piece
_MAX_GUESSED_HEADING_CHARS = 150
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # terminal escapes
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\u202a-\u202e]"
)
_VALUE = re.compile(r"[-+$€£¥]?(?!(?:19|20)\d\d\b)\d[^a-z]*\Z|.*:\Z|.{40,}\.\Z")  # no column's name


def tidied(text: str) -> str:
    """Without what pasting and typesetting leave behind."""
    return _UNSEEN.sub("", text if text.isascii() else normalised(text))


def lines_from(first: int) -> Sequence[int]:
    return range(first, sys.maxsize)


def may_be_heading(text: str) -> bool:
    """For text that only its type sets apart. A bold warning is a fact, and "Note:" a lead-in."""
    is_short = len(text) <= _MAX_GUESSED_HEADING_CHARS
    return is_short and any(map(str.isalpha, text)) and text.rstrip()[-1] not in ".,;:!。，；：！"


class Layout:
    """A reader calls its methods in reading order."""

    def __init__(self, path: Path, file_bytes: int) -> None:
        self.path = path
        self._room = MAX_GROWTH * max(file_bytes, 100_000)  # in characters
        self.notes: list[str] = []  # on text that could not be read
        self._blocks: list[Block] = []
        self._outline: dict[float, str] = {}  # by level
        self._bare: tuple[float, Block] | None = None  # a guessed heading with nothing under it yet

    def blocks(self) -> list[Block]:
        return [*self._blocks, *([self._bare[1]] if self._bare else [])]

    def heading(self, level: float, title: str, guessed_at: int = 0) -> None:
        """A lower level is further out. A guess that turns out to head nothing is kept as text."""
        if self._bare and level <= self._bare[0]:
            self._blocks.append(self._bare[1])
        title = _one_line(title)
        self._outline = {above: text for above, text in self._outline.items() if above < level}
        self._bare = (level, Block(title, [guessed_at], self._headings())) if guessed_at else None
        self._outline[level] = title[:MAX_HEADING_CHARS]

    def add(self, text: str, places: Sequence[int], depth: int = 0, whole: bool = False) -> None:
        self.count(text)
        if text.strip():
            self._bare = None
            self._blocks.append(Block(tidied(text), places, self._headings(), depth, whole))

    def include(self, inner: "Layout", place: int) -> None:
        """A small document inside this one, such as the Markdown in a JSON field."""
        for block in inner.blocks():
            self.heading(inf, ": ".join(block.headings))
            self.add(block.text, [place], block.depth, block.whole)
        self.heading(inf, "")

    def code(self, text: str, first_line: int, depth: int) -> None:
        for line, code in enumerate(text.split("\n"), first_line):
            self.add(code, [line], depth + 1, whole=True)

    def table(self, rows: Iterable[Row], header_rows: int | None = None, depth: int = 0) -> None:
        """`header_rows` is None where the format does not mark them. Merged cells are repeated."""
        table = ((place, [*map(_one_line, cells)]) for place, cells in rows)
        start = list(islice(table, _SAMPLE_ROWS))
        if header_rows is None:
            start = [row for row in start if any(row[1])]
            while len(start) > 1 and _is_banner(start[0][1]):
                place, cells = start.pop(0)
                self.add(max(cells), [place], depth)
        sample = [cells for _, cells in start]
        header = sample[: _has_header(sample) if header_rows is None else header_rows]
        if len(header) == 1 and _extends_header(sample):
            header = sample[:2]
        names = _column_names(header)
        for place, cells in chain(start[len(header) :], table):
            if cells in header or not any(map(str.isalnum, "".join(cells))):
                continue  # a header is said again on each page
            if len(cells) > 2 and len(set(cells)) == 1 and len(cells[0]) > 4:  # merged, not "Yes"
                self.add(cells[0], [place], depth)
            elif not names and len(cells) == 2 and all(cells):
                self.row([(cells[0].rstrip(":"), cells[1])], place, depth)
            else:
                self.row(zip(chain(names, repeat("")), cells, strict=False), place, depth)

    def row(self, cells: Iterable[tuple[str, str]], place: int, depth: int = 0) -> None:
        """Each cell is a column's name and a value."""
        filled = [(_one_line(name), _one_line(value)) for name, value in cells if value.strip()]
        for text in _row_texts(filled):
            self.add(text, [place], depth, whole=True)

    def count(self, text: str) -> None:
        """Refuses a small file that would fill the memory with copies of one text."""
        self._room -= len(text)
        if self._room < 0:
            raise KgchatError(
                f"{self.path} expands to over {MAX_GROWTH} times its size. Repeat less in it."
            )

    def too_deep(self, limit: int) -> KgchatError:
        return KgchatError(f"{self.path} is nested over {limit} levels deep. Flatten it.")

    def _headings(self) -> tuple[str, ...]:
        return tuple(filter(None, self._outline.values()))


def _one_line(text: str) -> str:
    return " ".join(tidied(text).split())


def _is_banner(cells: Sequence[str]) -> bool:
    """A title that has a row to itself."""
    return bool(cells and cells[0]) and len(set(filter(None, cells))) == 1


def _has_header(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or any(map(_VALUE.match, rows[0])):
        return False
    if len(rows[0]) != 2:
        return True
    # A column holds one kind of value. "Colour, red; Weight, 5 kg; Frame, steel" are pairs.
    are_names = all(cell[:1].isalpha() and cell.count(" ") < 3 for cell in rows[0] if cell)
    return are_names and len({any(map(str.isdigit, row[-1])) for row in rows[1:]}) == 1


def _extends_header(rows: list[list[str]]) -> bool:
    """Whether the second row gives the columns' units, or their names under a row of groups."""
    if len(rows) < 3 or not any(rows[1]) or any(map(str.isdigit, "".join(rows[1]))):
        return False
    groups, second, third = rows[:3]
    has_gaps = not all(groups[1:]) or len(set(groups)) < len(groups)
    are_units = not second[0] and all(len(cell) < 8 for cell in second)
    below = zip(second, third, strict=False)
    heads_numbers = any(cell and re.search(r"\d", value) for cell, value in below)
    return heads_numbers and (are_units or (has_gaps and all(second[1:])))


def _column_names(header: list[list[str]]) -> list[str]:
    columns = zip_longest(*header, fillvalue="")
    return [" ".join(dict.fromkeys(filter(None, parts)))[:_MAX_LABEL_CHARS] for parts in columns]


def _row_texts(cells: list[tuple[str, str]]) -> Iterator[str]:
    """One text, unless the row is too long for a sentence. Then each opens with the first cell."""
    labelled = [(f"{name[:_MAX_LABEL_CHARS]}: " if name else "", value) for name, value in cells]
    parts = [label + value for label, value in labelled]
    if sum(map(len, parts)) + 2 * len(parts) - 2 <= MAX_SENTENCE_CHARS:
        yield "; ".join(parts)
        return
    key = parts[:1] if len(parts[0]) <= _MAX_LABEL_CHARS else []
    held: list[str] = []
    for label, value in labelled[len(key) :]:
        sentences = [text for _, text in split_sentences(value)] or [value]
        for number, sentence in enumerate(sentences):
            if held and (
                number or len("; ".join([*key, *held, label + sentence])) > MAX_SENTENCE_CHARS
            ):
                yield "; ".join([*key, *held])
                held = []
            held.append(label + sentence)
    yield "; ".join([*key, *held])
