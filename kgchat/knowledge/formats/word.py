"""A Word file's body, as it reads with every tracked change accepted. A place is a paragraph."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from kgchat.errors import KgchatError
from kgchat.knowledge.layout import MAX_COLUMNS, Layout, Row, may_be_heading
from kgchat.knowledge.sentences import BULLET

MAX_UNPACKED_MEGABYTES = 50  # of its XML, so without its pictures
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_GUESSED_LEVEL = 10  # below every heading that has a style
_HEADING_STYLE = re.compile(r"heading ([1-9])|title")
_LIST_STYLE = re.compile(r"list (?:bullet|number)(?: (\d))?")
_FURNITURE_STYLE = re.compile(r"toc (?:\d|heading)|contents \d|table of figures")
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_word(data: bytes, layout: Layout) -> None:
    path = layout.path
    if data.startswith(_OLD_OR_ENCRYPTED):
        raise KgchatError(
            f"{path} has a password, or is in Word's old format. Save it as a .docx with none."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            body, styles, *notes = _parts(archive, layout)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, etree.LxmlError):
        raise KgchatError(f"{path} is not a whole Word file. Save it again as .docx.") from None
    _Reader(layout, styles, notes).read(body)


def _parts(archive: zipfile.ZipFile, layout: Layout) -> Iterator[Element]:
    entries = {re.sub(r"\d", "", entry.filename): entry for entry in archive.infolist()}
    room = MAX_UNPACKED_MEGABYTES * 1_000_000
    for name in ("document", "styles", "footnotes", "endnotes"):
        entry = entries.get(f"word/{name}.xml")
        if entry is None and name != "document":
            yield etree.Element(name)
            continue
        # Word only deflates, and other methods unpack without a bound.
        if entry is None or entry.flag_bits & 1 or entry.compress_type > zipfile.ZIP_DEFLATED:
            raise zipfile.BadZipFile
        room -= entry.file_size
        if room < 0:
            raise KgchatError(
                f"{layout.path} unpacks to over {MAX_UNPACKED_MEGABYTES} MB of text. Split it up."
            )
        with archive.open(entry) as file:
            root = etree.parse(file, etree.XMLParser(resolve_entities=False)).getroot()
        # What the author took back, and the second copy of each text box.
        etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}pPrChange", "{*}rPrChange")
        etree.strip_elements(root, "{*}Fallback")
        yield root


def _name(element: Element) -> str:
    return etree.QName(element).localname


def _attribute(element: Element, name: str) -> str | None:
    return element.get(etree.QName(etree.QName(element).namespace, name).text)


def _setting(element: Element, path: str) -> str | None:
    """A setting with no value is on."""
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else _attribute(found, "val") or "on"


def _is_on(element: Element, path: str) -> bool:
    return _setting(element, path) not in (None, "0", "false", "off")


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 5 else default


def _inside(element: Element, *names: str) -> Iterator[Element]:
    """The outermost elements with these names, through links, controls and other wrappers."""
    for child in element.iterchildren(etree.Element):
        if _name(child) in names:
            yield child
        else:
            yield from _inside(child, *names)


def _runs(paragraph: Element) -> Iterator[tuple[Element, str]]:
    for run in _inside(paragraph, "r"):
        parts = run.iterchildren(etree.Element)
        text = "".join(
            part.text or "" if _name(part) == "t" else _CHARACTERS.get(_name(part), "")
            for part in parts
        )
        if run.find("{*}rPr") is None:
            yield run, text
        elif not any(_is_on(run, f"rPr/{name}") for name in ("vanish", "strike", "dstrike")):
            is_power = text.isdigit() and _setting(run, "rPr/vertAlign") == "superscript"
            yield run, "^" * is_power + text


class _Reader:
    def __init__(self, layout: Layout, styles: Element, notes: list[Element]) -> None:
        self._layout = layout
        self._styles = {_attribute(style, "styleId"): style for style in _inside(styles, "style")}
        self._notes = {
            (f"{_name(note)}Reference", _attribute(note, "id")): note
            for part in notes
            for note in part.iterchildren(etree.Element)
        }
        self._count = 0  # of the paragraphs with text so far. A table row counts as one

    def read(self, container: Element) -> None:
        for element in _inside(container, "p", "tbl"):
            rows = list(_inside(element, "tr")) if _name(element) == "tbl" else []
            if _name(element) == "p":
                self._paragraph(element)
            elif len(rows) > 1 and any(len([*_inside(row, "tc")]) > 1 for row in rows):
                marked = sum(_is_on(row, "trPr/tblHeader") for row in rows[:-1])
                self._layout.table(self._rows(rows), marked if 1 < marked < 5 else None)
                self._footnotes(element)
            else:  # a frame around some text
                self.read(element)

    def _paragraph(self, paragraph: Element) -> None:
        runs = list(_runs(paragraph))
        text = "".join(text for _, text in runs).strip()
        lineage = self._lineage(paragraph)
        names = [(_setting(style, "name") or "").lower() for style in lineage[1:]]
        self._count += bool(text)
        if text and not any(map(_FURNITURE_STYLE.fullmatch, names[:1])):
            level, depth = _level(lineage, names), _depth(lineage, names)
            is_bold = all(_is_on(run, "rPr/b") for run, part in runs if part.strip())
            if level is not None and (may_be_heading(text) or len(text) < 60):
                self._layout.heading(level, text)
            elif is_bold and not depth and may_be_heading(text):
                size = _number(_setting(runs[0][0], "rPr/sz"), 22)
                self._layout.heading(_GUESSED_LEVEL + 1 / (size + 1), text, self._count)
            elif not depth and (typed := BULLET.match(text)):
                self._layout.add(text[typed.end() :], [self._count], 1)
            else:
                self._layout.add(text, [self._count], depth)
        self._footnotes(paragraph)
        for box in _inside(paragraph, "txbxContent"):
            self.read(box)

    def _footnotes(self, element: Element) -> None:
        for mark in element.iter("{*}footnoteReference", "{*}endnoteReference"):
            note = self._notes.pop((_name(mark), _attribute(mark, "id")), None)
            if note is not None:
                self._layout.add(_text(note), [self._count])

    def _lineage(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, and the styles that this is based on."""
        lineage = [paragraph]
        style = self._styles.get(_setting(paragraph, "pPr/pStyle") or "")
        while style is not None and len(lineage) < 10:
            lineage.append(style)
            style = self._styles.get(_setting(style, "basedOn") or "")
        return lineage

    def _rows(self, rows: list[Element]) -> Iterator[Row]:
        above: list[str] = []
        for row in rows:
            cells = [""] * min(_number(_setting(row, "trPr/gridBefore"), 0), MAX_COLUMNS)
            for cell in _inside(row, "tc"):
                continues = _setting(cell, "tcPr/vMerge") in ("on", "continue")
                text = above[len(cells)] if continues and len(cells) < len(above) else _text(cell)
                span = _number(_setting(cell, "tcPr/gridSpan"), 1)
                cells += [text] * max(1, min(span, MAX_COLUMNS - len(cells)))
            self._count += any(cells)
            yield self._count, cells
            above = cells


def _text(container: Element) -> str:
    paragraphs = _inside(container, "p")
    return " ".join("".join(text for _, text in _runs(p)) for p in paragraphs).strip()


def _inherited(lineage: list[Element], path: str) -> str | None:
    return next(filter(None, (_setting(element, path) for element in lineage)), None)


def _level(lineage: list[Element], names: list[str]) -> int | None:
    """A style's name is English in every language of Word, unlike its id."""
    if named := next(filter(None, map(_HEADING_STYLE.fullmatch, names)), None):
        return int(named[1] or 0)
    level = _number(_inherited(lineage, "pPr/outlineLvl"), 9)  # 9 is body text
    return level + 1 if level < 9 else None


def _depth(lineage: list[Element], names: list[str]) -> int:
    named = next(filter(None, map(_LIST_STYLE.fullmatch, names)), None)
    if not named and _inherited(lineage, "pPr/numPr/numId") in (None, "0"):
        return 0
    indent = _number(_inherited(lineage, "pPr/numPr/ilvl"), 0)
    return max(1 + min(indent, 8), int(named[1] or 1) if named else 1)
