"""A stage small enough to reason about, and real processes that start with torch loaded."""

import multiprocessing
import os
import pkgutil
import resource
import signal
import socket
import sys
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from kgchat.cli.app import main
from kgchat.training.config import StageConfig, load_config
from kgchat.training.corpus import Corpus
from kgchat.training.store import Store
from kgchat.training.trainer import Stage, Trainer, tensor

FULL_DISK = "full disk"
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "kgchat.training.fitting",
        *(f"transformers.models.{name}.modeling_{name}" for name in ("bert", "roberta", "t5")),
    ]
)


class Point(NamedTuple):
    x: np.ndarray
    y: float
    rare: bool


class Line(nn.Module):
    """`extra` has a gradient only from the one rare point, and `idle` never has."""

    def __init__(self):
        super().__init__()
        self.config = load_config("colv").model  # a checkpoint needs one
        torch.manual_seed(0)
        self.body, self.extra, self.idle = (nn.Linear(3, 1) for _ in range(3))

    def objective(self, points, _done):
        with torch.autocast("cpu", enabled=False):
            x = tensor([point.x for point in points])
            guesses = [
                self.body(row) + (self.extra(row) if point.rare else 0)
                for row, point in zip(x, points, strict=True)
            ]
        loss = (torch.cat(guesses) - torch.tensor([point.y for point in points])) ** 2
        return loss.mean(), {"loss": loss}


def trainer(folder, **settings):
    """17 points in batches of 8, so the last batch has one."""
    xs = np.random.default_rng(0).normal(size=(22, 3)).astype(np.float32)
    points = Store.of(Point(x, float(x.sum()), number == 3) for number, x in enumerate(xs))
    usual = {"epochs": 1, "mix": {}, "batch_size": 8, "learning_rate": 0.1, "validations": 1}
    model, corpus = Line(), Corpus({"set": points[:17]}, {"set": points[17:]})
    config = StageConfig(**usual | settings)
    stage = Stage("line", model, config, corpus, lambda _: 1, model.objective, model.extra)
    return Trainer(stage, model, Path(folder), seed=0)


def weights(trainer):
    return torch.cat([weight.detach().flatten() for weight in trainer.model.parameters()])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def started(target, *arguments, **environment):
    """It runs in the test's folder and environment."""
    process = PROCESSES.Process(
        target=_run, args=(target, arguments, {**os.environ, **environment})
    )
    process.start()
    return process


def exit_code(process):
    process.join(200)
    process.kill()
    return process.exitcode


def _run(target, arguments, environment):
    os.environ.update(environment)
    torch.set_num_threads(1)
    target(*arguments)


def kgchat(arguments, mishap=None):
    """`mishap` is a function's dotted name, the number of a call, and what comes just before it:
    a signal, or FULL_DISK."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    if mishap:
        name, call, event = mishap
        owner, _, attribute = name.rpartition(".")
        function, calls = pkgutil.resolve_name(name), count(1)

        def unlucky(*given, **named):
            if next(calls) == call:
                if event == FULL_DISK:
                    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
                else:
                    os.kill(os.getpid(), event)
            return function(*given, **named)

        setattr(pkgutil.resolve_name(owner), attribute, unlucky)
    sys.argv = ["kgchat", *map(str, arguments)]
    with Path("stderr.txt").open("w") as sys.stderr:
        main()


def fit_line(folder, settings):
    line = trainer(folder, **settings)
    line.fit()
    np.save(f"{folder}-{os.environ.get('RANK', 0)}.npy", weights(line).numpy())
