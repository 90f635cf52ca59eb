"""From the arguments of `kgchat train` to a run. Mistakes are caught here, before torch loads."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from kgchat.data.preprocess import KNOWN, open_data_set
from kgchat.errors import KgchatError
from kgchat.runtime.checkpoint import ModelConfig, is_unfinished, kind_of, preset_of, read_config
from kgchat.training.config import ColvTraining, StageConfig, TrainingConfig, load_config
from kgchat.training.record import RunRecord, last_run, new_run_folder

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
    if source and sum(name in KNOWN for name in names) != 1:
        raise KgchatError(f"--from goes with one known data set ({', '.join(KNOWN)}). Name it.")
    start = read_config(init) if init else None
    folders = [open_data_set(name) for name in names if name not in KNOWN]
    kind = _kind(
        [
            *("colv" if name == "wow" else "nkd" for name in names if name in KNOWN),
            *(d.kind for d in folders),
        ],
        start,
    )
    # Checked once before any download, and again when the data's language is known.
    load = partial(
        load_config,
        kind,
        preset or (preset_of(start) if start else "default"),
        config_file,
        assignments,
    )
    load(start.model_dump() if start else None)
    folder = (out or last_run()) if resume else new_run_folder(out, kind)
    if folder is None:
        raise KgchatError("There is no run to resume. Give --out the run's folder.")
    recorded = RunRecord.load(folder) if resume else None
    data_sets = [open_data_set(name, None if resume else source) for name in names]
    chinese = kind == "nkd" and preset != "paper" and data_sets[0].language == "zh"
    config = load(start.model_dump() if start else CHINESE_NKD if chinese else None)
    _check_names([data_set.name for data_set in data_sets], config)
    record = RunRecord(
        data_sets=[data_set.folder.resolve() for data_set in data_sets],
        init=init.resolve() if init else None,
        config=config,
    )
    if recorded is None:
        return record, folder
    gave_settings = preset or config_file or assignments or init
    if record.data_sets != recorded.data_sets or (gave_settings and record != recorded):
        raise KgchatError(
            f"{folder} was started with other data or settings. Repeat its command, or start a "
            "new run from it with --init."
        )
    if not is_unfinished(folder):
        raise KgchatError(f"{folder} has finished. Start a new run from it with --init.")
    return recorded, folder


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
