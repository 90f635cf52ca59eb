import datetime as dt
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kb_helpers import links, named, triples
from openpyxl import Workbook

from kgchat.errors import KgchatError
from kgchat.knowledge.kb.description import describe
from kgchat.knowledge.kb.files import graph_of, read_kb

quick = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
FILMS = [["Title", "Year"], ["Alien", 1979.0], ["Heat", 1995]]
FACTS = [("Alien", "Year", "1979"), ("Heat", "Year", "1995")]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def read(book):
    book.save("a.xlsx")
    return read_kb([Path("a.xlsx")])


def rewrite(old, new):
    with ZipFile("a.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile("a.xlsx", "w", ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data.replace(old, new))
    return read_kb([Path("a.xlsx")])


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (3.0, "General", "3"),
        (0.1 + 0.2, "General", "0.3"),
        (9780141036144, "0", "9780141036144"),
        (0.00002, "General", "0.00002"),
        (0.07, "0%", "7%"),
        (0.125, "0.0%", "12.5%"),
        (7, '0"%"', "7"),
        (2134, "00000", "02134"),
        (-4.5, '"$"#,##0.00', "-$4.5"),
        (12, "#,##0.00 [$€-407]", "€12"),
        (12, "[$-409]0.00", "12"),
        ("007", "@", "007"),
        (True, "General", "yes"),
        (dt.date(1979, 5, 25), "mm/dd/yy", "1979-05-25"),
        (dt.datetime(1979, 5, 25, 9, 30), "yyyy-mm-dd hh:mm", "1979-05-25 09:30"),
        (dt.time(9, 30), "hh:mm", "09:30"),
        (dt.timedelta(hours=26, minutes=5), "[h]:mm", "1565 minutes"),
    ],
)
def test_cells_read_as_they_are_shown(value, code, expected):
    book = workbook(Sheet1=[[], [], [None, "name", "x"], [None, "A", value]])
    book["Sheet1"]["C4"].number_format = code
    assert triples(read(book)) == [("A", "x", expected)]


def test_a_formula_gives_its_saved_value_and_an_error_nothing():
    read(workbook(Films=[*FILMS[:2], ["Heat", "=B2+16"], ["Up", "#DIV/0!"]]))
    assert triples(rewrite(b"</f><v></v>", b"</f><v>1995</v>")) == FACTS


def test_sheets_are_tables_that_link():
    book = workbook(
        Notes=[["Ask Ann before you edit this."]],
        Films=[["My films"], [], ["Title", "Director"], ["Heat", "p1"], [], ["Ali", "p1"]],
        People=[["id", "name", "born"], ["p1", "Mann", 1943]],
        Salaries=[["name", "pay"], ["Mann", 9]],
        Empty=[],
    )
    book["Salaries"].sheet_state = "hidden"
    graph = read(book)
    assert links(graph) == [("Heat", "Director", "Mann"), ("Ali", "Director", "Mann")]
    assert graph.relations == ["Director", "born"]
    assert graph.dropped == {"hidden sheets": 1, "sheets with no table": 1}
    (file,) = describe([Path("a.xlsx")]).files
    assert (file.format, file.sheets, file.title_rows) == (
        "Excel",
        ["Films", "People"],
        ["My films"],
    )


@pytest.mark.parametrize("header", [[], [["subject", "relation", "object"]]])
def test_a_sheet_of_triples(header):
    assert triples(read(workbook(Sheet1=[*header, *FACTS]))) == FACTS


def test_merged_cells():
    rows = [
        ["Stock"],
        ["Room", "Name", "Size"],
        [None, None, "Width", "Height"],
        ["Hall", "Lamp", 1, 2],
        [None, "Desk", 3],
    ]
    book = workbook(Sheet1=rows)
    for area in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5"):
        book["Sheet1"].merge_cells(area)
    assert triples(read(book)) == [
        ("Lamp", "Room", "Hall"),
        ("Lamp", "Size Width", "1"),
        ("Lamp", "Size Height", "2"),
        ("Desk", "Room", "Hall"),
        ("Desk", "Size Width", "3"),
    ]
    book = workbook(Sheet1=[["Name", "Tags"], ["Lamp", "old", "red"]])
    book["Sheet1"].merge_cells("B1:C1")
    assert triples(read(book)) == [("Lamp", "Tags", "old"), ("Lamp", "Tags", "red")]


def test_a_stray_cell_costs_only_itself():
    book = workbook(Films=FILMS)
    book["Films"]["Z900"] = "checked"
    book["Films"]["XFD1048576"].number_format = "0%"  # styled, but empty
    graph = read(book)
    assert triples(graph) == FACTS
    assert graph.dropped["fields with no column name"] == 1


def test_open_document():
    def text(value, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{value}</text:p></table:table-cell>'  # noqa: E501

    def number(kind, value, more=""):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}" {more}/>'

    rest = '<table:table-cell table:number-columns-repeated="1000"/>'
    rows = [
        text("room") + text("name") + text("low") + text("high") + rest,
        text("Hall", 'table:number-rows-spanned="2"')
        + text("Lamp")
        + number("percentage", 0.25, 'table:number-columns-repeated="2"'),
        "<table:covered-table-cell/>"
        + text("Desk")
        + number("currency", 4, 'office:currency="EUR"'),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table-row>'
    with ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="Stock">{body}</table:table>'
            "</office:document-content>",
        )
    assert named(read_kb([Path("a.ods")])) == [
        ("Lamp", "room", "Hall"),
        ("Lamp", "low", "25%"),
        ("Lamp", "high", "25%"),
        ("Desk", "room", "Hall"),
        ("Desk", "low", "€4"),
    ]


def test_the_old_excel_format():
    graph = read_kb([Path(__file__).parent / "fixtures" / "films.xls"])
    assert triples(graph) == [
        ("Alien", "Year", "1979"),
        ("Alien", "Released", "1979-05-25"),
        ("Alien", "Studio", "Fox"),
        ("Aliens", "Year", "1986"),
        ("Aliens", "Released", "1986-07-18"),
        ("Aliens", "Studio", "Fox"),
    ]


cell = st.text("abNo07.,;|\"' :#é英", max_size=8) | st.integers(-9, 9999)


@quick
@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=5))
def test_a_sheet_gives_the_same_facts_as_json(cells):
    header = ["name", "size", "Made in"]
    rows = [[f"Thing {n}", *row] for n, row in enumerate([*cells, ("big", "Peru")])]
    expected = graph_of([dict(zip(header, row, strict=True)) for row in rows])
    assert triples(read(workbook(Sheet1=[header, *rows]))) == triples(expected)


@quick
@given(st.floats(0, 1))
def test_a_truncated_workbook_is_an_error(share):
    workbook(Films=FILMS).save("a.xlsx")
    data = Path("a.xlsx").read_bytes()
    Path("a.xlsx").write_bytes(data[: int(share * (len(data) - 30))])
    with pytest.raises(KgchatError, match=r"^a\.xlsx cannot be read as a workbook"):
        read_kb([Path("a.xlsx")])
