"""A PDF described to a layout. A place is a page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from pypdfium2 import PdfDocument, PdfiumError, raw

from kgchat.errors import KgchatError
from kgchat.knowledge.capped import capped
from kgchat.knowledge.formats.pdf.lines import Line, lines_of
from kgchat.knowledge.formats.pdf.margins import without_margins
from kgchat.knowledge.formats.pdf.paragraphs import Paragraph, Table, marker_of, parts_of
from kgchat.knowledge.layout import Layout, Row, may_be_heading
from kgchat.knowledge.sentences import WRAP
from kgchat.knowledge.words import HAN

MAX_PAGES = 10_000
_STAMP_CHARS = 40  # a scanner may add a page number or its own name as text
_BOLD_LEVEL = 20  # below every level of the outline
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LEADER = re.compile(r" ?(?:\. ?){5,}")  # the dots between a dish and its price
_KEEP_HYPHEN = frozenset(["non", "self", "well", "half", "e"])

_Contents = tuple[list[list[Line]], list[int], dict[str, int]]


def read_pdf(data: bytes, layout: Layout) -> None:
    path = layout.path
    pages, scanned, outline = capped(
        lambda: _opened(data, path), _Contents, path, "Split it up, or export it again."
    )
    fix = "Run it through OCR first, for example with ocrmypdf."
    if not any(pages) or len(scanned) == len(pages):
        raise KgchatError(f"{path} has no text, so it may be a scan. {fix}")
    if scanned:
        numbers = ", ".join(map(str, scanned[:8]))
        numbers += f" and {len(scanned) - 8} more" if scanned[8:] else ""
        noun = "pages" if scanned[1:] else "page"
        layout.notes.append(f"{path} has only a picture on {noun} {numbers}. {fix}")
    _Writer(layout, pages, outline).write()


def _opened(data: bytes, path: Path) -> _Contents:
    """As `_pages`, with the level of each title in the outline."""
    try:
        with closing(PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise KgchatError(f"{path} has over {MAX_PAGES:,} pages. Split it up.")
            outline = {" ".join(m.get_title().split()): m.level + 1 for m in pdf.get_toc()}
            return *_pages(pdf), outline
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise KgchatError(f"{path} has a password. Save a copy that has none.") from None
        raise KgchatError(f"{path} is not a whole PDF. Download or export it again.") from None


def _pages(pdf: PdfDocument) -> tuple[list[list[Line]], list[int]]:
    """Each page's lines, and the numbers of the pages that are only a picture."""
    pages, scanned = [], []
    for number, page in enumerate(pdf, 1):
        with closing(page):
            pages.append(list(lines_of(page.get_textpage(), number)))
            if sum(len(line.text) for line in pages[-1]) < _STAMP_CHARS:
                bounds = (
                    image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
                )
                area = sum((right - left) * (top - foot) for left, foot, right, top in bounds)
                if area > (page.get_width() * page.get_height() / 2 if pages[-1] else 0):
                    scanned.append(number)
    return pages, scanned


class _Writer:
    def __init__(self, layout: Layout, pages: list[list[Line]], outline: dict[str, int]) -> None:
        self._layout, self._pages, self._outline = layout, pages, outline
        sizes: Counter[float] = Counter()
        self._words: set[str] = set()  # the document is its own dictionary
        for page in pages:
            is_rest = False  # whether the line opens with the rest of a hyphenated word
            for line in page:
                sizes[line.style.size] += len(line.text)
                words = _WORD.findall(line.text.lower())
                self._words.update(words[is_rest : len(words) - line.text.endswith("-")])
                is_rest = line.text.endswith("-")
        ((self._body_size, _),) = sizes.most_common(1)

    def write(self) -> None:
        lines = _without_contents(without_margins(self._pages, self._body_size))
        indents: list[float] = []  # of the lists that are open
        lead_in = None  # the left edge of a paragraph that may announce a list
        for part in parts_of(lines, self._body_size, self._outline):
            if isinstance(part, list):
                self._layout.table(self._rows(part))
                continue
            text, pages = self._text(part.lines)
            marker, level = marker_of(part.lines[0]), self._level(part, text)
            # A browser draws its bullets as shapes, so only the indent shows a list.
            is_indented = lead_in is not None and 0.5 < (part.left - lead_in) / part.style.size < 8
            if level is None and (
                marker or (is_indented and part.left > min(indents, default=0) - 2)
            ):
                indents = [*(left for left in indents[:8] if left < part.left - 2), part.left]
                self._layout.add(text[len(marker) :], pages, len(indents))
                continue
            if level is None:
                self._layout.add(text, pages)
            else:
                self._layout.heading(level, text, guessed_at=pages[0])
            indents, lead_in = [], part.left if level is not None or text.endswith(":") else None

    def _level(self, paragraph: Paragraph, text: str) -> float | None:
        """Larger type is further out. Headings in the body's size come below all of those."""
        size, bold = paragraph.style
        listed = self._outline.get(" ".join(text.split()))
        if listed is None and not may_be_heading(text):
            return None
        if size > 1.08 * self._body_size:
            return -size
        marker = marker_of(paragraph.lines[0])
        is_item = marker and not marker[0].isdigit()
        return listed or (_BOLD_LEVEL if bold and size >= self._body_size and not is_item else None)

    def _text(self, lines: Sequence[Line]) -> tuple[str, list[int]]:
        """With the page of each line that it keeps."""
        parts, pages = [lines[0].text], [lines[0].page]
        is_prose = any(line.text.endswith((".", "。")) or ". " in line.text for line in lines)
        for number, (above, line) in enumerate(pairwise(lines)):
            near = lines[max(0, number - 3) : number + 4]
            if len(above.text) > 1 and above.text[-1] == "-" and above.text[-2].isalnum():
                parts[-1] = parts[-1] if self._is_compound(above, line) else parts[-1][:-1]
                rest, _, text = line.text.partition(" ")
                parts += [rest, WRAP, text] if text else [rest]
                pages += [line.page] if text else []
                continue
            wraps = _is_full(above, line, near) and (is_prose or not line.text[0].isupper())
            if wraps and HAN.match(line.text) and not above.text[-1].isascii():
                parts.append(line.text)  # Chinese has no spaces to break at
                continue
            parts += [WRAP if wraps else "\n", line.text]
            pages.append(line.page)
        return _LEADER.sub(": ", "".join(parts)), pages

    def _is_compound(self, above: Line, line: Line) -> bool:
        """Whether the hyphen that ends a line is the author's, as in "part-time"."""
        before, after = _WORD.findall(above.text.lower()), _WORD.match(line.text.lower())
        if not (before and after and line.text[0].islower() and above.text[-2].isalpha()):
            return True
        start, rest = before[-1], after[0]
        if start + rest in self._words:
            return False
        are_words = {start, rest} <= self._words and min(len(start), len(rest)) > 2
        is_known = f"{start}-{rest}" in self._words or start in _KEEP_HYPHEN
        return is_known or are_words or "-" in start + rest

    def _rows(self, table: Table) -> Iterator[Row]:
        """An empty cell draws nothing, so each cell goes to the column that it overlaps most."""
        width = max(map(len, table))
        full = zip(*(row for row in table if len(row) == width), strict=True)
        columns = [(min(c.left for c in cells), max(c.right for c in cells)) for cells in full]
        for row in table:
            cells = [""] * len(columns)
            for number, cell in enumerate(row):
                left, right = cell.left, cell.right
                shared = [min(right, end) - max(left, start) for start, end in columns]
                column = number if len(row) == len(columns) else shared.index(max(shared))
                cells[column] += f" {self._text(cell.lines)[0]}"
            yield row[0].lines[0].page, cells


def _without_contents(lines: list[Line]) -> list[Line]:
    """A table of contents repeats other lines, with dots and a page number after each."""
    texts = {line.text for line in lines}
    entries = ((line, _LEADER.split(line.text)) for line in lines)
    return [
        line
        for line, (title, *rest) in entries
        if not (rest and rest[-1].isdigit() and title in texts)
    ]


def _is_full(above: Line, line: Line, near: Sequence[Line]) -> bool:
    """Whether the next word would not have fitted on the line above."""
    width = max(other.right - other.left for other in near)
    word = 1 if HAN.match(line.text) else len(line.text.partition(" ")[0]) + 2
    needed = (line.right - line.left) * word / len(line.text) + 2 * line.style.size
    return above.right - above.left + needed > width > 12 * line.style.size
