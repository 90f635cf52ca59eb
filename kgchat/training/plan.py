"""From the arguments of `kgchat train` to a run. Mistakes are caught here, before torch loads."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from kgchat.data.datasets import DataSet
from kgchat.data.preprocess import KNOWN, check_source, open_data_set
from kgchat.errors import KgchatError
from kgchat.paths import SHIPPED_COLV, SHIPPED_NKD
from kgchat.progress import notice
from kgchat.runtime.checkpoint import (
    WEIGHTS_FILE,
    ModelConfig,
    is_unfinished,
    kind_of,
    preset_of,
    read_config,
)
from kgchat.training.config import ColvTraining, StageConfig, TrainingConfig, load_config
from kgchat.training.record import FORMAT, RunRecord, hashes_of, is_free, last_run, new_run_folder

CHINESE_NKD = {
    "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "language": "zh",
    "vocabulary_size": 3000,
}


def plan_run(
    names: Sequence[str],
    source: str | None = None,
    preset: str | None = None,
    config_file: Path | None = None,
    assignments: Sequence[str] = (),
    init: Path | None = None,
    out: Path | None = None,
    resume: bool = False,
) -> tuple[RunRecord, Path]:
    check_source(names, source)
    init = init and _checkpoint_named(init)
    start = read_config(init) if init else None
    if start and preset not in (None, preset_of(start)):
        raise KgchatError(f"--init has the {preset_of(start)} preset's model. Leave out --preset.")
    folders = [_labelled(open_data_set(name)) for name in names if name not in KNOWN]
    known = [KNOWN[name] for name in names if name in KNOWN]
    kind = _kind([*(k.kind for k in known), *(folder.kind for folder in folders)], start)
    # Checked once before any download, and again when the data's language is known.
    load = partial(
        load_config,
        kind,
        preset or (preset_of(start) if start else "default"),
        config_file,
        assignments,
    )
    load(start.model_dump() if start else None)
    folder, recorded = _place(out, resume, kind)
    data_sets = [open_data_set(name, None if recorded else source) for name in names]
    chinese = kind == "nkd" and preset != "paper" and data_sets[0].language == "zh"
    config = load(start.model_dump() if start else CHINESE_NKD if chinese else None)
    _check_names([data_set.name for data_set in data_sets], config)
    record = RunRecord(
        data_sets=[data_set.folder.resolve() for data_set in data_sets],
        init=init.resolve() if init else None,
        config=config,
    )
    if recorded:
        gave_settings = bool(preset or config_file or assignments or init)
        _check_resumable(folder, recorded, record, gave_settings)
        record = recorded
    files = [file for data_set in data_sets for file in data_set.training_files]
    hashes = hashes_of([*files, *([record.init / WEIGHTS_FILE] if record.init else [])])
    if record.sha256 and (changed := record.sha256.items() ^ hashes.items()):
        raise KgchatError(
            f"{min(changed)[0]} has changed since {folder} was started. Put it back as it was, "
            "or start a new run."
        )
    return record.model_copy(update={"format": FORMAT, "sha256": hashes}), folder


def _checkpoint_named(path: Path) -> Path:
    """A folder, else the shipped checkpoint of that name."""
    shipped = {folder.name: folder for folder in (SHIPPED_COLV, *SHIPPED_NKD.values())}
    if path.exists():
        return path
    if path.name not in shipped or path.parent not in (Path(), Path("checkpoints")):
        raise KgchatError(
            f"{path} is not a checkpoint: there is no such folder. Give --init a run's folder, or "
            f"a shipped checkpoint: {', '.join(shipped)}."
        )
    return shipped[path.name]


def _labelled(data_set: DataSet) -> DataSet:
    messages = (message for dialogue in data_set.stream("train") for message in dialogue.messages)
    if not any(m.evidence is not None or m.unanswerable or m.is_about_kb for m in messages):
        raise KgchatError(
            f"{data_set.splits['train']} has no knowledge to learn from: no message has "
            '"evidence", "facts" or "entities". Give each dialogue a "pool", and its assistant '
            'messages "evidence" quoted from it; or add a kb.json, and "facts".'
        )
    return data_set


def _place(out: Path | None, resume: bool, kind: str) -> tuple[Path, RunRecord | None]:
    """The run's folder, and the record of the run that is to be resumed in it."""
    if out and out.resolve().is_relative_to(SHIPPED_COLV.parent.resolve()):
        raise KgchatError(
            f"{out} is among the shipped checkpoints, which are never overwritten. Give --out "
            "another folder; --init starts from one of them."
        )
    if not resume:
        return new_run_folder(out, kind), None
    if not (folder := out or last_run()):
        raise KgchatError("There is no run to resume. Give --out the run's folder.")
    if is_free(folder):
        notice(f"{folder} holds no run yet, so this one starts from the beginning")
        return folder, None
    return folder, RunRecord.load(folder)


def _check_resumable(
    folder: Path, recorded: RunRecord, asked: RunRecord, gave_settings: bool
) -> None:
    if asked.data_sets != recorded.data_sets or (gave_settings and not asked.is_like(recorded)):
        raise KgchatError(
            f"{folder} was started with other data or settings. Repeat its command, or start a "
            "new run from it with --init."
        )
    if not is_unfinished(folder):
        raise KgchatError(f"{folder} has finished. Start a new run from it with --init.")


def _kind(kinds: list[str], start: ModelConfig | None) -> str:
    if len(set(kinds)) > 1:
        raise KgchatError(
            "Some data sets have `evidence`, which trains CoLV, and others `facts` or `entities`, "
            "which train NKD. Train one model at a time."
        )
    if start and kind_of(start) != kinds[0]:
        raise KgchatError(
            f"--init is a {kind_of(start)} checkpoint, but the data trains {kinds[0]}. Change one."
        )
    return kinds[0]


def _check_names(names: list[str], config: TrainingConfig) -> None:
    if len(set(names)) < len(names):
        raise KgchatError(f"Two data sets have one name ({', '.join(names)}). Rename a folder.")
    mixes = (stage.mix for _, stage in config if isinstance(stage, StageConfig))
    withheld = config.data.withheld if isinstance(config, ColvTraining) else {}
    if unknown := set(config.data.max_dialogues).union(withheld, *mixes).difference(names):
        raise KgchatError(
            f"The settings name the data set {min(unknown)!r}, which is not in this run. "
            f"It has: {', '.join(names)}."
        )
