import json
import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def stock():
    text = (
        "Our stock;;\nName;Woods;Price\nCello;spruce, maple;900\nOboe;ebony, maple;\nLute;maple;5\n"
    )
    Path("stock.csv").write_text(text, "utf-16")


def test_a_document_shows_its_titles_and_sources(kgchat, notes):
    assert kgchat("inspect", notes.name).out == (
        "notes.md  documents · Markdown · ASCII · 2 sentences, 1 title\n"
        "  otter\n"
        "    notes.md:3  The otter is shy.\n"
        "    notes.md:3  The otter eats eels at dusk.\n\n"
    )


def test_a_kb_shows_its_columns_and_what_was_dropped(kgchat):
    shown = " ".join(kgchat("inspect", "stock.csv").out.split())
    for part in ("semicolons · UTF-16", "title Our stock", "name: Name", "lists", "1 empty fields"):
        assert part in shown


def test_the_options_choose_the_reading_and_json_holds_all_of_it(kgchat):
    found = json.loads(kgchat("inspect", "--pool", "stock.csv", "--kb", "stock.csv", "--json").out)
    assert found["kb"]["entities"] == 3
    assert found["pool"]["files"][0]["sentences"][0] == {
        "text": "Name: Cello; Woods: spruce, maple; Price: 900",
        "headings": [],
        "source": "stock.csv:3",
        "position": 0,
    }


def test_a_long_file_is_cut_unless_all_is_asked_for(kgchat):
    Path("a.txt").write_text("It rains.\n" * 70)
    assert "and 10 more" in kgchat("inspect", "a.txt").out
    assert kgchat("inspect", "a.txt", "--all").out.count("It rains.") == 70


def test_a_name_or_a_text_is_never_markup_or_an_escape(kgchat):
    Path("d/[").mkdir(parents=True)
    for name in ("[/INST]\x1b[2J.md", "\x1b]0;x\x07[bold].png", os.fsdecode(b"caf\xe9.md")):
        Path("d", name).write_text("# [/INST]\n\nSay [red]no\x1b[0m.")
    shown = kgchat("inspect", "d").out
    assert "\x1b" not in shown
    for part in ("d/[/INST]", "INST].md:3  Say [red]no.", "[bold].png", "caf?.md:3"):
        assert part in shown


def test_nothing_to_inspect_is_an_error(refused):
    assert "nothing to inspect" in refused("inspect")
