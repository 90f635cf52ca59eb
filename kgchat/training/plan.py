"""From the arguments of `kgchat train` to a run. Mistakes are caught here, before torch loads."""

from collections.abc import Sequence
from pathlib import Path

from kgchat.data.preprocess import KNOWN, open_data_set
from kgchat.errors import KgchatError
from kgchat.runtime.checkpoint import is_unfinished, read_config
from kgchat.training.config import TrainingConfig, load_config
from kgchat.training.record import RunRecord, last_run, new_run_folder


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
    model = read_config(init) if init else None
    config = load_config(preset or "default", config_file, assignments, model)
    folder = (out or last_run()) if resume else new_run_folder(out)
    if folder is None:
        raise KgchatError("There is no run to resume. Give --out the run's folder.")
    recorded = RunRecord.load(folder) if resume else None
    data_sets = [open_data_set(name, None if resume else source) for name in names]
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


def _check_names(names: list[str], config: TrainingConfig) -> None:
    if len(set(names)) < len(names):
        raise KgchatError(f"Two data sets have one name ({', '.join(names)}). Rename a folder.")
    mixes = (stage.mix for stage in (config.shortlist, config.knowledge, config.response))
    if unknown := set(config.data.max_dialogues).union(*mixes).difference(names):
        raise KgchatError(
            f"The settings name the data set {min(unknown)!r}, which is not in this run. "
            f"It has: {', '.join(names)}."
        )
