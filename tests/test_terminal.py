"""The REPL in a real pseudo-terminal. Most checks share one process."""

import json
import os
import stat
import subprocess
import sys

import pytest
from rich.cells import cell_len
from terminal import Terminal

from kgchat.paths import BUNDLED, home

BACKEND = "onnx"
LIGHTHOUSE = BUNDLED / "kb" / "lighthouse.md"
SLOGAN = "这把壶出自宜兴丁蜀镇的老作坊。它的壶身圆润而且出水爽利。用它冲泡普洱或乌龙都很合适"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("terminal")


@pytest.fixture(scope="module")
def opened(folder):
    terminal = Terminal("--seed", 0, folder=folder, KGCHAT_HOME=folder / "home")
    terminal.banner = terminal.text
    terminal.first_load = terminal.enter(f"/load {LIGHTHOUSE}") + terminal.enter("/sources")
    yield terminal
    assert terminal.leave() == 0


@pytest.fixture
def terminal(opened):
    opened.finish("\x03")
    opened.resize(80)
    opened.enter("/reset")
    opened.enter(f"/load --only {LIGHTHOUSE}")
    return opened


def kept(folder):
    """The messages of the chat that was kept last."""
    last = max((folder / "home" / "chats").glob("*.jsonl"), key=os.path.getmtime)
    return [message["content"] for message in json.loads(last.read_text("utf-8"))["messages"]]


def test_a_newcomer_is_shown_a_way_in_and_their_file_replaces_the_sample(opened):
    assert all(text in opened.banner for text in ("337 entities", "Who directed Alien?", "/load"))
    assert "lighthouse.md: 21 sentences" in opened.first_load
    assert "movies" not in opened.first_load


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_a_turn_fits_the_terminal_in_english_and_chinese(terminal, folder, columns):
    terminal.resize(columns)
    shown = terminal.enter("How tall is the tower?")
    assert terminal.styled(lambda cell: cell.bold) == "The tower is 41 metres tall."
    assert terminal.styled(lambda cell: cell.bg != "default") == "41 metres tall"
    order = ["●", "/pick N", "/use N", "━━━━━", "and its spiral", "The tower · lighthouse.md:5"]
    assert sorted(order, key=" ".join(shown.split()).index) == order
    assert shown.count("━━━━━") == 1  # the preview is gone

    rows = f"名称,产地,特点\n西施壶,宜兴,{SLOGAN}\n石瓢壶,宜兴,小巧\n冰裂壶,龙泉,轻薄\n"
    (folder / "茶壶.csv").write_text(rows, "utf-8")
    terminal.enter("/load --only 茶壶.csv")
    terminal.finish("\x0c")
    terminal.press("请问西\t", until="请问西施壶")
    chinese = terminal.finish("的特点是什么？\r")
    assert SLOGAN in "".join(chinese.split())
    # A line that was too wide would have wrapped to the first column.
    for line in f"{shown}\n{chinese}".splitlines():
        assert line[:2] in ("", "  ", "› ", "›")
        assert cell_len(line) < min(columns, 100)


def test_a_paste_is_one_message_and_history_finds_it(terminal, folder):
    terminal.enter("\x1b[200~About the ferry:\r/why is it slow?\x1b[201~")
    assert kept(folder)[::2] == ["About the ferry:\n/why is it slow?"]
    terminal.enter("When do the puffins arrive?")
    terminal.finish("\x0c")
    terminal.press("When do", until="When do the puffins arrive?")  # suggested
    terminal.finish("\x03")
    terminal.finish("\x0c")
    terminal.press("\x12the fer", until="About the ferry:")
    terminal.press("\r", until="/why is it slow?")
    terminal.finish("\x03")


def test_commands_and_paths_complete(terminal, folder):
    (folder / "my notes.md").write_text("The key is under the mat.\n")
    terminal.finish("\x0c")
    terminal.press("/lo", until="Add documents or a KB")
    terminal.press("ad my", until="my notes.md")
    terminal.press("\t", until=r"/load my\ notes.md")
    assert "my notes.md: 22 sentences" in terminal.finish("\r")


def test_ctrl_c_cancels_a_turn_and_an_error_does_not_end_the_chat(terminal, folder):
    terminal.enter("hello")
    terminal.enter("/set samples 20")
    terminal.press("\x0cWhat does the cottage have?\r", until="━")  # its evidence, as a preview
    assert "Cancelled" in terminal.finish("\x03")
    terminal.enter("/set samples 3")
    assert "Did you mean /undo?" in terminal.enter("/udno")
    assert kept(folder)[::2] == ["hello"]
    assert "Undid: hello" in terminal.enter("/undo")
    assert kept(folder) == []


def test_what_is_kept_is_private_and_resumes_plainly_with_no_color(terminal, folder):
    terminal.enter("How much is an adult ticket?")
    made = [folder / "home", *(folder / "home").rglob("*")]
    assert {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in made} == {(1, 0o700), (0, 0o600)}
    before = {path: path.read_bytes() for path in made if path.is_file()}

    resumed = Terminal("--resume", "--private", KGCHAT_HOME=folder / "home", NO_COLOR=1)
    assert "› How much is an adult ticket?" in " ".join(resumed.text.split())
    assert "£9]" in resumed.enter("and for a child?")
    assert not resumed.styled(lambda cell: cell.bold or {cell.fg, cell.bg} != {"default"})
    assert resumed.leave() == 0
    assert before == {p: p.read_bytes() for p in (folder / "home").rglob("*") if p.is_file()}


@pytest.mark.usefixtures("opened")
def test_a_pipe_gets_plain_text_and_keeps_nothing():
    command = [sys.executable, "-m", "kgchat", "chat", "--pool", LIGHTHOUSE, "--samples", "0"]
    shown = subprocess.check_output(command, input="How long is the crossing?\n", text=True)
    assert shown.startswith("> How long is the crossing?\n")
    assert "The crossing takes [35 minutes]." in shown
    assert "\x1b" not in shown
    assert not home().exists()
