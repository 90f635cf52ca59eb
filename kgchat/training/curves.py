"""A run's figures over time: in `metrics.jsonl`, and the same for TensorBoard."""

import json
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kgchat.paths import replacing
from kgchat.training.record import METRICS_FILE

EVENTS_FOLDER = "tensorboard"

Record = dict[str, Any]  # stage, split, step and time, then the figures


class Curves:
    def __init__(self, folder: Path) -> None:
        self._metrics, self._events = folder / METRICS_FILE, folder / EVENTS_FOLDER
        # A TensorBoard that is running moves on to a file whose name sorts later.
        self._events_name = f"events.out.tfevents.{time.time_ns()}"

    def add(self, stage: str, split: str, step: int, figures: dict[str, float]) -> None:
        record = {"stage": stage, "split": split, "step": step, "time": round(time.time())}
        record |= {name: round(value, 4) for name, value in figures.items()}
        with self._metrics.open("a", encoding="utf-8") as log:
            log.write(json.dumps(record) + "\n")
        self._draw([record])

    def rewind(self, is_kept: Callable[[Record], bool]) -> None:
        """Drop what was logged after the saved state, because it is about to be logged again."""
        text = self._metrics.read_text(encoding="utf-8") if self._metrics.exists() else ""
        *lines, _cut_short = text.split("\n")
        records = list(filter(is_kept, map(json.loads, lines)))
        with replacing(self._metrics) as scratch:
            scratch.write_text("".join(json.dumps(r) + "\n" for r in records), encoding="utf-8")
        shutil.rmtree(self._events, ignore_errors=True)
        self._draw(records)

    def _draw(self, records: Iterable[Record]) -> None:
        """Not through a SummaryWriter, whose thread would hide a full disk."""
        for record in records:
            stage, split, step, when, *_ = record.values()
            figures = list(record.items())[4:]
            values = [Summary.Value(tag=f"{stage}/{n}", simple_value=v) for n, v in figures]
            event = Event(wall_time=when, step=step, summary=Summary(value=values))
            (self._events / split).mkdir(parents=True, exist_ok=True)
            with (self._events / split / self._events_name).open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
