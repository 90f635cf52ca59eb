"""The stage that trains the paper's model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from torch import nn

from kgchat.data.datasets import DataSet
from kgchat.training.config import PaperColvTraining
from kgchat.training.trainer import Stage


def prepare(
    data_sets: Sequence[DataSet], config: PaperColvTraining, init: Path | None, folder: Path
) -> tuple[nn.Module, Iterator[Stage]]:
    raise NotImplementedError
