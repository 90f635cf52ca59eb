"""When a set counts as official, and that no failure costs the last good one."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
import yaml
from official_files import contents, packed, write_wow

from kgchat.data import preprocess, reader, wow
from kgchat.data.counts import WHOLE_SET, Size
from kgchat.data.download import sha256_of
from kgchat.data.preprocess import open_data_set
from kgchat.errors import KgchatError

MOVES = 12  # five splits and the manifest, out and then in
KILLED_AT_MOVE = """
import itertools, os, pathlib, signal, sys
from kgchat.data.preprocess import preprocess
moves, replace = itertools.count(), pathlib.Path.replace
def dying(*paths):
    if next(moves) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(*paths)
pathlib.Path.replace = dying
preprocess("wow", "new", pathlib.Path("set"))
"""


@pytest.fixture
def known(monkeypatch):
    """Change what is known of WoW."""

    def change(**fields):
        monkeypatch.setitem(preprocess.KNOWN, "wow", wow.KNOWN_SET._replace(**fields))

    return change


@pytest.fixture
def good():
    """The files of a set in "set", with one of the user's. A larger source is in "new"."""
    preprocess.preprocess("wow", str(write_wow()), Path("set"))
    Path("set/notes.md").write_text("Mine.")
    write_wow("new", copies=2)
    return contents("set")


def test_the_checksum_makes_an_archive_official_wherever_it_came_from(kgchat, known):
    archive = packed(write_wow())
    known(sha256=sha256_of(archive))
    assert "wow is official: the archive" in kgchat("preprocess", "wow", "--from", archive).err
    data_set = open_data_set("wow")
    assert data_set.official
    assert (data_set.manifest["name"], data_set.manifest["check"]) == ("wow", "checksum")


@pytest.mark.parametrize(
    ("published", "why_not"),
    [
        ({"train": Size(2, 12, 5), "seen": Size(2)}, None),
        ({WHOLE_SET: Size(10, 60)}, None),
        ({"train": Size(2), "seen": Size(3)}, "seen has 2 dialogues, not 3"),
        ({"train": Size(2, 12, 6)}, "train has 5 labelled turns, not 6"),
        ({WHOLE_SET: Size(10, 1000)}, "the whole set has 60 turns, not 1,000"),
    ],
)
def test_a_folder_is_official_only_with_every_published_count(kgchat, known, published, why_not):
    known(published=published)
    said = kgchat("preprocess", "wow", "--from", write_wow(), "--out", "other").err
    data_set = open_data_set("other")
    assert (data_set.official, data_set.manifest["name"]) == (not why_not, "wow")
    assert data_set.manifest.get("check") == (None if why_not else "counts")
    assert (why_not or "no checksum vouches for its text") in said


def test_a_manifest_from_the_first_release_is_read(capsys):
    folder = preprocess.preprocess("wow", str(write_wow())).folder
    old = {"format": 1, "source": "raw", "official": False, "files": [], "counts": {}}
    (folder / "dataset.yaml").write_text(yaml.safe_dump(old))
    assert len(open_data_set("wow").read("seen")) == 2
    assert "was not checked as the official archive" in capsys.readouterr().err


def test_the_same_dialogues_give_the_same_bytes(good):
    assert good["train.jsonl.gz"][4:8] == bytes(4)  # gzip's date
    preprocess.preprocess("wow", "raw", Path("set"))
    assert contents("set") == good


@pytest.mark.parametrize("kind", ["gztar", "xztar", "zip"])
@pytest.mark.parametrize("lost", [4, 150])
def test_a_truncated_archive_leaves_the_old_set(refused, good, kind, lost):
    archive = Path(shutil.make_archive("cut", kind, "new"))
    archive.write_bytes(archive.read_bytes()[:-lost])
    assert "not a whole tar or zip" in refused("preprocess", "wow", "--from", archive, "--out=set")
    assert contents("set") == good


def test_an_archive_that_fails_its_own_crc_is_refused(refused, good):
    data = bytearray(packed("new").read_bytes())
    data[-8] ^= 1
    Path("new.tgz").write_bytes(data)
    assert "not a whole tar" in refused("preprocess", "wow", "--from", "new.tgz", "--out=set")


def test_a_wrong_checksum_leaves_the_old_set(refused, good, known, served):
    known(url=f"{served}/{packed('new')}")
    assert "wrong checksum" in refused("preprocess", "wow", "--out", "set")
    assert contents("set") == good


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("file", ["seen.jsonl.gz", "dataset.yaml"])
def test_a_full_disk_leaves_the_old_set(refused, good, monkeypatch, file):
    def on_a_full_disk(folder):
        (folder / file).symlink_to("/dev/full")
        return reader.Output(folder)

    monkeypatch.setattr(preprocess, "Output", on_a_full_disk)
    assert "The disk of set is full" in refused("preprocess", "wow", "--from", "new", "--out=set")
    assert contents("set") == good


def fail_moves(monkeypatch, failing):
    moves = count()

    def replace(source, target):
        if failing(next(moves)):
            raise OSError(errno.ENOSPC, "No space left on device")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)


@pytest.mark.parametrize("move", range(MOVES))
def test_a_failure_at_any_move_leaves_the_old_set(good, monkeypatch, move):
    fail_moves(monkeypatch, lambda number: number == move)
    with pytest.raises(KgchatError, match="is full"):
        preprocess.preprocess("wow", "new", Path("set"))
    assert contents("set") == good


@pytest.mark.parametrize("undone", range(MOVES - 1))
def test_undoing_the_moves_may_itself_stop_anywhere(good, monkeypatch, undone):
    with monkeypatch.context() as patch:
        fail_moves(patch, lambda number: number in (MOVES - 1, MOVES + undone))
        with pytest.raises(KgchatError, match="is full"):
            preprocess.preprocess("wow", "new", Path("set"))
    assert len(open_data_set("set").read("train")) == 2
    assert contents("set") == good


@pytest.mark.parametrize("move", [3, MOVES - 1])
def test_a_kill_while_files_move_leaves_the_old_set(good, move):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_MOVE, str(move)], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    assert len(open_data_set("set").read("train")) == 2
    assert contents("set") == good


def test_what_a_killed_first_run_left_does_not_block_the_next():
    write_wow("new")
    subprocess.run([sys.executable, "-c", KILLED_AT_MOVE, "2"], capture_output=True)
    assert len(preprocess.preprocess("wow", "new", Path("set")).splits) == 5
    assert len(contents("set")) == 6


def test_a_failed_first_run_leaves_no_folder(refused):
    (write_wow() / "train.json").write_text("[{")
    refused("preprocess", "wow", "--from", "raw", "--out", "set")
    assert not Path("set").exists()


def test_runs_that_need_a_missing_set_at_once_make_it_once(known, served, capsys):
    archive = packed(write_wow())
    known(url=f"{served}/{archive}", sha256=sha256_of(archive))
    with ThreadPoolExecutor() as runs:
        assert all(data_set.official for data_set in runs.map(open_data_set, ["wow"] * 3))
    assert capsys.readouterr().err.count("train: 2 dialogues") == 1
