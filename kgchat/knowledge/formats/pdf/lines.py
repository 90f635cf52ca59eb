"""A page's text as lines with their positions, in the order that the file draws them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import addressof, c_double, create_string_buffer
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

from pypdfium2 import PdfTextPage, raw

# A list's bullet or number. Symbol fonts draw their bullets from the private use area.
MARKER = re.compile(r"[-–*•◦▪▫‣·●○■□➢✓\x7f\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.")
_END_HYPHEN = "\x02"  # how PDFium marks a hyphen at the end of a line
_WORD = re.compile(rf"[^\s\0{_END_HYPHEN}]+{_END_HYPHEN}?")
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


class _Pen(NamedTuple):
    style: Style
    cos: float  # of the direction of writing
    sin: float


def lines_of(text_page: PdfTextPage, page: int) -> Iterator[Line]:
    words: list[Line] = []
    for word, least_gap in _words(text_page, page):
        if words and not _follows(words, word, least_gap):
            yield _joined(words)
            words = []
        words.append(word)
    if words:
        yield _joined(words)


def _words(text_page: PdfTextPage, page: int) -> Iterator[tuple[Line, float]]:
    """Each with the least gap before it, in ems, that would be more than a space."""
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
        yield Line(_spelled(found[0]), page, left, right, height, style), least_gap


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


def _follows(words: Sequence[Line], word: Line, least_gap: float) -> bool:
    last = words[-1]
    size = max(last.style.size, word.style.size)
    if abs(word.y - last.y) > 0.6 * size or word.left < last.left:
        return False
    is_item = len(words) == 1 and MARKER.fullmatch(last.text)
    return word.left - last.right < (max(3, least_gap) if is_item else least_gap) * size


def _joined(words: Sequence[Line]) -> Line:
    letters: Counter[Style] = Counter()
    for word in words:
        letters[word.style] += len(word.text)
    ((usual, _),) = letters.most_common(1)
    y = next(word.y for word in words if word.style == usual)
    bold = all(word.style.bold for word in words if any(map(str.isalpha, word.text))) and usual.bold
    text = " ".join(word.text for word in words)
    return Line(text, words[0].page, words[0].left, words[-1].right, y, Style(usual.size, bold))
