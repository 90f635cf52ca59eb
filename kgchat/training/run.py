"""One training run: its folder, and a model's stages in order.

The folder is a checkpoint from the first validation on. Beside the checkpoint it holds
`training.yaml` (all settings), `metrics.jsonl` and, until it finishes, `state/`.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn

from kgchat.data.datasets import DataSet
from kgchat.runtime.checkpoint import STATE_FOLDER
from kgchat.runtime.torch_backend import build_colv, build_nkd, load_weights, save_checkpoint
from kgchat.training.colv import corpus as colv_corpus
from kgchat.training.colv import stages as colv_stages
from kgchat.training.config import ColvTraining, PaperColvTraining, PaperNkdTraining
from kgchat.training.hardware import reuse_memory
from kgchat.training.nkd import corpus as nkd_corpus
from kgchat.training.nkd import stages as nkd_stages
from kgchat.training.paper import colv as paper_colv
from kgchat.training.paper import nkd as paper_nkd
from kgchat.training.record import RunRecord, remember_run
from kgchat.training.state import StageState
from kgchat.training.trainer import Stage, Trainer


def train(record: RunRecord, folder: Path) -> None:
    """Run what `record` describes, going on from any state that `folder` holds."""
    reuse_memory()
    model, stages = _prepared(record, folder)
    if record.init:
        load_weights(model, record.init)
    (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    record.save(folder)
    remember_run(folder)

    for stage in stages:
        if finished := StageState(folder, stage.name).finished_weights():
            load_weights(model, folder, only=finished)
        else:
            Trainer(stage, model, folder, record.config.seed).fit()
    save_checkpoint(model, folder)
    shutil.rmtree(folder / STATE_FOLDER)


def _prepared(record: RunRecord, folder: Path) -> tuple[nn.Module, Iterator[Stage]]:
    config = record.config
    data_sets = [DataSet.in_folder(path) for path in record.data_sets]
    torch.manual_seed(config.seed)
    if isinstance(config, PaperColvTraining):
        return paper_colv.prepare(data_sets, config, record.init, folder)
    if isinstance(config, PaperNkdTraining):
        return paper_nkd.prepare(data_sets, config, record.init, folder)
    if isinstance(config, ColvTraining):
        turns = colv_corpus.load_corpus(data_sets, config.data, config.seed)
        colv = build_colv(config.model)
        return colv, colv_stages.stages(colv, turns, config)
    dialogues = nkd_corpus.load_corpus(data_sets, config.data, config.seed)
    nkd = build_nkd(config.model)
    return nkd, nkd_stages.stages(nkd, dialogues, config, record.init, folder)
