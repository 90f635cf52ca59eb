import contextlib
import io
from pathlib import Path

import pytest
from documents import column, pdf, places, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Table

from kgchat import KgchatError
from kgchat.knowledge import files
from kgchat.knowledge.documents import Documents, open_documents

BOLD = "Helvetica-Bold"
PAGE = column("The ferry leaves at ten, and the crossing takes about half an hour.")


def typeset(story, columns=1):
    """On small pages with a running header and a page number."""

    def decorate(canvas, document):
        canvas.setFont("Helvetica", 10)
        canvas.drawString(20, 285, "Harbour guide")
        canvas.drawString(200, 10, f"Sheet {document.page}")

    width = 400 // columns
    frames = [Frame(10 + width * n, 40, width - 10, 210) for n in range(columns)]
    document = BaseDocTemplate(file := io.BytesIO(), pagesize=(420, 300))
    document.addPageTemplates(PageTemplate(frames=frames, onPage=decorate))
    document.build(story)
    return file.getvalue()


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("alignment", [0, 4], ids=["ragged", "justified"])
def test_sentences_stay_whole_across_lines_columns_and_pages(columns, alignment):
    sentences = [
        f"In {year} the Northern Harbour Board opened administrative headquarters on Skerry Island."
        for year in range(1900, 1950)
    ]
    story = [Paragraph(" ".join(sentences), ParagraphStyle("body", alignment=alignment))]
    found = places(typeset(story, columns), "a.pdf")
    assert [text for _, text, _ in found] == sentences
    assert (found[0][2], found[-1][2]) == (", page 1", ", page 4")


def test_a_table_keeps_its_columns_across_pages_and_empty_cells():
    rows = [[f"Boat {n}", "" if n % 2 else "yes", f"{n} m"] for n in range(30)]
    note = Paragraph("a long name that wraps in its cell")
    table = Table([["Name", "Cabin", "Length"], [note, "no", "9 m"], *rows], 90, repeatRows=1)
    assert texts(typeset([table]), "a.pdf") == [
        "Name: a long name that wraps in its cell; Cabin: no; Length: 9 m",
        *(f"Name: Boat {n}; {'' if n % 2 else 'Cabin: yes; '}Length: {n} m" for n in range(30)),
    ]


def test_size_weight_and_the_outline_give_titles():
    page = [
        (50, 760, "Guide", 20),
        (50, 730, "Ferries", 14),
        *PAGE,
        (50, 670, "Dogs", 10, BOLD),
        (50, 658, "Keep them on a lead."),
        (50, 630, "Cats"),
        (50, 618, "They travel free."),
        (50, 580, "Open all year", 14),
    ]
    assert [found[:2] for found in places(pdf(page, outline=["Cats"]), "a.pdf")] == [
        ("Guide: Ferries", PAGE[0][2]),
        ("Guide: Ferries: Dogs", "Keep them on a lead."),
        ("Guide: Ferries: Cats", "They travel free."),
        ("Guide", "Open all year"),
    ]


def test_only_the_typesetter_s_hyphens_go():
    page = column(
        "Every part-time worker may ask the office for accom-",
        "modation, which is a non-",
        "refundable service for part-",
        "time staff of the Anglo-",
        "Irish line.",
    )
    assert texts(pdf(page), "a.pdf") == [
        "Every part-time worker may ask the office for accommodation, which is a non-refundable "
        "service for part-time staff of the Anglo-Irish line."
    ]


@pytest.mark.parametrize(("x", "bullet"), [(50, "• "), (75, "")], ids=["typed", "drawn"])
def test_a_list_keeps_its_lead_in(x, bullet):
    items = column(f"{bullet}Theft", f"{bullet}Flood", x=x, y=680)
    page = [*column("We do not cover:"), *items, (50, 640, "Fire is covered."), (300, 30, "- 1 -")]
    assert texts(pdf(page), "a.pdf") == ["We do not cover: Theft; Flood", "Fire is covered."]


def test_a_power_is_no_digit_and_a_footnote_mark_is_left_out():
    story = [Paragraph("It holds 10<super>6</super> litres.<super>1</super> It is full.")]
    assert texts(typeset(story), "a.pdf")[-2:] == ["It holds 10^6 litres.", "It is full."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: pdf("scan", "scan"), "may be a scan"),
        (lambda: pdf([]), "has no text"),
        (lambda: pdf(PAGE, encrypt="secret"), "has a password"),
        (lambda: pdf(PAGE)[:700], "not a whole PDF"),
    ],
)
def test_an_unreadable_pdf_is_named_with_its_cause(refused, content, cause):
    Path("a.pdf").write_bytes(content())
    error = refused("ask", "--pool", "a.pdf", "Hello?")
    assert "a.pdf" in error
    assert cause in error


def test_a_partly_scanned_pdf_is_read_once_and_warns_every_time(monkeypatch, capsys):
    Path("a.pdf").write_bytes(pdf("scan", PAGE, [], "scan"))
    first = open_documents([Path("a.pdf")])
    monkeypatch.setattr(files, "_read_file", None)
    second = open_documents([Path("a.pdf")])
    assert type(second) is Documents
    assert first.sample == second.sample
    assert [sentence.source for sentence in second.sample] == ["a.pdf, page 2"]
    assert capsys.readouterr().err.count("only a picture on pages 1, 4") == 2


WORDS = st.sampled_from(["a", "It ends.", "up-", "-", "•", "1.", "7", "Note:", "x ....... 3"])
LINES = st.tuples(
    st.sampled_from([50, 60, 300]),
    st.sampled_from(range(640, 700, 6)),
    WORDS,
    st.sampled_from([8, 10, 16]),
)


@settings(max_examples=50)
@given(st.lists(st.lists(LINES, max_size=10), min_size=1, max_size=3))
def test_any_page_gives_sentences_on_real_pages_or_a_clear_error(pages):
    with contextlib.suppress(KgchatError):
        for _, text, place in places(pdf(*pages), "a.pdf"):
            assert text == " ".join(text.split()) != ""
            assert 1 <= int(place.split()[-1]) <= len(pages)
