"""A model's stages in order, leaving out those that a resumed run has finished."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import nn

from kgchat.data.datasets import DataSet
from kgchat.runtime.torch_backend import build_colv, build_nkd, load_weights, save_checkpoint
from kgchat.training.colv import corpus as colv_corpus
from kgchat.training.colv import stages as colv_stages
from kgchat.training.config import (
    ColvTraining,
    PaperColvTraining,
    PaperNkdTraining,
    StageConfig,
    TrainingConfig,
)
from kgchat.training.hardware import device_name, precision, reuse_memory
from kgchat.training.nkd import corpus as nkd_corpus
from kgchat.training.nkd import stages as nkd_stages
from kgchat.training.paper import colv as paper_colv
from kgchat.training.paper import nkd as paper_nkd
from kgchat.training.processes import on_main, process_count
from kgchat.training.record import RunRecord, Start
from kgchat.training.state import StageState
from kgchat.training.trainer import Stage, Trainer


def fit(record: RunRecord, folder: Path) -> None:
    reuse_memory()
    start = Start(device=device_name(), precision=str(precision()), processes=process_count())
    on_main(lambda: record.model_copy(update={"starts": [*record.starts, start]}).save(folder))

    config = record.config
    planned = {name: s for name, s in config if isinstance(s, StageConfig) and s.epochs}
    finished = {name: StageState(folder, name).finished_weights() for name in planned}
    waiting = [name for name in planned if not finished[name]]
    skipped = {n: s.model_copy(update={"epochs": 0}) for n, s in planned.items() if finished[n]}
    model, stages = _prepared(record, config.model_copy(update=skipped), folder)
    if record.init:
        load_weights(model, record.init)
    for name in skipped:
        load_weights(model, folder, only=finished[name])
    for stage in stages:
        if stage.name in waiting:
            waiting.remove(stage.name)
            Trainer(stage, model, folder, config.seed).fit(later_stages=waiting)
    on_main(lambda: save_checkpoint(model, folder))


def _prepared(
    record: RunRecord, config: TrainingConfig, folder: Path
) -> tuple[nn.Module, Iterator[Stage]]:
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
