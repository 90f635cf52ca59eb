"""One training run: its folder, and CoLV's stages in order.

The folder is a checkpoint from the first validation on. Beside the checkpoint it holds
`training.yaml` (all settings), `metrics.jsonl` and, until it finishes, `state/`.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import torch

from kgchat.data.datasets import DataSet
from kgchat.models.colv.model import Colv
from kgchat.progress import notice
from kgchat.runtime.checkpoint import STATE_FOLDER
from kgchat.runtime.torch_backend import build_model, load_weights, save_checkpoint
from kgchat.training.corpus import Corpus, GroundedTurn, load_corpus
from kgchat.training.record import RunRecord, remember_run
from kgchat.training.response import response_stage
from kgchat.training.selection import knowledge_stage, score_turns, shortlist_stage
from kgchat.training.trainer import Stage, Trainer


def train(record: RunRecord, folder: Path) -> None:
    """Run what `record` describes, going on from any state that `folder` holds."""
    config = record.config
    data_sets = [DataSet.in_folder(path) for path in record.data_sets]
    corpus = load_corpus(data_sets, config.data, config.seed)
    torch.manual_seed(config.seed)
    model = build_model(config.model)
    if record.init:
        load_weights(model, record.init)
    (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    record.save(folder)
    remember_run(folder)

    for stage in _stages(model, corpus, record):
        trainer = Trainer(stage, folder, config.seed)
        if not trainer.batches:
            notice(f"{stage.name}: no examples for this stage, so it is not trained", "yellow")
        trainer.fit(on_best=lambda: save_checkpoint(model, folder))
    save_checkpoint(model, folder)
    shutil.rmtree(folder / STATE_FOLDER)


def _stages(model: Colv, corpus: Corpus[GroundedTurn], record: RunRecord) -> Iterator[Stage]:
    """Lazily: each stage's examples depend on what the stage before it has learned."""
    config = record.config
    if config.shortlist.epochs or config.knowledge.epochs:
        scored = score_turns(model, corpus)
        if config.shortlist.epochs:
            yield shortlist_stage(model, scored, config.shortlist)
        if config.knowledge.epochs:
            yield knowledge_stage(model, scored, config.knowledge)
        del scored
    if config.response.epochs:
        yield response_stage(model, corpus, config.response, config.data.supported_replies_only)
