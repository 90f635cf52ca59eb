"""Running headers, footers and page numbers, which would cut the sentences that cross pages."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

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
    marks = [{mark for band in edge[:_DEEPEST] for mark in _marks(band)} for edge in edges]
    seen = Counter(
        mark for top, foot in zip(marks[::2], marks[1::2], strict=True) for mark in top | foot
    )
    often = 2 if len(pages) <= 4 else 3
    dropped: set[int] = set()
    for edge in edges:
        for count, band in enumerate(edge[: min(_DEEPEST, len(edge) - 1)], 1):
            is_running = any(seen[mark] >= often for mark in _marks(band))
            is_heading = band[0].style.size > 1.15 * body_size
            if is_heading or not (is_running or _PAGE_NUMBER.fullmatch(_text(band))):
                break
            if _stands_apart(edge[count - 1 : count + 2]):
                dropped.update(id(line) for outer in edge[:count] for line in outer)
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


def _stands_apart(bands: list[_Band]) -> bool:
    """A table's header also opens every page, but it keeps the spacing of its rows."""
    outer, inner, *further = (band[0] for band in bands)
    gap, spacing = abs(outer.y - inner.y), abs(inner.y - further[0].y) if further else 0
    return gap > 3 * outer.style.size or gap > max(1.5 * outer.style.size, 1.25 * spacing)
