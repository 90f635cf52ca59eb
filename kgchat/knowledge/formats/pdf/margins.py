"""Running headers, footers and page numbers, which would cut the sentences that cross pages."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from kgchat.knowledge.formats.pdf.lines import Line

_DEEPEST = 3  # in lines from the edge
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(?:page |p\. ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–—\s]*|第 ?\d+ ?页.{0,9}",
    re.IGNORECASE,
)
_Band = list[Line]  # the lines at one height


def without_margins(pages: Sequence[list[Line]], body_size: float) -> list[Line]:
    edges = [edge for page in pages if page for edge in _edges(page)]
    seen = Counter(mark for edge in edges for band in _set_apart(edge) for mark in _marks(band))
    often = 2 if len(pages) <= 4 else 3
    dropped: set[int] = set()
    for edge in edges:
        for band in edge[: min(_DEEPEST, len(edge) - 1)]:
            is_running = any(seen[mark] >= often for mark in _marks(band))
            # Small print beside a page number is a footer. In the body's type it may be a row.
            is_small = band[0].style.size < 0.85 * body_size
            texts = [line.text for line in band] if is_small else [_text(band)]
            is_number = any(map(_PAGE_NUMBER.fullmatch, texts)) and band in _set_apart(edge)
            if band[0].style.size > 1.15 * body_size or not (is_running or is_number):
                break
            dropped.update(map(id, band))
    return [line for page in pages for line in page if id(line) not in dropped]


def _edges(page: list[Line]) -> tuple[list[_Band], list[_Band]]:
    """From the top down, and from the foot up."""
    by_height = groupby(sorted(page, key=lambda line: -round(line.y)), lambda line: round(line.y))
    bands = [list(band) for _, band in by_height]
    return bands[: _DEEPEST + 2], bands[::-1][: _DEEPEST + 2]


def _text(band: _Band) -> str:
    return " ".join(line.text for line in band)


def _marks(band: _Band) -> set[tuple[int, str | int]]:
    """What stays the same from page to page: the text, or a number's lead over the page's."""
    text, height = _text(band), round(band[0].y)
    leads = (int(number) - band[0].page for number in _NUMBER.findall(text))
    return {(height, text), *((height, lead) for lead in leads)}


def _set_apart(edge: list[_Band]) -> list[_Band]:
    """Those outside a wide gap. A table's header opens every page too, but at its rows' spacing."""
    gaps = [abs(outer[0].y - inner[0].y) for outer, inner in pairwise(edge)]
    for count, (gap, spacing) in enumerate(pairwise([*gaps, 0][: _DEEPEST + 1]), 1):
        size = edge[count - 1][0].style.size
        if gap > 3 * size or gap > max(1.5 * size, 1.25 * spacing):
            return edge[:count]
    return []
