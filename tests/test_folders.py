import os
from pathlib import Path

import pytest

from kgchat import KgchatError
from kgchat.knowledge.documents import open_documents


def write(*names, text="A fact."):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def opened(*paths):
    return open_documents(map(Path, paths)).names


def test_hidden_ignored_and_binary_files_are_left_out_and_counted(capsys):
    write("d/a.md", "d/sub/keep.txt", "d/sub/no.txt", "d/build/b.md", "d/sub/own.md", "d/own.md")
    write("d/.git/c.md", "d/~$open.docx", "d/e.png", "d/f.zip")
    write("d/.gitignore", text="build/\n*.txt\n!\n")
    write("d/sub/.gitignore", text="!keep.txt\n/own.md\n")
    assert opened("d") == ["a.md", "own.md", "keep.txt"]
    assert capsys.readouterr().err == (
        "Left out of d: 4 hidden, 3 ignored by .gitignore, 2 of another type (.png, .zip).\n"
    )


def test_installed_packages_and_lock_files_are_left_out_with_no_gitignore(capsys):
    write("app/notes.md", "app/env/pyvenv.cfg", "app/env/LICENSE.txt", "app/node_modules/a/b.md")
    write("app/package-lock.json", "app/pnpm-lock.yaml", text='{"name": "app"}')
    write("app/stock.csv", text="name,price\nCello,900")
    assert opened("app") == ["notes.md", "stock.csv"]
    assert "4 made by build tools" in capsys.readouterr().err
    assert opened("app/node_modules") == ["b.md"]


def test_the_repository_s_rules_hold_unless_they_ignore_all_that_was_asked_for():
    write(".git/HEAD", "docs/a.md", "docs/secret.md", "data/b.md")
    write(".gitignore", text="secret.*\ndata/\n")
    assert opened("docs", "data") == ["a.md", "b.md"]
    assert opened("docs/secret.md") == ["secret.md"]


def test_an_unreadable_file_is_skipped_in_a_folder_and_an_error_when_named(capsys):
    write("d/a.md", "d/broken.pdf")
    assert opened("d") == ["a.md"]
    assert "Skipped: d/broken.pdf is not a whole PDF" in capsys.readouterr().err
    with pytest.raises(KgchatError, match="not a whole PDF"):
        opened("d", Path("d/broken.pdf").resolve())


@pytest.mark.parametrize(
    ("names", "path", "cause"),
    [
        ([], "d", "d holds no document."),
        (["d/a.png"], "d", "1 of another type (.png)"),
        (["d/a.json"], "d", "None of the documents"),
        (["d/a.md"], "d/*.txt", "matches no document"),
    ],
)
def test_a_folder_with_nothing_to_read_is_an_error(refused, names, path, cause):
    Path("d").mkdir()
    write(*names)
    assert cause in refused("ask", "--pool", path, "Hello?")


def test_loops_and_pipes_in_a_folder_are_passed_over(capsys):
    write("d/a.md")
    Path("d/up").symlink_to("..")
    Path("d/self.md").symlink_to("self.md")
    os.mkfifo("d/pipe.txt")
    assert opened("d") == ["a.md"]
    assert "3 linked or special" in capsys.readouterr().err
    with pytest.raises(KgchatError, match=r"Cannot read d/self\.md"):
        opened("d/self.md")


def test_a_named_pipe_is_read():
    reader, writer = os.pipe()
    os.write(writer, b"A fact.")
    os.close(writer)
    assert len(open_documents([Path(f"/dev/fd/{reader}")])) == 1
    os.close(reader)


def test_a_file_is_read_once_and_namesakes_are_told_apart():
    write("x/a.md", "y/a.md", "y/b.md")
    Path("y/c.md").symlink_to("b.md")
    assert opened("x", "y", "y/b.md", "x/../x/a.md") == ["x/a.md", "y/a.md", "b.md"]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("d/*.md", ["a.md"]),
        ("d/**/*.md", ["a.md", "c.MD", "[d].md"]),
        ("~/d/*/c.*", ["c.MD"]),
        ("d/s?b", ["c.MD", "[d].md"]),
        ("d/sub/deep/[d].md", ["[d].md"]),
    ],
)
def test_a_quoted_glob_is_expanded(monkeypatch, tmp_path, pattern, names):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("d/a.md", "d/b.txt", "d/sub/c.MD", "d/sub/deep/[d].md", "d/.old/e.md")
    assert opened(pattern) == names
