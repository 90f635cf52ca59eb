"""What a checkpoint learned from, as far as it bears on the split that is being scored."""

import filecmp
from collections.abc import Iterator
from pathlib import Path

from kgchat.data.datasets import DataSet
from kgchat.evaluation.splits import Split
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD
from kgchat.runtime.checkpoint import is_unfinished
from kgchat.training.record import RECORD_FILE, RunRecord

# The official splits that hold dialogues which a shipped checkpoint learned. See the model cards.
SEEN_BY_SHIPPED = {
    SHIPPED_COLV: {"wow/valid_seen"},
    SHIPPED_NKD["en"]: {"metaqa/valid", "redial/train", "redial/valid"},
    SHIPPED_NKD["zh"]: {"kdconv/train"},
}


def leaks(checkpoint: Path, split: Split) -> Iterator[str]:
    scored = split.data_set.splits[split.name]
    official_name = f"{split.data_set.manifest.get('name', split.data_set.name)}/{split.name}"
    for folder, record in _lineage(checkpoint):
        who = "The checkpoint" if folder == checkpoint.resolve() else f"{folder}, its --init,"
        trained = any(
            official_name in seen and folder == shipped.resolve()
            for shipped, seen in SEEN_BY_SHIPPED.items()
        )
        validated = False
        for path in record.data_sets if record else ():
            data_set = DataSet(path.name, path)
            same = [n for n, file in data_set.splits.items() if filecmp.cmp(file, scored, False)]
            trained |= "train" in same
            validated |= any(name in same for name in data_set.validation_splits)
        if trained:
            yield f"{who} was trained on {split}, so these figures are too high."
        elif validated:
            yield f"{who} was validated on {split}, which chose its weights. Report a test split."


def unlike_papers(checkpoint: Path, split: Split) -> Iterator[str]:
    _, record = next(_lineage(checkpoint))
    if not record or record.init or record.data_sets != [split.data_set.folder.resolve()]:
        yield f"the checkpoint was not trained on {split.data_set.name} alone"
    elif record.config.data.max_dialogues:
        yield "data.max_dialogues left out part of the training set"
    if is_unfinished(checkpoint):
        yield "the checkpoint has not finished training"


def _lineage(checkpoint: Path) -> Iterator[tuple[Path, RunRecord | None]]:
    """The checkpoint, then each that it was started from."""
    folder: Path | None = checkpoint.resolve()
    met = set()
    while folder and folder not in met:
        met.add(folder)
        record = RunRecord.load(folder) if (folder / RECORD_FILE).exists() else None
        yield folder, record
        folder = record.init if record else None
