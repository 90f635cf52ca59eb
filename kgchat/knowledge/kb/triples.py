"""Files with one triple on each line."""

import csv
import re
from collections.abc import Sequence

from kgchat.errors import KgchatError
from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import BLANKS, EMPTY_FIELDS, has_words, is_number, normalised
from kgchat.knowledge.kb.shapes import Contents

_RELATION = re.compile(r"[a-z]+_[a-z_]+|[a-z]{2,}[A-Z]\w+|[a-z]+:[a-zA-Z]+|/\S+")


def are_triples(rows: Sequence[list[str]], by_default: bool) -> bool:
    """Whether the first of these three-cell rows is a fact like the rest, and not their header."""
    first, rest = rows[0], [row for row in rows[1:] if row != rows[0]]
    middles = [row[1] for row in rest]
    if headers.is_name_like(first[0]) or headers.squeezed(first[0]) in headers.IDS:
        return False
    if 2 * sum(map(is_number, middles)) > len(middles):
        return False
    if first[1] in middles or any(first[0] in (row[0], row[2]) for row in rest):
        return True
    if any(map(headers.is_name_like, first)):
        return False
    if any(map(is_number, first)) or (rest and all(map(_is_relation, middles))):
        return True
    if rest and all(middle.islower() != first[1].islower() for middle in middles):
        return False
    # A header is written in one style; "Alice knows Bob" is not.
    return by_default or (first[1].islower() and not first[0].islower())


def _is_relation(cell: str) -> bool:
    known = headers.ROLES | headers.PEERS | headers.PLACES | headers.CATEGORIES
    return headers.topic(cell) in known or _RELATION.fullmatch(cell) is not None


def add_triples(text: str, delimiter: str, source: str, contents: Contents) -> None:
    lines = normalised(text).split("\n")
    for number, line in enumerate(lines, 1):
        if not has_words(line):
            continue
        cells = line.split(delimiter)
        if len(cells) != 3 or '"' in line:
            cells = _untidy_cells(line, delimiter)
            if not cells:
                continue
            if len(cells) != 3:
                raise KgchatError(
                    f"{source}, line {number}: a triple has 3 fields, and this line has "
                    f"{len(cells)}. Write subject, relation and object with {delimiter!r} between."
                )
        triple = cells[0].strip(), cells[1].strip(), cells[2].strip()
        if BLANKS.isdisjoint(triple):
            contents.triples.append(triple)
        else:
            contents.dropped[EMPTY_FIELDS] += 1


def _untidy_cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(delimiter)
    # Quotes are part of a value, as in a song's title, unless a CSV writer plainly added them.
    if len(cells) != 3 or delimiter in ",;" or '""' in line or cells[1].startswith('"'):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    while len(cells) > 3 and not cells[-1].strip():
        cells.pop()
    is_comment = len(cells) != 3 and line.startswith("#")
    return [] if is_comment else cells
