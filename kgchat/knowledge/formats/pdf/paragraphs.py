"""Lines as paragraphs and tables. A table is drawn cell by cell, and a page column by column."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from kgchat.knowledge.formats.pdf.lines import MARKER, Line, Style

_MAX_CELL_LINES = 14  # a taller neighbour is a column of the page
_STOP = re.compile(r"[.!?:。！？：][\"'”’)\]]*\d{0,2}\Z")


@dataclass
class Paragraph:
    lines: list[Line]

    @property
    def style(self) -> Style:
        return self.lines[0].style

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def is_finished(self) -> bool:
        return bool(_STOP.search(self.lines[-1].text))


Table = list[list[Paragraph]]  # its rows, with only the cells that hold text


def marker_of(line: Line) -> str:
    first, _, rest = line.text.partition(" ")
    return first if rest and MARKER.fullmatch(first) else ""


def parts_of(
    lines: Sequence[Line], body_size: float, titles: Container[str]
) -> list[Paragraph | Table]:
    """A line that is one of the `titles` is a paragraph of its own."""
    parts: list[Paragraph | Table] = []
    for row in _rows(_stacks(lines, titles)):
        last = parts[-1] if parts else None
        if len(row) == 1 or max(cell.style.size for cell in row) > 1.15 * body_size:
            parts += _side_by_side(row)
        elif isinstance(last, list) and _continues_table(last, row):
            last.append(row)
        else:
            parts.append([row])
    alone = (_side_by_side(p[0]) if isinstance(p, list) and len(p) == 1 else [p] for p in parts)
    return _rejoined(part for group in alone for part in group)


def _stacks(lines: Sequence[Line], titles: Container[str]) -> Iterator[Paragraph]:
    steps = [_step(above, line) for above, line in pairwise(lines) if line.text[0].islower()]
    spacing = median_low([step for step in steps if 0.9 < step < 2.6] or [1.3])
    start = 0
    for end, (above, line) in enumerate(pairwise(lines), 1):
        slack = 4 * line.style.size  # for an indent
        edges = (line.left - above.left, line.right - above.right)
        is_aligned = abs(edges[0]) < slack or abs(edges[1]) < 1 or abs(sum(edges)) < 2
        is_under = is_aligned and line.left < above.right and above.left < line.right
        is_close = line.page == above.page and 0.6 < _step(above, line) < spacing + 0.2
        ends_item = marker_of(lines[start]) and above.left - line.left > 1
        opens_row = end + 1 < len(lines) and _opens_row(above, line, lines[end + 1])
        is_title = above.text in titles or line.text in titles
        if not (is_under and is_close and line.style == above.style) or any(
            [ends_item, opens_row, is_title, _opens_item(lines[start], above, line)]
        ):
            yield Paragraph(list(lines[start:end]))
            start = end
    if lines:
        yield Paragraph(list(lines[start:]))


def _step(above: Line, line: Line) -> float:
    return (above.y - line.y) / line.style.size


def _opens_row(above: Line, line: Line, following: Line) -> bool:
    """Whether a cell stands beside the line, and the text above is too wide to be in its column."""
    return above.right > following.left > line.right and abs(_step(line, following)) < 0.1


def _opens_item(first: Line, above: Line, line: Line) -> bool:
    """In "older than" / "65. Others pay", the number only happens to open a line."""
    marker = marker_of(line)
    may_be_text = marker == "–" or (len(marker) > 2 and marker[-1] == ".")
    return bool(marker and (not may_be_text or marker_of(first) or _STOP.search(above.text)))


def _rows(stacks: Iterable[Paragraph]) -> Iterator[list[Paragraph]]:
    row: list[Paragraph] = []
    for stack in stacks:
        if row and not _is_next_cell(row[-1], stack):
            yield row
            row = []
        row.append(stack)
    if row:
        yield row


def _is_next_cell(cell: Paragraph, following: Paragraph) -> bool:
    one, other, size = cell.lines, following.lines, cell.style.size
    is_level = other[-1].y < one[0].y + size / 2 and one[-1].y < other[0].y + size / 2
    is_small = max(len(one), len(other)) <= _MAX_CELL_LINES
    return is_small and is_level and one[0].page == other[0].page and following.left > cell.right


def _continues_table(table: Table, row: list[Paragraph]) -> bool:
    lowest = min((cell.lines[-1] for cell in table[-1]), key=lambda line: line.y)
    line = row[0].lines[0]
    is_header = all(cell.style.bold for cell in row) and not table[-1][-1].style.bold
    if is_header and line.text != table[0][0].lines[0].text:
        return False
    return line.page != lowest.page or 0 < _step(lowest, line) < 4


def _side_by_side(row: list[Paragraph]) -> list[Paragraph]:
    """A heading with its number or a label with its value is one line, and no table."""
    if len(row) == 1 or any(len(cell.lines) > 1 for cell in row[:-1]):
        return row
    first, (last, *rest) = row[0].lines[0], row[-1].lines
    text = " ".join(cell.lines[0].text for cell in row)
    return [Paragraph([Line(text, last.page, first.left, last.right, last.y, last.style), *rest])]


def _rejoined(parts: Iterable[Paragraph | Table]) -> list[Paragraph | Table]:
    """A sentence goes on in the next column or on the next page, past any footnotes."""
    joined: list[Paragraph | Table] = []
    for part in parts:
        if isinstance(part, Paragraph):
            start = next((p for p in joined[:-9:-1] if not _is_smaller(p, part)), None)
            if isinstance(start, Paragraph) and _runs_on(start, part):
                start.lines += part.lines
                continue
        joined.append(part)
    return joined


def _is_smaller(part: Paragraph | Table, other: Paragraph) -> bool:
    return isinstance(part, Paragraph) and part.style.size < other.style.size - 0.5


def _runs_on(start: Paragraph, rest: Paragraph) -> bool:
    last, line = start.lines[-1], rest.lines[0]
    if start.is_finished or marker_of(line) or last.style.size != line.style.size:
        return False
    has_jumped = line.page != last.page or line.y > last.y
    if not has_jumped:
        is_near = _step(last, line) < 1.6 and len(last.text) > 30
        return is_near and line.text[0].islower() and last.style != line.style
    width = max(other.right - other.left for other in (*start.lines[-3:], *rest.lines[:3]))
    is_full = last.right - last.left > 0.75 * width and width > 15 * last.style.size
    return last.style == line.style and (is_full or line.text[0].islower())
