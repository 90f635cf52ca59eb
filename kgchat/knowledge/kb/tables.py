"""Delimited text and sheets: a table with a header, or triples."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from kgchat.errors import KgchatError
from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.cells import clean, has_words, is_number, text_of
from kgchat.knowledge.kb.shapes import Contents, Grid
from kgchat.knowledge.kb.triples import add_triples, are_triples

Row = tuple[int, list[str]]  # its first line, and its cells
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 200
_EXCEL_HINT = re.compile(r"\Asep=.(?=\n)")
_TOTAL = re.compile(r"(grand )?totals?:?|合计|总计", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")


class Delimited:
    """Delimited text, with its delimiter and its header found. Triples may have no header."""

    def __init__(self, text: str, suffix: str, source: str) -> None:
        self.text, self._source = _EXCEL_HINT.sub("", text), source
        marks = "\t;,|" if suffix == ".csv" else "\t|;,"
        samples = {mark: _sample(self.text, mark) for mark in marks}
        self.delimiter = max(samples, key=lambda mark: _fit(samples[mark], mark, suffix))
        sample = samples[self.delimiter]
        if (width := _width(sample)) < 2:
            raise KgchatError(
                f"{source}, line {sample[0][0] if sample else 1}: only one column. Separate "
                "columns with tabs or |, or with commas in a .csv file, or give a document with "
                "--pool."
            )
        plain = suffix == ".txt" and self.delimiter in "\t|"
        self.header_line, self.header = _header(sample, width, plain, f"{source}, line")
        self.titles = _titles(sample, self.header_line)

    def body(self) -> list[Row]:
        rows = _under(
            all_rows(self.text, self.delimiter, self._source), self.header_line, self.header
        )
        if self.header:
            _refuse_ragged(self.header, rows, self._source)
        return rows


def add_delimited(text: str, suffix: str, name: str, source: str, contents: Contents) -> None:
    table = Delimited(text, suffix, source)
    contents.grids.append(Grid(source, table.delimiter, table.titles))
    if table.header:
        contents.add(_records(table.header, table.body(), contents.dropped), name, source)
    else:
        add_triples(table.text, table.delimiter, source, contents)


def add_sheet(rows: list[Row], name: str, source: str, contents: Contents) -> None:
    """A workbook often has a sheet of notes beside its tables, so that is no error."""
    sample = rows[:_SAMPLE_ROWS]
    if (width := _width(sample)) < 2:
        contents.dropped["sheets with no table"] += 1
        return
    line, header = _header(sample, width, False, f"{source}, row")
    header = header or ["subject", "relation", "object"]
    contents.grids.append(Grid(source, "", _titles(sample, line)))
    contents.add(_records(header, _under(rows, line, header), contents.dropped), name, source)


def _titles(sample: list[Row], header_line: int) -> list[str]:
    return [" ".join(filter(None, cells)) for line, cells in sample if line < header_line]


def _rows(text: str, delimiter: str, strict: bool, quoted: bool = True) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(has_words, cells)):
                yield line, [clean(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(line) from None


def all_rows(text: str, delimiter: str, source: str) -> list[Row]:
    try:
        return list(_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter in "\t|":  # where quotes are often just part of the text
            return list(_rows(text, delimiter, strict=False, quoted=False))
        raise KgchatError(
            f"{source}, line {error}: a quote is not closed where its cell ends. "
            'Close it, and write a quote inside a cell as "".'
        ) from None


def _sample(text: str, delimiter: str) -> list[Row]:
    end = text.find("\n", _SAMPLE_CHARACTERS)
    start = text[:end] if end > 0 else text
    with suppress(csv.Error):
        return list(islice(_rows(start, delimiter, strict=True), _SAMPLE_ROWS))
    return list(islice(_rows(start, delimiter, False, delimiter in ",;"), _SAMPLE_ROWS))


def _length(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _width(sample: list[Row]) -> int:
    """The usual length of a row that has columns at all."""
    lengths = Counter(length for _, cells in sample if (length := _length(cells)) > 1)
    return lengths.most_common(1)[0][0] if lengths else 1


def _fit(sample: list[Row], delimiter: str, suffix: str) -> tuple[bool, float]:
    """A delimiter fits if it finds a known header, and then if it cuts the rows evenly."""
    cut = [cells for _, cells in sample if len(cells) > 1]
    if not cut:
        return False, 0
    known = any(_has_name(cells) or headers.triple_columns(cells) for cells in cut[:3])
    evenness = Counter(map(len, cut)).most_common(1)[0][1] / len(sample)
    if suffix != ".csv" and delimiter in ",;" and not known:
        return False, 0 if suffix == ".txt" else evenness / 2
    return known, evenness


def _has_name(cells: list[str]) -> bool:
    return any(
        headers.is_name(cell) or headers.squeezed(cell) in headers.IDS for cell in cells
    ) or any(headers.is_name_like(cell) and len(headers.spelled(cell)) < 3 for cell in cells[:1])


def _holds_triples(sample: list[Row], header: list[str], plain: bool) -> bool:
    """`plain` text is taken for triples unless it is clearly a table."""
    full = [cells[:3] for _, cells in sample if _length(cells) == 3]
    mostly_three = 2 * sum(len(cells) == 3 for _, cells in sample) > len(sample)
    if _length(header) == 3 or (full and mostly_three and not _has_name(header)):
        return are_triples(full, plain)
    return plain and not _has_name(header)


def _header(sample: list[Row], width: int, plain: bool, place: str) -> Row:
    """An empty one at line 0 for triples that have none."""
    line, header = _first_full_row(sample, width)
    if not headers.triple_columns(header):
        if _holds_triples(sample, header, plain):
            return 0, []
        _require_header(header, f"{place} {line}")
    return line, header


def _first_full_row(sample: list[Row], width: int) -> Row:
    first, *rest = [row for row in sample if _is_header(row[1], width)] or sample
    # A title can hold as many commas as the header. Then only the gap below it gives it away.
    if rest and rest[0][0] > first[0] + 1 and _has_name(rest[0][1]) and not _has_name(first[1]):
        return rest[0]
    return first


def _is_header(cells: list[str], width: int) -> bool:
    """Titles and notes above the header fill fewer cells than the rows below it."""
    filled = sum(map(bool, cells))
    if _length(cells) >= width and filled > min(1, width - 2):
        return True
    return 2 * filled > width and (_has_name(cells) or len(cells) >= width)


def _require_header(header: list[str], place: str) -> None:
    numbers = [cell for cell in header if is_number(cell)]
    by_year = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    if numbers and not by_year and not _has_name(header):
        raise KgchatError(
            f"{place}: {numbers[0]!r} looks like a value, not a column's name. Add a header line."
        )


def _under(rows: list[Row], line: int, header: list[str]) -> list[Row]:
    return [row for row in rows if row[0] > line and row[1] != header]  # joined exports repeat it


def _records(header: list[str], rows: list[Row], dropped: Counter[str]) -> list[dict[str, object]]:
    if len(rows) > 2 and _is_total(rows[-1][1]):
        dropped["rows of totals"] += 1
        rows = rows[:-1]
    if (
        not header[0]
        and not _has_name(header)
        and any(c[0] and not is_number(c[0]) for _, c in rows)
    ):
        header = ["name", *header[1:]]  # row labels under an empty corner
    repeated = {column for column, count in Counter(header).items() if count > 1}
    records = []
    for _, cells in rows:
        lists: dict[str, list[str]] = {}
        record: dict[str, object] = {}
        for column, cell in zip_longest(header, cells, fillvalue=""):
            if not column:
                dropped.update(["fields with no column name"] if cell else [])
            elif column in repeated:
                record[column] = lists[column] = [*lists.get(column, []), cell]
            else:
                record[column] = cell
        records.append(record)
    return records


def _is_total(cells: list[str]) -> bool:
    """Beside its label a row of totals has only numbers, unlike the oil company of that name."""
    label, *rest = filter(None, cells)
    return _TOTAL.fullmatch(label) is not None and all(map(is_number, rest))


def _refuse_ragged(header: list[str], rows: list[Row], source: str) -> None:
    """A row may leave off its last cells, unless that puts text under a column of numbers.

    A spreadsheet pads its header to the widest row, so a note beside the table is no fault.
    """
    width = _length(header)
    full = [cells for _, cells in rows[:_SAMPLE_ROWS] if len(cells) >= width]
    numeric = [
        index
        for index in range(1, width)
        if (values := [cells[index] for cells in full if text_of(cells[index])])
        and all(map(is_number, values))
    ]
    for line, cells in rows:
        shifted = len(cells) < width and any(
            index < len(cells) and text_of(cells[index]) and not is_number(cells[index])
            for index in numeric
        )
        if shifted or (len(cells) > len(header) and _length(cells) > width):
            raise KgchatError(
                f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
                "Give each column one cell, and put quotes around a value that holds the separator."
            )
