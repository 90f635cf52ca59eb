import contextlib
from pathlib import Path

import pytest
from documents import places, read, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from kgchat import KgchatError

GUIDE = """\
---
draft: true
---
# Café guide

## Prices

A coffee costs ~~£4~~ **£3**. See the [menu](menu.html).
<!-- raise this in May -->

| Size | Volume |
| --- | --- |
| Small | 200 ml |

## Rules

We don’t allow:

- dogs
- smoking

Run `order <size>` to order.
"""


def test_markdown_keeps_its_meaning_and_loses_its_markup():
    assert [(s.text, s.title, s.source, s.position) for s in read(GUIDE)] == [
        ("A coffee costs £3.", "Prices", "guide.md:8", 0),
        ("See the menu.", "Prices", "guide.md:8", 1),
        ("Size: Small; Volume: 200 ml", "Prices", "guide.md:13", 2),
        ("We don’t allow: dogs; smoking", "Rules", "guide.md:17", 0),
        ("Run order <size> to order.", "Rules", "guide.md:22", 1),
    ]
    assert read(GUIDE)[0].headings == ("Café guide", "Prices")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_way_a_file_was_saved_does_not_matter(encoding, line_end):
    assert read(GUIDE.replace("\n", line_end), encoding=encoding) == read(GUIDE)


def test_what_pasting_leaves_behind_does_not_matter():
    pasted = GUIDE.replace("## ", "\x1b[1m##\N{NO-BREAK SPACE}")
    assert read(pasted) == read(GUIDE)


def test_each_item_of_a_long_list_keeps_its_lead_in():
    items = [f"damage of kind {number} that was caused by wind" for number in range(12)]
    pool = read("We do not cover:\n" + "".join(f"- {item}\n" for item in items), "policy.txt")
    assert [s.text for s in pool] == [f"We do not cover: {item}" for item in items]


@pytest.mark.parametrize(
    "text",
    [
        "Not covered:\nTheft\nFlood",
        "**Not covered**\n\n- Theft\n- Flood",
        "## Not covered\n\n- Theft\n- Flood",
    ],
)
def test_a_list_keeps_the_negation_above_it(text):
    assert [s.text for s in read(text)] == ["Not covered: Theft; Flood"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("½ cup", "utf-8"),
        ("a → b", "utf-8"),
        ("It is 20°C.", "cp1252"),
        ("Michael Peña", "cp1252"),
        ("A×B", "cp1252"),  # noqa: RUF001
        ("退货期限是三十天。", "gbk"),
        ("你好", "gbk"),
        ("It costs £3.", "utf-16-le"),
    ],
)
def test_a_very_short_file_is_decoded_rightly(text, encoding):
    assert [s.text for s in read(text, "a.txt", encoding)] == [text]


def test_a_wrapped_number_is_no_bullet():
    text = "The fee is waived for anyone who is older than\n65. Others pay it."
    assert read(text, "a.txt")[0].text.endswith("older than 65.")


def test_plain_text_headings_become_titles_and_bare_facts_stay():
    pool = read("Opening Hours\n\nWe open at nine.\n\nDogs are welcome\n\nCats are too.", "a.txt")
    assert [s.text for s in pool] == ["We open at nine.", "Dogs are welcome", "Cats are too."]
    assert {s.title for s in pool} == {"Opening Hours"}


def test_five_lines_with_no_titles_are_five_sentences():
    lines = [
        "The shop opens at nine.",
        "wifi: guest",
        "Dogs are welcome",
        "Bins go out on Monday.",
        "the code is 41",
    ]
    expected = [("", line, f":{number}") for number, line in enumerate(lines, 1)]
    assert places("\n".join(lines), "a.txt") == expected


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_blank_lines_and_bare_punctuation_are_no_sentences(name):
    text = "...\n\n \t\nIt rains.\n\n?!\n\n* * *\n\n— —\n\nIt snows.\n\n;"
    assert places(text, name) == [("", "It rains.", ":4"), ("", "It snows.", ":12")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Say [/INST] \x1b[2J\x1b]0;title\x07now."),
        ("a.md", "Say [/INST] \x1b[2Jnow."),
        ("a.html", "<p>Say [/INST] &#27;[2Jnow."),
        ("a.json", r'["Say [/INST] \u001b[2Jnow."]'),
        ("a.yaml", r'- "Say [/INST] \e[2Jnow."'),
    ],
)
def test_brackets_stay_and_terminal_escapes_go(name, text):
    assert texts(text, name) == ["Say [/INST] now."]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_wrapped_chinese_is_rejoined_with_no_space(name):
    first, rest = "本店在法定节假日和每个月最后一个星期一的下午都不", "对外营业。"
    text = f"营业须知\n{first}\n{rest}可以带猫，\n但不能带狗。\n地址：东街"
    expected = ["营业须知", first + rest, "可以带猫，但不能带狗。", "地址：东街"]
    assert texts(text, name) == expected


def test_a_static_sites_markdown_keeps_its_footnotes_and_loses_its_settings():
    text = "+++\ndraft = false\n+++\n## Fees {#fees}\n\nIt is free[^1].\n\n[^1]: Sundays."
    expected = [("Fees", "It is free[^1].", ":6"), ("Fees", "Note 1: Sundays.", ":8")]
    assert places(text, "a.md") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "| Feature | Basic | Pro |\n|-|-|-|\n| SSO | ![No](a.png) | Yes ![new](b.png) |"),
        ("a.html", "<table><tr><th>Feature<th>Basic<th>Pro<tr><td>SSO<td><img alt=No><td>Yes"),
    ],
)
def test_a_cell_that_holds_only_a_picture_is_its_description(name, text):
    assert texts(text, name) == ["Feature: SSO; Basic: No; Pro: Yes"]


def test_a_product_of_numbers_is_no_emphasis():
    assert texts("It is 50*30*20 cm, or *30* litres.", "a.md") == [
        "It is 50*30*20 cm, or 30 litres."
    ]


def test_html_inside_markdown_keeps_its_structure():
    text = "Intro.\n\n<h2>Sizes</h2>\n<table><tr><th>Size<th>Cups\n<tr><td>Small<td>1</table>"
    assert places(text, "a.md")[1:] == [("Sizes", "Size: Small; Cups: 1", ":5")]


def test_each_piece_of_an_overlong_row_names_its_subject():
    notes = " ".join(f"Note {number} is about the care of its strings." for number in range(20))
    found = texts(f"|Name|Notes|Price|\n|-|-|-|\n|Cello|{notes}|900|", "a.md")
    assert len(found) == 20
    assert all(text.startswith("Name: Cello; Notes: Note ") for text in found)
    assert found[-1].endswith("Price: 900")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", None, "does not exist"),
        ("a.md", b" \n", "is empty"),
        ("a.txt", b"...\n---\n", "holds no sentences"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "not a text file"),
        ("a.pdf", b"%PDF-1.7", "not a whole PDF"),
        ("a.docx", b"PK\x03\x04", "not a whole Word file"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "has a password"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("a.html", b"<script>draw()</script>", "holds no sentences"),
        ("a.json", b'["One.",\n]', "line 2"),
        ("a.csv", b"Question,Answer\n", "holds no sentences"),
        ("a.png", b"picture", "not a known type"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(refused, name, content, cause):
    if content:
        Path(name).write_bytes(content)
    error = refused("ask", "--pool", name, "Hello?")
    assert name in error
    assert cause in error


MARKUP = [
    *("\n", "\n\n", "# ", "- ", "  - ", "1. ", ": ", "| a | b |\n|-|-|\n", "|", "```", "> ", "\v"),
    *(
        "<b>",
        "<br>",
        "<li>",
        "<table><tr><td rowspan=2>",
        "<td>",
        "<tr>",
        "</table>",
        "<!--",
        "<dt>",
    ),
    *(",", '"', "a,b\n", "text", "[", "]", "{", "}", "question,answer\n"),
]
NAMES = ["a.md", "a.txt", "a.html", "a.csv", "a.tsv", "a.yaml", "a.jsonl"]


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=50)
@given(st.lists(st.text(max_size=8) | st.sampled_from(MARKUP)))
def test_any_file_gives_sentences_with_real_lines_or_a_clear_error(name, parts):
    text = "".join(parts)
    with contextlib.suppress(KgchatError):
        pool = read(text, name)
        assert pool[0].position == 0
        for sentence in pool:
            assert sentence.text == " ".join(sentence.text.split()) != ""
            assert 1 <= int(sentence.source.split(":")[1]) <= len(text.splitlines())
