"""What calamine does not tell of a zipped workbook: its number formats, the merged cells of an
.ods, and how far each sheet reaches before memory is set aside for all of it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

Cell = tuple[int, int]  # its row and column, from 0
_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}  # built into Excel, so not written in the file
_CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "CNY": "¥"}


@dataclass
class SheetLayout:
    rows: int = 0  # as far as the last that holds a value
    columns: int = 0
    formats: list[tuple[range, range, str]] = field(default_factory=list)  # Excel's format codes
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    knows_merged: bool = False  # else calamine does

    def fill(self, rows: range, columns: range, code: str) -> None:
        self.rows, self.columns = max(self.rows, rows.stop), max(self.columns, columns.stop)
        if code:
            self.formats.append((rows, columns, code))


def sheet_layouts(archive: ZipFile) -> dict[str, SheetLayout]:
    """By the sheets' names."""
    if "content.xml" in archive.namelist():
        return _scanned(archive, "content.xml", _OpenDocument()).layouts
    codes = _format_codes(archive)
    parts = {
        link.get("Id"): "xl/" + re.sub("^/xl/", "", link.get("Target", ""))
        for link in _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    }
    return {
        sheet.get("name", ""): _scanned(archive, parts[id], _Worksheet(codes)).layout
        for sheet in _elements(archive, "xl/workbook.xml", "sheet")
        for attribute, id in sheet.items()
        if attribute.endswith("}id") and id
    }


def _elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    if part not in archive.namelist():
        return []
    steps = "/".join("{*}" + step for step in path.split("/"))
    return ElementTree.fromstring(archive.read(part)).findall(f".//{steps}")


def _format_codes(archive: ZipFile) -> dict[str, str]:
    """By the number of a cell's style."""
    codes = _PERCENT_FORMATS | {
        format.get("numFmtId", ""): format.get("formatCode", "")
        for format in _elements(archive, "xl/styles.xml", "numFmts/numFmt")
    }
    styles = enumerate(_elements(archive, "xl/styles.xml", "cellXfs/xf"))
    return {str(number): codes.get(style.get("numFmtId", ""), "") for number, style in styles}


class _Worksheet:
    """A sheet of an .xlsx. A row or cell that does not say where it is follows the one before."""

    def __init__(self, codes: dict[str, str]) -> None:
        self.layout, self._codes = SheetLayout(), codes
        self._row, self._column, self._style = 0, 0, "0"

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "c":
            letters = attributes.get("r", "").rstrip("0123456789")
            self._column = _column_number(letters) if letters else self._column + 1
            self._row = int(attributes["r"][len(letters) :]) if letters else self._row
            self._style = attributes.get("s", "0")
        elif tag in ("v", "is"):
            rows, columns = (range(end - 1, end) for end in (self._row, self._column))
            self.layout.fill(rows, columns, self._codes.get(self._style, ""))


class _OpenDocument:
    """All the sheets of an .ods, which writes a run of equal rows or cells once."""

    def __init__(self) -> None:
        self.layouts: dict[str, SheetLayout] = {}
        self._layout, self._rows, self._columns = SheetLayout(), range(0), range(0)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        def count(name: str) -> int:
            return int(attributes.get(f"table:number-{name}", 1))

        if tag == "table:table":
            self._layout = self.layouts[attributes.get("table:name", "")] = SheetLayout()
            self._layout.knows_merged = True
            self._rows = range(0)
        elif tag == "table:table-row":
            self._rows = range(self._rows.stop, self._rows.stop + count("rows-repeated"))
            self._columns = range(0)
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            row, column = self._rows.start, self._columns.stop
            self._columns = range(column, column + count("columns-repeated"))
            if kind := attributes.get("office:value-type"):
                currency = _CURRENCIES.get(attributes.get("office:currency", ""), "")
                self._layout.fill(
                    self._rows, self._columns, "0%" * (kind == "percentage") + currency
                )
            end = row + count("rows-spanned") - 1, column + count("columns-spanned") - 1
            if end != (row, column):
                self._layout.merged.append(((row, column), end))


Scanner = TypeVar("Scanner", _Worksheet, _OpenDocument)


def _scanned(archive: ZipFile, part: str, scanner: Scanner) -> Scanner:
    parser = expat.ParserCreate()
    parser.StartElementHandler = scanner.start
    with archive.open(part) as file:
        parser.ParseFile(file)
    return scanner


@lru_cache(maxsize=1 << 14)
def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
