import contextlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgchat import KgchatError
from kgchat.knowledge.documents import open_documents
from kgchat.knowledge.formats import TEXT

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


def read(text, name="guide.md", encoding="utf-8"):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(text.encode(encoding))
        return open_documents([Path(folder, name)]).sample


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
        ("退货期限是三十天。", "gbk"),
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


def test_a_folder_gives_its_visible_documents_once(tmp_path):
    for name in ("a.md", "sub/b.txt", ".hidden/c.md", "d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("A fact.")
    (tmp_path / "stub.md").write_text("# To do")
    assert [s.source for s in open_documents([tmp_path, tmp_path / "a.md"]).sample] == [
        "a.md:1",
        "b.txt:1",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", None, "does not exist"),
        ("a.md", b" \n", "is empty"),
        ("a.txt", b"...\n---\n", "holds no sentences"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "not a text file"),
        ("a.pdf", b"%PDF-1.7", "not a whole PDF"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(refused, name, content, cause):
    if content:
        Path(name).write_bytes(content)
    error = refused("ask", "--pool", name, "Hello?")
    assert name in error
    assert cause in error


def test_an_oversized_file_is_refused(refused):
    Path("big.txt").write_bytes(b"a" * (TEXT.max_megabytes * 1_000_000 + 1))
    assert "over the limit" in refused("chat", "--pool", "big.txt")


MARKUP = [
    "\n",
    "\n\n",
    "# ",
    "- ",
    "  - ",
    "1. ",
    ":",
    "| a | b |\n|-|-|\n",
    "|",
    "```",
    "> ",
    "<b>",
]


@given(st.lists(st.text() | st.sampled_from(MARKUP)), st.sampled_from(["a.md", "a.txt"]))
def test_any_file_gives_sentences_with_real_lines_or_a_clear_error(parts, name):
    text = "".join(parts)
    with contextlib.suppress(KgchatError):
        pool = read(text, name)
        assert pool[0].position == 0
        for sentence in pool:
            assert sentence.text == " ".join(sentence.text.split()) != ""
            assert 1 <= int(sentence.source.split(":")[1]) <= len(text.splitlines())
