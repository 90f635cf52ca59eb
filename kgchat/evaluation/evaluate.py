"""Score a checkpoint on a labelled split, through the code that `chat` runs."""

import json
import random
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.data.datasets import DataSet
from kgchat.data.preprocess import open_data_set
from kgchat.errors import KgchatError
from kgchat.evaluation import colv, nkd
from kgchat.evaluation.metrics import DESCRIPTIONS
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD
from kgchat.progress import notice
from kgchat.runtime.checkpoint import WEIGHTS_FILE, kind_of, read_config
from kgchat.training.record import RunRecord, last_run

Item = TypeVar("Item")


@dataclass(frozen=True)
class Report:
    dataset: str
    split: str
    official: bool  # only then can the figures stand beside a paper's
    checkpoint: str
    turns: int
    reply_turns: int  # those with reply text
    metrics: dict[str, float]

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def evaluate(
    name: str | None,
    split: str | None,
    checkpoint: Path | None,
    limit: int | None,
    options: TurnOptions,
) -> Report:
    run = last_run()
    run = run if run and (run / WEIGHTS_FILE).exists() else None
    if checkpoint:
        read_config(checkpoint)  # a bad checkpoint should not cost a download
    data_set = _data_set(name, split, run)
    if checkpoint and kind_of(read_config(checkpoint)) != data_set.kind:
        raise KgchatError(
            f"{checkpoint} is not a checkpoint of {data_set.kind}, the model that {data_set.name} "
            "is labelled for. Give another checkpoint or data set."
        )
    run = run if run and kind_of(read_config(run)) == data_set.kind else None
    shipped = SHIPPED_COLV if data_set.kind == "colv" else SHIPPED_NKD[data_set.language]
    folder = checkpoint or run or shipped
    origin = "" if checkpoint else " (the last run)" if run else " (shipped)"
    notice(f"Checkpoint: {folder}{origin}")
    split = split or next((known for known in ("test", "seen") if known in data_set.splits), "test")
    notice(f"Data set: {data_set.folder}, split {split}")

    dialogues, responder = data_set.read(split), Responder([folder])
    if data_set.kind == "nkd":
        kb_turns = _sample(
            nkd.labelled_turns(data_set, dialogues), limit, f"{data_set.name}/{split}"
        )
        metrics = nkd.measure(responder, kb_turns, options)
        counts = len(kb_turns), sum(bool(turn.gold.content) for turn in kb_turns)
    else:
        turns = [turn for dialogue in dialogues for turn in dialogue.labelled_turns()]
        turns = turns if any(turn.passages for turn in turns) else []
        turns = _sample(turns, limit, f"{data_set.name}/{split}")
        metrics = colv.measure(responder.colv, turns, options)
        counts = len(turns), sum(bool(turn.replies) for turn in turns)
    metrics = {name: round(metrics[name], 2) for name in DESCRIPTIONS if name in metrics}
    return Report(data_set.name, split, data_set.official, str(folder), *counts, metrics)


def _sample(turns: list[Item], limit: int | None, name: str) -> list[Item]:
    if not turns:
        raise KgchatError(
            f'{name} has no labelled turn with a pool or KB. Give the dialogues a "pool", and '
            'their assistant messages "evidence"; or give the folder a KB, and them "facts".'
        )
    if limit and limit < len(turns):
        return [turns[i] for i in sorted(random.Random(0).sample(range(len(turns)), limit))]
    return turns


def _data_set(name: str | None, split: str | None, run: Path | None) -> DataSet:
    if name or not run:
        return open_data_set(name or "wow")
    trained_on = [DataSet.in_folder(folder) for folder in RunRecord.load(run).data_sets]
    return next((data_set for data_set in trained_on if split in data_set.splits), trained_on[0])
