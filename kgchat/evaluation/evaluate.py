"""From the arguments of `eval`, `score` and `compare` to a split and predictions for it."""

from collections.abc import Sequence
from pathlib import Path

from kgchat.chat.options import TurnOptions
from kgchat.data.datasets import DataSet
from kgchat.data.preprocess import KNOWN, open_data_set
from kgchat.errors import KgchatError
from kgchat.evaluation import baselines, provenance, systems
from kgchat.evaluation.baselines import Baseline
from kgchat.evaluation.predictions import Origin, Predictions, check_against, read_predictions
from kgchat.evaluation.splits import Split, open_split
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD, home
from kgchat.progress import notice
from kgchat.runtime.checkpoint import WEIGHTS_FILE, kind_of, preset_of, read_config
from kgchat.training.record import RunRecord, last_run


def choose_data_set(name: str | None, split: str | None) -> DataSet:
    run = _last_checkpoint()
    if name or not run:
        return open_data_set(name or "wow")
    trained_on = [DataSet.in_folder(folder) for folder in RunRecord.load(run).data_sets]
    return next((data_set for data_set in trained_on if split in data_set.splits), trained_on[0])


def choose_checkpoint(given: Path | None, data_set: DataSet) -> Path:
    if given and kind_of(read_config(given)) != data_set.kind:
        raise KgchatError(
            f"{given} is not a checkpoint of {data_set.kind}, the model that {data_set.name} "
            "is labelled for. Give another checkpoint or data set."
        )
    run = _last_checkpoint()
    run = run if run and kind_of(read_config(run)) == data_set.kind else None
    shipped = SHIPPED_COLV if data_set.kind == "colv" else SHIPPED_NKD[data_set.language]
    folder = given or run or shipped
    notice(f"Checkpoint: {folder}{'' if given else ' (the last run)' if run else ' (shipped)'}")
    return folder


def of_checkpoint(
    folder: Path, split: Split, samples: int = 3, seed: int = 0, checked: bool | None = None
) -> Predictions:
    """By default the paper preset's replies are not checked, as in the papers."""
    if checked is None:
        checked = preset_of(read_config(folder)) != "paper"
    origin = _origin(split, str(folder)).model_copy(
        update={
            "checkpoint": str(folder),
            "checked": checked,
            "seed": seed,
            "samples": samples,
            "leaks": tuple(provenance.leaks(folder, split)),
            "unlike_papers": tuple(provenance.unlike_papers(folder, split)),
        }
    )
    options = TurnOptions(samples, seed=seed, checked=checked)
    return Predictions(origin, systems.predict(folder, split, options))


def of_baseline(baseline: Baseline, split: Split, checkpoint: Path | None = None) -> Predictions:
    return Predictions(_origin(split, baseline), baselines.predict(baseline, split, checkpoint))


def of_files(
    paths: Sequence[Path], name: str | None, split_name: str | None, limit: int | None
) -> tuple[Split, list[Predictions]]:
    """What is not given is taken from the first file that says which turns it is for."""
    files = list(map(read_predictions, paths))
    origin = next((file.origin for file in files if file.origin.dataset), Origin())
    if not (name := name or origin.dataset):
        raise KgchatError(f"{paths[0]} does not say which data it is for. Name the data set too.")
    split = open_split(open_data_set(name), split_name or origin.split, limit or origin.limit)
    for path, file in zip(paths, files, strict=True):
        check_against(split, file, path)
    return split, files


def _origin(split: Split, system: str) -> Origin:
    name, folder = split.data_set.name, split.data_set.folder.resolve()
    is_known = name in KNOWN and folder == (home() / "datasets" / name).resolve()
    return Origin(
        system=system,
        dataset=name if is_known else str(folder),
        split=split.name,
        limit=split.limit,
        digest=split.digest,
    )


def _last_checkpoint() -> Path | None:
    run = last_run()
    return run if run and (run / WEIGHTS_FILE).exists() else None
