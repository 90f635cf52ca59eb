"""Spreadsheets: each visible sheet is a table, with its cells as they are shown."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from itertools import product
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)

from kgchat.errors import KgchatError
from kgchat.knowledge.capped import capped
from kgchat.knowledge.kb.cells import clean, has_words, text_of
from kgchat.knowledge.kb.shapes import Contents
from kgchat.knowledge.kb.sheet_layouts import Cell, SheetLayout, sheet_layouts
from kgchat.knowledge.kb.tables import Row, add_sheet

_Cells = dict[int, list[str]]  # the rows that hold a value, by their number from 0
MAX_CELLS = 10_000_000  # from A1 to the last value of each sheet: calamine holds the empty ones too
_STRAY_CELL_FIX = "Delete any stray cell far from the table, or split it up."
_ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)
_FAULTS = (CalamineError, *_ZIP_FAULTS, ExpatError, ParseError, OSError, ValueError)
_UNNAMED = re.compile(r"(sheet|tabelle|feuille?|hoja|foglio|blad|工作表) ?\d*", re.IGNORECASE)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_CURRENCY = re.compile(r"(?<![\[A-Z_])[$€£¥]")  # "[$-409]" is a locale, and "R$" no dollar


def add_workbook(
    data: bytes, max_megabytes: int, stem: str, source: str, contents: Contents
) -> None:
    with _named_faults(source):
        layouts = _layouts(data, max_megabytes, source)
        _refuse_far_cells(layouts, source)
        sheets = list(_sheets(data, layouts, contents))
    for title, rows in sheets:
        name = stem if _UNNAMED.fullmatch(title) else clean(title)
        add_sheet(rows, name, f"{source}, sheet {title}", contents)


@contextmanager
def _named_faults(source: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        cause = str(error).partition("\n")[0][:120]
        raise KgchatError(
            f"{source} cannot be read as a workbook ({cause}). "
            "Save it again as .xlsx or .csv, with no password."
        ) from None


def _sheets(
    data: bytes, layouts: dict[str, SheetLayout], contents: Contents
) -> Iterator[tuple[str, list[Row]]]:
    with CalamineWorkbook.from_filelike(BytesIO(data)) as workbook:
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                contents.dropped["hidden sheets"] += 1
                continue
            layout = layouts.get(about.name, SheetLayout())
            sheet = workbook.get_sheet_by_name(
                about.name, load_merged_cells=not layout.knows_merged
            )
            if sheet.start:
                yield about.name, _rows(sheet, layout)


def _layouts(data: bytes, max_megabytes: int, source: str) -> dict[str, SheetLayout]:
    if not data.startswith(b"PK"):
        ends = capped(lambda: _xls_ends(data, source), dict[str, Cell], source, _STRAY_CELL_FIX)
        return {name: SheetLayout(row + 1, column + 1) for name, (row, column) in ends.items()}
    with ZipFile(BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > max_megabytes * 1_000_000:
            raise KgchatError(
                f"{source} is over the limit of {max_megabytes} MB when unpacked. Split it up."
            )
        return sheet_layouts(archive)


def _xls_ends(data: bytes, source: str) -> dict[str, Cell]:
    """Only calamine reads this format, and it tells a sheet's reach after holding all of it."""
    with _named_faults(source), CalamineWorkbook.from_filelike(BytesIO(data)) as workbook:
        ends = {name: workbook.get_sheet_by_name(name).end for name in workbook.sheet_names}
    return {name: end for name, end in ends.items() if end}


def _refuse_far_cells(layouts: dict[str, SheetLayout], source: str) -> None:
    cells = {name: layout.rows * layout.columns for name, layout in layouts.items()}
    if sum(cells.values()) > MAX_CELLS:
        name = max(cells, key=cells.__getitem__)
        raise KgchatError(
            f"{source} spans over {MAX_CELLS:,} cells: sheet {name} reaches row "
            f"{layouts[name].rows:,} and column {layouts[name].columns:,}. {_STRAY_CELL_FIX}"
        )


def _rows(sheet: CalamineSheet, layout: SheetLayout) -> list[Row]:
    codes = {
        cell: code for rows, columns, code in layout.formats for cell in product(rows, columns)
    }
    left = sheet.start[1] if sheet.start else 0
    rows: _Cells = {}
    for row, values in enumerate(sheet.iter_rows()):
        if values.count("") < len(values):
            cells = enumerate(values, left)
            rows[row] = [""] * left + [_shown(v, codes.get((row, at), "")) for at, v in cells]
    _unmerge(rows, layout.merged if layout.knows_merged else sheet.merged_cell_ranges)
    return [(row + 1, cells[left:]) for row, cells in rows.items() if any(map(has_words, cells))]


def _unmerge(rows: _Cells, merged: list[tuple[Cell, Cell]]) -> None:
    """A merged value holds in each of its rows. In a header of two rows, "Size" over "Width" and
    "Height" gives "Size Width" and "Size Height"."""
    # A row with one value is a title, or the name of a section.
    full = [row for row, cells in rows.items() if len(cells) - cells.count("") > 1]
    groups: dict[int, str] = {}
    for (top, left), (bottom, right) in merged:
        for row in full[bisect_left(full, top) : bisect_right(full, bottom)]:
            if left < len(rows.get(top, ())):
                rows[row][left] = rows[top][left]
        if full and top == bottom == full[0] and left < len(rows[top]):
            groups |= dict.fromkeys(range(left, min(right + 1, len(rows[top]))), rows[top][left])
    if not groups or full[0] + 1 not in rows:
        return
    pairs = list(enumerate(zip(rows[full[0]], rows[full[0] + 1], strict=True)))
    if all(at in groups or not over or under in ("", over) for at, (over, under) in pairs):
        rows[full[0] + 1] = [
            f"{groups[at]} {under}".strip() if at in groups else over or under
            for at, (over, under) in pairs
        ]
        del rows[full[0]]
    else:
        rows[full[0]] = [groups.get(at, over) for at, (over, _) in pairs]


def _shown(value: object, code: str) -> str:
    """`code` is the cell's number format."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, datetime | time):
        midnight = isinstance(value, datetime) and value.time() == time()
        text = str(value.replace(microsecond=0)).removesuffix(":00")
        return text.removesuffix(" 00:00") if midnight else text
    if isinstance(value, timedelta):
        return f"{value / timedelta(minutes=1):.10g} minutes"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return text_of(value)
    if "%" in _LITERAL.sub("", code):
        return f"{_digits(100 * value)}%"
    if currency := _CURRENCY.search(code):
        return "-" * (value < 0) + currency[0] + _digits(abs(value))
    return _digits(value).zfill(len(code) if set(code) == {"0"} else 0)  # as in a postcode


def _digits(number: float) -> str:
    """To Excel's own precision, which hides the float error of a formula."""
    return format(Decimal(f"{number:.15g}"), "f")
