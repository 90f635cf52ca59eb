import functools
import http.server
import io
import os
import sys
import threading
from collections import defaultdict
from typing import NamedTuple

import pytest
import tiny
import tiny_kb
from hypothesis import settings

from kgchat.cli.app import main
from kgchat.runtime import torch_backend, workers
from kgchat.training.plan import plan_run
from kgchat.training.run import train

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("KGCHAT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", autouse=True)
def backend(request, tmp_path_factory):
    """An export takes seconds, so tiny models run on torch unless a module sets BACKEND."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGCHAT_BACKEND", getattr(request.module, "BACKEND", "torch"))
        shared = os.environ.get("KGCHAT_CACHE") or tmp_path_factory.getbasetemp() / "cache"
        patch.setenv("KGCHAT_CACHE", str(shared))
        yield


@pytest.fixture
def kgchat(capsys, monkeypatch):
    """Run the command line in this process."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["kgchat", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def refused(kgchat):
    """Run a command that must fail, and return its one line of error."""

    def run(*arguments):
        result = kgchat(*arguments)
        assert (result.code, result.out) == (1, "")
        last = result.err.splitlines()[-1]
        assert last.startswith("error: ")
        return last

    return run


@pytest.fixture
def served(tmp_path):
    """The address of a loopback server for the test's folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    return tiny.write_config(tmp_path_factory.mktemp("backbones"))


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    return tiny.write_data_set(tmp_path_factory.mktemp("data") / "animals")


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory, tiny_config, tiny_data):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGCHAT_HOME", str(folder / "home"))
        train(*plan_run([str(tiny_data)], config_file=tiny_config, out=folder / "run"))
    return folder / "run"


@pytest.fixture(scope="session")
def tiny_kb_config(tiny_config):
    return tiny_kb.write_config(tiny_config.parent)


@pytest.fixture(scope="session")
def tiny_kb_data(tmp_path_factory):
    return tiny_kb.write_data_set(tmp_path_factory.mktemp("data") / "zoo")


@pytest.fixture(scope="session")
def tiny_nkd(tmp_path_factory, tiny_kb_config, tiny_kb_data):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGCHAT_HOME", str(folder / "home"))
        train(*plan_run([str(tiny_kb_data)], config_file=tiny_kb_config, out=folder / "run"))
    return folder / "run"


@pytest.fixture
def model_inputs(monkeypatch):
    """Returns every array that the models were given since the last call, by graph."""
    seen, load = defaultdict(list), torch_backend.load_graphs

    def recording(name, graph):
        def run(*arrays):
            seen[name].append([array.tobytes() for array in arrays])
            return graph(*arrays)

        return run

    def load_recording(*arguments):
        return {name: recording(name, graph) for name, graph in load(*arguments).items()}

    def taken():
        recorded = dict(seen)
        seen.clear()
        return recorded

    monkeypatch.setattr(torch_backend, "load_graphs", load_recording)
    monkeypatch.setattr(workers, "MAX_WORKERS", 1)  # so that the calls keep their order
    return taken


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("# otter\n\nThe otter is shy. The otter eats eels at dusk.\n")
    return path
