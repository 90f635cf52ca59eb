"""Downloads, from a loopback server that can misbehave."""

import hashlib
import random
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from kgchat.data.download import downloaded
from kgchat.errors import KgchatError
from kgchat.paths import home

BODY = random.Random(0).randbytes(1000)
SHA256 = hashlib.sha256(BODY).hexdigest()
CHILD = """
import sys
from kgchat.data.download import downloaded
with downloaded(*sys.argv[1:]) as file:
    sys.stdout.buffer.write(file.read_bytes())
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.asked.append(asked)
        unchanged = self.headers["If-Range"] in (None, server.tag)
        start = int(asked[6:-1]) if asked and server.ranges and unchanged else 0
        size = len(server.body)
        if start >= size:
            self.send_response(416)
            self.send_header("Content-Range", f"bytes */{size}")
            self.end_headers()
            return
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start + server.slip}-{size - 1}/{size}")
        if server.tag:
            self.send_header("ETag", server.tag)
        self.send_header("Content-Length", size - start)
        self.end_headers()
        self.wfile.write(server.body[start:][: server.cuts.pop(0) if server.cuts else None])
        server.go_on.wait(30)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    """`cuts` lists how many bytes each of the next answers sends before it hangs up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(body=BODY, tag='"1"', ranges=True, slip=0, cuts=[], asked=[])
        server.url = f"http://127.0.0.1:{server.server_port}/set.tgz"
        server.go_on = threading.Event()
        server.go_on.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


def fetch(server, sha256=SHA256):
    with downloaded(server.url, sha256) as file:
        return file.read_bytes()


def interrupt(server, sha256=SHA256):
    server.cuts = [400, 0]
    with pytest.raises(KgchatError, match="the connection broke"):
        fetch(server, sha256)
    server.asked.clear()


def kept():
    return list((home() / "downloads").iterdir())


@contextmanager
def stalled_child(server):
    """Another process, which has 400 bytes on disk and waits for more."""
    server.cuts = [400]
    server.go_on.clear()
    command = [sys.executable, "-c", CHILD, server.url, SHA256]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        while not any(path.stat().st_size == 400 for path in home().glob("downloads/*.part")):
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.02)
        yield child


def test_a_broken_connection_goes_on_from_where_it_broke(server):
    server.cuts = [300, 300]
    assert fetch(server) == BODY
    assert server.asked == [None, "bytes=300-", "bytes=600-"]


def test_a_killed_process_is_resumed_by_the_next(server):
    with stalled_child(server) as child:
        child.kill()
    server.go_on.set()
    assert fetch(server) == BODY
    assert server.asked == [None, "bytes=400-"]


def test_two_processes_at_once_fetch_each_byte_once(server, monkeypatch):
    monkeypatch.setattr("kgchat.data.storage.notice", lambda waiting: server.go_on.set())
    with stalled_child(server) as child:
        assert fetch(server) == child.stdout.read() == BODY
    assert server.asked == [None, "bytes=400-"]


def test_a_server_that_ignores_ranges_starts_again(server):
    interrupt(server)
    server.ranges = False
    assert fetch(server) == BODY
    assert server.asked == ["bytes=400-"]


def test_a_wrong_range_is_not_joined_to_the_part(server):
    interrupt(server, None)
    server.slip = 7
    with pytest.raises(KgchatError, match="wrong range"):
        fetch(server, None)
    assert fetch(server, None) == BODY


@pytest.mark.parametrize(("tag", "asked"), [('"1"', "bytes=400-"), (None, None), ('W/"1"', None)])
def test_with_no_checksum_a_part_is_used_only_if_the_server_can_vouch_for_it(server, tag, asked):
    server.tag = tag
    interrupt(server, None)
    assert fetch(server, None) == BODY
    assert (server.asked, kept()) == ([asked], [])


def test_a_file_that_changed_meanwhile_is_fetched_whole(server):
    interrupt(server, None)
    server.body, server.tag = BODY[::-1], '"2"'
    assert fetch(server, None) == BODY[::-1]


@pytest.mark.parametrize(
    ("part", "requests"), [(b"x" * 400, 2), (BODY, 1), (BODY * 2, 2)], ids=["bad", "whole", "long"]
)
def test_whatever_the_part_holds_the_result_is_right(server, part, requests):
    interrupt(server)
    next(home().glob("downloads/*.part")).write_bytes(part)
    assert fetch(server) == BODY
    assert len(server.asked) == requests


def test_a_wrong_checksum_is_never_kept(server):
    server.body = BODY[::-1]
    with pytest.raises(KgchatError, match="wrong checksum"):
        fetch(server)
    assert kept() == []


def test_a_kept_file_is_used_again_unless_it_was_damaged(server):
    assert fetch(server) == fetch(server) == BODY
    assert len(server.asked) == 1
    (file,) = kept()
    file.write_bytes(BODY[:-1])
    assert fetch(server) == BODY


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_not_blamed_on_the_server(server):
    interrupt(server)
    (part,) = home().glob("downloads/*.part")
    part.unlink()
    part.symlink_to("/dev/full")
    with pytest.raises(KgchatError, match="downloads is full"):
        fetch(server)
