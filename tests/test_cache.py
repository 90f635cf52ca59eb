import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny_kb
from safetensors.numpy import load_file, save_file

from kgchat import Chat, KgchatError
from kgchat.cache import cached_folder
from kgchat.knowledge.kb import files, stored
from kgchat.knowledge.kb.files import read_kb
from kgchat.runtime import onnx_backend, torch_backend
from kgchat.runtime.checkpoint import read_config
from kgchat.runtime.export import graphs
from kgchat.runtime.vector_store import VectorStore

SLOW_BUILD = """
import sys, time
from kgchat.cache import cached_folder

def build(folder):
    (folder / sys.argv[1]).touch()
    print("building", flush=True)
    time.sleep(float(sys.argv[2]))

print([path.name for path in cached_folder("graphs", "0" * 24, build).iterdir()])
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGCHAT_CACHE", str(tmp_path / "cache"))


def building(name, seconds):
    command = [sys.executable, "-c", SLOW_BUILD, name, str(seconds)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "building\n"
    return process


def entry():
    folder = cached_folder("graphs", "0" * 24, lambda folder: (folder / "second").touch())
    return [path.name for path in folder.iterdir()]


def test_a_second_process_waits_for_the_first_and_builds_nothing():
    with building("first", 0.5):
        assert entry() == ["first"]


def test_a_killed_build_leaves_nothing_that_is_used():
    with building("first", 60) as process:
        process.kill()
    assert entry() == ["second"]


def test_a_cache_that_cannot_be_written_names_its_setting():
    Path("cache").touch()
    with pytest.raises(KgchatError, match=r"Cannot write to the cache.*Set KGCHAT_CACHE"):
        entry()


def test_clearing_deletes_only_what_kgchat_made(kgchat):
    entry()
    Path("cache/graphs/mine.txt").touch()
    assert kgchat("cache", "--clear").code == 0
    assert [path.name for path in Path("cache/graphs").iterdir()] == ["mine.txt"]


def test_a_users_checkpoint_is_exported_once_and_again_when_it_changes(
    tiny_checkpoint, notes, monkeypatch, refused
):
    checkpoint = Path(shutil.copytree(tiny_checkpoint, "mine"))

    def span():
        return Chat(notes, checkpoint=checkpoint, seed=0).say("What does the otter eat?").spans[0]

    exact = span()
    monkeypatch.setenv("KGCHAT_BACKEND", "onnx")
    fast = span()
    assert (fast.text, fast.score) == (exact.text, pytest.approx(exact.score, abs=0.01))

    monkeypatch.setattr(graphs, "export", lambda *_: pytest.fail("exported again"))
    assert span() == fast
    next(Path("cache").rglob("selector.onnx")).write_bytes(b"junk")
    assert "cache --clear" in refused("ask", "hi", "--pool", notes, "--checkpoint", checkpoint)

    weights = checkpoint / "model.safetensors"
    save_file({name: -array for name, array in load_file(weights).items()}, weights)
    with pytest.raises(pytest.fail.Exception, match="exported again"):
        span()


def test_an_unknown_backend_is_refused(refused, notes, monkeypatch):
    monkeypatch.setenv("KGCHAT_BACKEND", "tpu")
    assert "onnx or torch" in refused("ask", "hi", "--pool", notes)


def test_a_documents_sentences_are_embedded_once(tiny_checkpoint, monkeypatch):
    lines = [f"The otter eats {number} eels." for number in range(150)]
    stored, put = [], VectorStore.put
    monkeypatch.setattr(VectorStore, "put", lambda s, new: (stored.append(list(new)), put(s, new)))
    for text in (lines, [*lines, "The wren sings."]):
        Path("notes.txt").write_text("\n".join(text))
        Chat("notes.txt", checkpoint=tiny_checkpoint)
    assert [len(stored[0]), stored[1]] == [150, ["The wren sings."]]


def test_a_large_kb_is_parsed_once_and_its_old_version_is_dropped(monkeypatch):
    def contents():
        graph = read_kb([Path("kb.txt")])
        return list(map(graph.triple, range(len(graph)))), graph.dropped

    Path("kb.txt").write_text("Otter|eats|Eels\nHeron|eats|eels\nHeron|eats|eels\n")
    parsed = contents()
    monkeypatch.setattr(stored, "MIN_STORED_BYTES", 0)
    assert contents() == parsed
    with monkeypatch.context() as patch:
        patch.setattr(files, "parse_files", lambda _: pytest.fail("parsed again"))
        assert contents() == parsed
    Path("kb.txt").write_text("Otter|eats|crabs\nHeron|eats|frogs\n")
    assert contents()[0][0] == ("Otter", "eats", "crabs")
    assert len(list(Path("cache").rglob("texts.json"))) == 1


def test_nkds_exported_graphs_compute_what_its_modules_do(tiny_nkd, tiny_kb_data, monkeypatch):
    config, compared = read_config(tiny_nkd), set()
    exact, fast = (
        backend.load_graphs(config, tiny_nkd) for backend in (torch_backend, onnx_backend)
    )

    def both(name):
        def run(*arrays):
            compared.add(name)
            for got, wanted in zip(fast[name](*arrays), exact[name](*arrays), strict=True):
                np.testing.assert_allclose(got, wanted, atol=0.02, rtol=0.02, err_msg=name)
            return exact[name](*arrays)

        return run

    monkeypatch.setattr(torch_backend, "load_graphs", lambda *_: {n: both(n) for n in exact})
    chat = Chat(kb=tiny_kb_data / "kb.json", checkpoint=tiny_nkd, seed=0)
    for message in tiny_kb.dialogue(60)["messages"][::2]:
        chat.say(message["content"])
    assert compared == set(exact)
