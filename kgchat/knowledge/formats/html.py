"""A web page's own text, without its navigation, its scripts and what it hides."""

import re
from collections.abc import Container, Iterator

from lxml import etree
from lxml.etree import _Element as Element

from kgchat.knowledge.layout import MAX_COLUMNS, Layout, Row
from kgchat.knowledge.sentences import WRAP

MAX_DEPTH = 250


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_BLOCKS = _HEADINGS | _names(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption
    figure footer form header hr legend li main ol p pre section summary table td th tr ul"""
)
_NEVER_TEXT = _names(
    """script style title template noscript nav svg canvas iframe object video audio select textarea
    del s strike rt rp annotation"""
)
_FURNITURE_ROLES = _names("navigation banner contentinfo search menu menubar toolbar dialog")
# The classes and ids that site generators give to the same things.
_FURNITURE = re.compile(
    r"(?:site|main|top|page)?[-_]?(?:nav|navbar|navigation|navbox|breadcrumbs?|sidebar|toc)"
    r"|cookies?[-_](?:banner|consent|notice|bar)|skip[-_]link|headerlink|mw-editsection"
)
_CONTENT = _names("main article section")
_HIDING_CLASSES = _names("hidden sr-only visually-hidden")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MARK = re.compile(r"\[.{1,20}\]|[#¶§↑↩]|(?i:skip to|back to top).{0,20}")  # a footnote or anchor
_SPACES = re.compile(r"[ \t]+")


def read_html(text: str, layout: Layout, first_line: int = 1) -> None:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)  # an image may be inlined
    root = etree.fromstring(text.encode(), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise layout.too_deep(MAX_DEPTH)
    if root is None:
        return
    reader = _Reader(layout, first_line)
    if root.find(".//h1") is None and (title := root.findtext("head/title")):
        layout.heading(0, title)
    for part in (root, *root.itersiblings("html")):  # text after </html> is shown too
        _prune(part, layout)
        reader.read(part, 0)
    reader.end_block(0)


def _prune(root: Element, layout: Layout) -> None:
    """Empties what is not the page's own text, and keeps its line breaks for the count."""
    unwanted, depth = [], 0
    has_main = bool(root.xpath(".//main | .//*[@role='main']"))
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise layout.too_deep(MAX_DEPTH)
        if event == "start" and _is_unwanted(element, has_main):
            unwanted.append(element)
            walk.skip_subtree()
    for element in unwanted:
        breaks = "\n" * _raw_text(element).count("\n")
        element.clear(keep_tail=True)
        element.tag, element.text = "span", breaks


def _is_unwanted(element: Element, has_main: bool) -> bool:
    is_chrome = _is_navigation(element, has_main) and next(element.iter("main", "h1"), None) is None
    return is_chrome or element.tag in _NEVER_TEXT or _is_hidden(element)


def _is_hidden(element: Element) -> bool:
    """A closed tab or accordion opens at a click, so it does not count."""
    get = element.get
    opens = get("role") in ("tabpanel", "region") or get("hidden") == "until-found"
    if opens or element.tag in ("html", "body") or not element.attrib:
        return False
    has_mark = get("hidden") is not None or get("aria-hidden") == "true"
    classes = get("class", "")
    has_class = _HIDING_CLASSES & set(classes.split()) and ":" not in classes  # "hidden md:block"
    return bool(has_mark or has_class or _HIDING_STYLE.search(get("style", "")))


def _is_navigation(element: Element, has_main: bool) -> bool:
    tag, get = element.tag, element.get
    names = f"{get('class', '')} {get('id', '') if tag in ('div', 'ul') else ''}".lower().split()
    if get("role") in _FURNITURE_ROLES or any(map(_FURNITURE.fullmatch, names)):
        return tag not in ("html", "body")
    if tag in ("header", "footer", "aside"):
        return not _lies_in(element, _CONTENT) and (has_main or _linked_share(element) > 0.5)
    if tag in ("ul", "ol") and len(element) > 2:  # a menu, or a table of contents
        before = element.getprevious()
        is_announced = before is not None and (before.text or "").rstrip().endswith(":")
        is_content = is_announced or _lies_in(element, _CONTENT)
        return _linked_share(element, to="#" if is_content else "") > 0.95
    if tag == "button":  # an accordion's holds its question
        return get("aria-expanded") is None and not _lies_in(element, _HEADINGS)
    if tag == "sup" or (tag == "a" and get("href", "").startswith("#")):
        return bool(_MARK.fullmatch(_raw_text(element).strip()))
    return False


def _lies_in(element: Element, tags: Container[str]) -> bool:
    return any(up.tag in tags or up.get("role") in tags for up in element.iterancestors())


def _linked_share(element: Element, to: str = "") -> float:
    """Of its letters, those in links to addresses with this start."""
    links = (link for link in element.iter("a") if link.get("href", "").startswith(to))
    linked = sum(len("".join(_raw_text(link).split())) for link in links)
    return linked / (len("".join(_raw_text(element).split())) or 1)


def _raw_text(element: Element) -> str:
    return "".join(element.itertext())


def _text(element: Element) -> str:
    """With a space where a line or a block ends."""
    parts = []
    for event, inner in etree.iterwalk(element, ("start", "end", "comment")):
        gap = " " if inner.tag in _BLOCKS or inner.tag == "br" else ""
        if event == "start":
            parts += ["^" if inner.tag == "sup" else gap, inner.text or ""]
        elif inner is not element:
            is_listed = inner.tag == "li" and inner.getnext() is not None
            parts += [", " if is_listed else gap, inner.tail or ""]
    return "".join(parts)


class _Reader:
    def __init__(self, layout: Layout, first_line: int) -> None:
        self._layout, self._lines_before = layout, first_line - 1
        self._line = first_line
        self._parts: list[str] = []  # of the block that is open
        self._places: list[int] = []

    def read(self, element: Element, depth: int) -> None:
        tag = element.tag
        if not isinstance(tag, str):  # a comment
            self._line += (element.text or "").count("\n")
            return
        if tag in _BLOCKS:
            self.end_block(depth)
        self._line = self._line_of(element)
        if self._read_whole(element, depth):
            self._line += _raw_text(element).count("\n")
            return
        if tag == "br" and self._parts:
            self._parts.append("\n")
            self._places.append(self._line)
        inner = depth + (tag in ("li", "dd"))
        self._write(("^" if tag == "sup" else "") + (element.text or ""))
        for child in element:
            self.read(child, inner)
            self._write(child.tail or "")
        if tag == "dt" and self._parts:  # a term leads in to its description
            self._parts = ["".join(self._parts).rstrip(f" :{WRAP}"), ":"]
        if tag in _BLOCKS:
            self.end_block(inner)

    def end_block(self, depth: int) -> None:
        self._layout.add(_SPACES.sub(" ", "".join(self._parts)), self._places, depth)
        self._parts, self._places = [], []

    def _read_whole(self, element: Element, depth: int) -> bool:
        if element.tag in _HEADINGS:
            self._layout.heading(int(element.tag[1]), _text(element))
        elif element.tag == "pre":
            self._layout.code(_raw_text(element), self._line, depth)
        elif element.tag == "table" and _holds_data(element):
            if (caption := element.find("caption")) is not None:
                self._layout.add(_text(caption), [self._line], depth)
            self._layout.table(self._rows(element), _header_rows(element), depth)
        else:
            return False
        return True

    def _write(self, text: str) -> None:
        breaks = text.count("\n")
        if self._parts or text.strip():
            self._places += range(self._line + bool(self._parts), self._line + breaks + 1)
            self._parts.append(text.replace("\n", WRAP))
        self._line += breaks

    def _line_of(self, element: Element) -> int:
        """The parser stops counting at 65,535. From there on, our own count is the higher."""
        return max(self._line, (element.sourceline or 0) + self._lines_before)

    def _rows(self, table: Element) -> Iterator[Row]:
        above: dict[int, tuple[str, int]] = {}  # by column: a cell's text, and its last row
        for number, row in enumerate(_rows_of(table)):
            cells: list[str] = []
            for cell in [*_cells_of(row), None]:
                while above.get(len(cells), ("", -1))[1] >= number:
                    cells.append(above[len(cells)][0])
                if cell is not None:
                    text, last = _cell_text(cell), number + _span(cell, "rowspan") - 1
                    for _ in range(min(_span(cell, "colspan"), max(1, MAX_COLUMNS - len(cells)))):
                        if len(cells) < MAX_COLUMNS:
                            above[len(cells)] = text, last
                        cells.append(text)
            yield self._line_of(row), cells


def _rows_of(table: Element) -> list[Element]:
    return table.xpath("tr | */tr")


def _cells_of(row: Element) -> list[Element]:
    return [cell for cell in row if cell.tag in ("td", "th")]


def _cell_text(cell: Element) -> str:
    """A tick or a cross is often a picture."""
    return _text(cell).strip() or " ".join(cell.xpath(".//img/@alt"))


def _span(cell: Element, name: str) -> int:
    given = re.match(r"\s*[1-9]\d{0,3}", cell.get(name, ""))
    return int(given[0]) if given else 1


def _holds_data(table: Element) -> bool:
    """Old pages and e-mails use tables for their layout."""
    rows = _rows_of(table)
    is_grid = len(rows) > 1 and any(len(_cells_of(row)) > 1 for row in rows)
    holds_sections = table.xpath(".//td//table | .//td//h1 | .//td//h2 | .//td//h3")
    return is_grid and not holds_sections and table.get("role") != "presentation"


def _header_rows(table: Element) -> int | None:
    rows = [(row, [cell.tag for cell in _cells_of(row)]) for row in _rows_of(table)]
    if all(tags in (["th"], ["td"], ["th", "td"]) for _, tags in rows):  # labels and values
        return 0
    marked = [row.getparent().tag == "thead" or "td" not in tags for row, tags in rows]
    count = marked.index(False) if False in marked else 0
    return count if 0 < count < 5 and len(rows[0][1]) > 1 else None
