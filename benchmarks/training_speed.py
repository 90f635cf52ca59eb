"""Examples a second in CoLV's two large stages: our trainer, and a plain loop.

The plain loop has the same modules, loss and examples, in float32 and in shuffled batches.
"""

import random
import tempfile
import time
from pathlib import Path

import torch
from inputs import HELPDESK

from kgchat.models.layers import trained_weights
from kgchat.runtime.torch_backend import build_colv
from kgchat.training.colv.corpus import load_corpus
from kgchat.training.colv.stages import stages
from kgchat.training.config import load_config
from kgchat.training.corpus import Corpus
from kgchat.training.trainer import Stage, Trainer

SETTINGS = ["shortlist.epochs=0", "response.epochs=1", "data.max_dialogues.helpdesk=40"]
SETTINGS += ["knowledge.validations=1", "response.validations=1"]
PLAIN_STEPS = 5


def examples_a_second() -> dict[str, tuple[float, float]]:
    config = load_config("colv", assignments=SETTINGS)
    corpus = Corpus(load_corpus([HELPDESK], config.data, config.seed).train, {})
    model, rates = build_colv(config.model), {}
    for stage in stages(model, corpus, config):
        name = type(stage.module).__name__.lower()
        theirs = plain_loop(stage)
        with tempfile.TemporaryDirectory() as folder:
            trainer, start = Trainer(stage, model, Path(folder), config.seed), time.perf_counter()
            trainer.fit()
            ours = sum(map(len, trainer.batches)) / (time.perf_counter() - start)
        rates[name] = ours, theirs
    return rates


def plain_loop(stage: Stage) -> float:
    optimizer = torch.optim.AdamW(trained_weights(stage.module).values())
    examples, size, rng = list(stage.examples.items()), stage.config.batch_size, random.Random(0)
    stage.module.train()
    start = time.perf_counter()
    for _ in range(PLAIN_STEPS):
        stage.objective(rng.sample(examples, size), 1.0)[0].backward()
        optimizer.step()
        optimizer.zero_grad()
    return PLAIN_STEPS * size / (time.perf_counter() - start)
