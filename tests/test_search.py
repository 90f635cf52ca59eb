"""Large collections. The limit is lowered, so that a few files count as one."""

from pathlib import Path

import pytest

from kgchat import Chat, KgchatError
from kgchat.knowledge import documents, files
from kgchat.knowledge.documents import open_documents


@pytest.fixture(autouse=True)
def library(monkeypatch):
    monkeypatch.setattr(documents, "MAX_WHOLE_BYTES", 0)
    monkeypatch.setattr(documents, "MAX_WHOLE_SENTENCES", 0)
    Path("library").mkdir()
    for number in range(30):
        shelves = " ".join(f"Shelf {shelf} holds maps." for shelf in range(10))
        Path(f"library/{number}.md").write_text(f"# Room {number}\n\n{shelves}\n")
    filler = "It swims. It dives. It floats."
    Path("library/otter.md").write_text(f"# otter\n\n{filler} The otter eats eels.\nIt naps.\n")


def found(message, *replies):
    return open_documents([Path("library")]).pool([message], replies)


def test_a_turn_reads_only_what_the_search_finds_with_its_place():
    opened = open_documents([Path("library")])
    assert len(opened) == 305
    assert len(opened.pool(["Which shelf holds maps?"], [])) < 60
    (eats,) = (s for s in found("Who is EATING eels?") if "eels" in s.text)
    assert (eats.title, eats.source, eats.position) == ("otter", "otter.md:3", 3)


def test_a_follow_up_finds_what_comes_after_the_last_reply():
    pool = found("go on", "The otter eats eels.")
    assert [(s.text, s.position) for s in pool[-2:]] == [
        ("The otter eats eels.", 3),
        ("It naps.", 4),
    ]


@pytest.mark.parametrize("message", ['words:eels AND -"(', "eels* ^~ [a TO", "NOT eels"])
def test_a_message_is_never_query_syntax(message):
    assert any("eels" in sentence.text for sentence in found(message))


def test_chinese_is_found_without_spaces():
    Path("library/须知.txt").write_text("每人最多可以借十本书。", encoding="utf-8")
    assert [sentence.text for sentence in found("能借几本书？")] == ["每人最多可以借十本书。"]


def test_only_changed_files_are_read_again_and_deleted_ones_are_forgotten(monkeypatch):
    found("eels")
    read, read_file = [], files._read_file
    monkeypatch.setattr(files, "_read_file", lambda p, n: read.append(n) or read_file(p, n))
    Path("library/3.md").write_text("The heron eats frogs.")
    Path("library/otter.md").unlink()
    assert [sentence.text for sentence in found("eats eels")] == ["The heron eats frogs."]
    assert read == ["3.md"]


def test_a_failed_update_leaves_the_index_usable():
    paths = [Path("library"), Path("new.txt")]
    Path("new.txt").touch()
    with pytest.raises(KgchatError, match="is empty"):
        open_documents(paths)
    Path("new.txt").write_text("The heron eats frogs.")
    assert len(open_documents(paths)) == 306


def test_a_chat_answers_from_it_even_when_nothing_is_found(tiny_checkpoint):
    chat = Chat("library", checkpoint=tiny_checkpoint, seed=0)
    assert chat.say("zzz").replies
    chat.reset()
    assert chat.say("What does the otter eat?").spans[0].source == "otter.md:3"


def test_copies_do_not_crowd_out_the_answer():
    for number in range(12):
        Path(f"library/copy{number}.txt").write_text("Zebra price lists go out weekly.")
    Path("library/zoo.txt").write_text("A ride on our oldest and slowest zebra has a price of £4.")
    assert any("£4" in sentence.text for sentence in found("zebra price"))


def test_a_file_that_changes_while_it_is_read_is_not_stored(monkeypatch):
    read_file = files._read_file

    def edit_and_read(path, name):
        path.write_text("Edited.")
        return read_file(path, name)

    monkeypatch.setattr(files, "_read_file", edit_and_read)
    with pytest.raises(KgchatError, match="changed while"):
        found("eels")
