"""A page's text as lines with their positions, in the order that the file draws them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import addressof, c_double, create_string_buffer
from dataclasses import dataclass
from itertools import pairwise
from math import hypot
from typing import NamedTuple

from pypdfium2 import PdfTextPage, raw

# A list's bullet or number. Symbol fonts draw their bullets from the private use area.
MARKER = re.compile(r"[-–*•◦▪▫‣·●○■□➢✓\x7f\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.")
_END_HYPHEN = "\x02"  # how PDFium marks a hyphen at the end of a line
_WORD = re.compile(rf"[^\s\0{_END_HYPHEN}]+{_END_HYPHEN}?")
_DIGIT = re.compile(r"[-−]?\d")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = str.maketrans({_END_HYPHEN: "-", "\xad": "-"}) | _LIGATURES
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx|sfbx", re.IGNORECASE)


class Style(NamedTuple):
    size: float
    bold: bool


@dataclass(slots=True)
class Line:
    """A line ends at a wide gap too, so each cell of a table row is one."""

    text: str
    page: int
    left: float
    right: float
    y: float  # of its baseline, which is larger further up
    style: Style


@dataclass(slots=True)
class _Word(Line):
    least_gap: float  # before it, in ems, that would be more than a space


class _Pen(NamedTuple):
    style: Style
    cos: float  # of the direction of writing
    sin: float


def lines_of(text_page: PdfTextPage, page: int) -> Iterator[Line]:
    bands: list[list[_Word]] = []  # the words at one height
    for word in _words(text_page, page):
        if bands and _is_level(bands[-1][-1], word):
            bands[-1].append(word)
        else:
            bands.append([word])
    cuts = [_cuts(band) for band in bands]
    steps = list(pairwise(range(len(bands))))
    for known, other in [*steps, *((below, above) for above, below in reversed(steps))]:
        if cuts[other] and not cuts[known] and _is_justified(bands[other], bands[known]):
            cuts[other] = []
    for band, starts in zip(bands, cuts, strict=True):
        yield from (_joined(band[start:end]) for start, end in pairwise([0, *starts, len(band)]))


def _words(text_page: PdfTextPage, page: int) -> Iterator[_Word]:
    handle = text_page.raw
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(text_page.count_chars()))
    text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
    x, y, box, drawn_by = c_double(), c_double(), raw.FS_RECTF(), 0
    for found in _WORD.finditer(text):
        start, before = found.start(), drawn_by
        pointer = raw.FPDFText_GetTextObject(handle, start)
        drawn_by = addressof(pointer.contents) if pointer else -1
        if drawn_by != before:
            style, cos, sin = _pen(text_page, start)
        if min(abs(cos), abs(sin)) > 0.2:  # a watermark
            continue
        raw.FPDFText_GetCharOrigin(handle, start, x, y)
        raw.FPDFText_GetLooseCharBox(handle, found.end() - 1, box)
        # Turned so that the text runs to the right, as it does on a page that is shown rotated.
        left, height = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        right = max(box.left * cos, box.right * cos) + max(box.top * sin, box.bottom * sin)
        is_typed = text[start - 1] == " " and not raw.FPDFText_IsGenerated(handle, start - 1)
        least_gap = 0.7 if drawn_by != before else 3 if is_typed else 1.15
        word = found[0]
        for digit in _DIGIT.finditer(word, 1):
            raw.FPDFText_GetCharOrigin(handle, start + digit.start(), x, y)
            if y.value * cos - x.value * sin > height + style.size / 5:
                word = _with_power(word, digit.start())
                break
        yield _Word(_spelled(word), page, left, right, height, style, least_gap)


def _with_power(word: str, start: int) -> str:
    """Ten to the sixth is not 106. After a stop or a comma, a raised number marks a footnote."""
    if word[start - 1] in ".,;:":
        return word[:start]
    return f"{word[:start]}^{word[start:]}"


def _spelled(word: str) -> str:
    if word.isascii():
        return word.replace(_END_HYPHEN, "-")
    paired = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return paired.translate(_SPELLING)


def _pen(text_page: PdfTextPage, index: int) -> _Pen:
    matrix, font = raw.FS_MATRIX(), create_string_buffer(128)
    raw.FPDFText_GetMatrix(text_page.raw, index, matrix)
    raw.FPDFText_GetFontInfo(text_page.raw, index, font, len(font), None)
    size = raw.FPDFText_GetFontSize(text_page.raw, index) * hypot(matrix.c, matrix.d)
    style = Style(max(1, round(abs(size) * 2, 0) / 2), bool(_BOLD.search(font.value)))
    length = hypot(matrix.a, matrix.b) or 1
    return _Pen(style, matrix.a / length, matrix.b / length)


def _is_level(last: Line, word: Line) -> bool:
    size = max(last.style.size, word.style.size)
    return abs(word.y - last.y) <= 0.6 * size and word.left >= last.left


def _cuts(band: Sequence[_Word]) -> list[int]:
    """Where a cell starts. The gap after a list's marker is no such place."""
    cuts: list[int] = []
    for number, (last, word) in enumerate(pairwise(band), 1):
        is_item = number - 1 == (cuts[-1] if cuts else 0) and MARKER.fullmatch(last.text)
        if word.left - last.right > (3 if is_item else word.least_gap) * word.style.size:
            cuts.append(number)
    return cuts


def _is_justified(band: Sequence[Line], neighbour: Sequence[Line]) -> bool:
    """In a narrow column, spaces are stretched evenly until the line is as wide as the others."""
    size = band[0].style.size
    gaps = [word.left - last.right for last, word in pairwise(band)]
    offset = abs(band[0].left - neighbour[0].left) + abs(band[-1].right - neighbour[-1].right)
    return offset < 3 * size and max(gaps) < min(min(gaps) + size / 3, 10 * size)


def _joined(words: Sequence[Line]) -> Line:
    letters: Counter[Style] = Counter()
    for word in words:
        letters[word.style] += len(word.text)
    ((usual, _),) = letters.most_common(1)
    y = next(word.y for word in words if word.style == usual)
    bold = all(word.style.bold for word in words if any(map(str.isalpha, word.text))) and usual.bold
    text = " ".join(word.text for word in words)
    return Line(text, words[0].page, words[0].left, words[-1].right, y, Style(usual.size, bold))
