"""Train and score each row of an experiment over its seeds, and write the table.

OUT/ROW/seed-N is an ordinary training run, with its predictions in it. Nothing else records the
progress, so a repeated command finds what is left to do, and rows and seeds can be added.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from kgchat.data.datasets import DataSet
from kgchat.data.preprocess import check_source, open_data_set
from kgchat.errors import KgchatError
from kgchat.evaluation.comparison import Comparison
from kgchat.evaluation.evaluate import of_baseline, of_checkpoint
from kgchat.evaluation.experiment import Experiment, RowPlan, assignments_of
from kgchat.evaluation.predictions import Predictions, read_predictions
from kgchat.evaluation.splits import Split, open_split
from kgchat.evaluation.tables import check_writable, write_results
from kgchat.progress import notice
from kgchat.runtime.checkpoint import WEIGHTS_FILE, is_unfinished
from kgchat.training.plan import plan_run
from kgchat.training.record import RECORD_FILE, RunRecord


@dataclass(frozen=True)
class Run:
    row: RowPlan
    seed: int
    folder: Path
    arguments: list[str]  # of `kgchat train`; none for a baseline

    @property
    def is_trained(self) -> bool:
        return (self.folder / WEIGHTS_FILE).exists() and not is_unfinished(self.folder)


def reproduce(
    experiment: Experiment,
    out: Path,
    assignments: Sequence[str] = (),
    source: str | None = None,
    launcher: str | None = None,
) -> list[Comparison]:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise KgchatError(
            "reproduce launches each training run itself. Start it as one plain process, with "
            '--launcher "accelerate launch".'
        )
    check_writable(out, experiment.splits)
    data_sets = _data_sets(experiment.datasets, source, out)
    runs = _planned(experiment, data_sets, out, assignments)
    splits = [open_split(data_sets[0], name, experiment.limit) for name in experiment.splits]
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise KgchatError(f"Another reproduce is using {out}. Wait, or give --out.") from None
    with lock:
        done: list[dict[str, list[Predictions]]] = [{} for _ in splits]
        has_trained = False
        for number, run in enumerate(runs, 1):
            seed = "" if run.row.baseline else f", seed {run.seed}"
            notice(f"Run {number} of {len(runs)}: {run.row.name}{seed}", "bold")
            if run.arguments and not run.is_trained:
                _train(run, launcher)
                has_trained = True
            for split, systems in zip(splits, done, strict=True):
                predictions = _predicted(run, split, experiment.samples)
                systems.setdefault(run.row.name, []).append(predictions)
            # Every row has had this seed, so the table is worth reading while the rest trains.
            if number == len(runs) or (has_trained and runs[number].seed != run.seed):
                tables = list(map(Comparison.of, splits, done))
                write_results(tables, experiment, assignments, out)
    return tables


def _data_sets(names: list[str], source: str | None, out: Path) -> list[DataSet]:
    check_source(names, source)
    started = any(out.glob(f"*/*/{RECORD_FILE}"))  # its data must then stay as it is
    data_sets = [open_data_set(name, None if started else source) for name in names]
    if source and source not in (data_set.manifest.get("source") for data_set in data_sets):
        raise KgchatError(f"{out} was started with other data than {source}. Give a new --out.")
    return data_sets


def _planned(
    experiment: Experiment, data_sets: list[DataSet], out: Path, assignments: Sequence[str]
) -> list[Run]:
    """Seed by seed. Every run's settings are checked here, before any is trained."""
    folders, runs = [str(data_set.folder.resolve()) for data_set in data_sets], []
    for seed in experiment.seeds:
        for row in experiment.rows:
            if row.baseline:
                if data_sets[0].kind != "colv":
                    raise KgchatError(f"Row {row.name}: a baseline needs a pool. Remove the row.")
                if seed == experiment.seeds[0]:
                    runs.append(Run(row, seed, out / row.folder, []))
                continue
            settings = [*assignments_of(experiment.settings), *assignments]
            settings += assignments_of(row.settings)
            if any(setting.startswith("seed=") for setting in settings):
                raise KgchatError("Each run gets its seed from the list of seeds. Use --seeds.")
            settings.append(f"seed={seed}")
            folder = out / row.folder / f"seed-{seed}"
            _check(row, folder, folders, experiment.preset, settings)
            arguments = [*folders, "--preset", experiment.preset, "--out", str(folder)]
            arguments += (part for setting in settings for part in ("--set", setting))
            runs.append(Run(row, seed, folder, arguments))
    return runs


def _check(row: RowPlan, folder: Path, data: list[str], preset: str, settings: list[str]) -> None:
    try:
        with TemporaryDirectory() as unused:
            planned, _ = plan_run(data, preset=preset, assignments=settings, out=Path(unused))
    except KgchatError as error:
        raise KgchatError(f"Row {row.name}: {error}") from None
    if (folder / RECORD_FILE).exists():
        recorded = RunRecord.load(folder)
        if not recorded.is_like(planned) or recorded.sha256 != planned.sha256:
            raise KgchatError(
                f"{folder} was trained with other data or settings. Repeat the first command, or "
                "give --out a new folder."
            )


def _train(run: Run, launcher: str | None) -> None:
    """In a process of its own, which gives all its memory back, and can be one of several."""
    resume = ["--resume"] if (run.folder / RECORD_FILE).exists() else []
    start = shlex.split(launcher) if launcher else [sys.executable]
    command = [*start, "-m", "kgchat", "train", *run.arguments, *resume]
    notice(shlex.join(command))
    with TemporaryDirectory() as home:  # so that the user's last run stays the last
        code = _exit_code(command, {**os.environ, "KGCHAT_HOME": home})
    if code or not run.is_trained:
        raise KgchatError(
            f"Training {run.row.name}, seed {run.seed}, stopped (exit code {code}). Mend any error "
            "above, and repeat the command to go on."
        )


def _exit_code(command: list[str], environment: dict[str, str]) -> int:
    process = subprocess.Popen(command, env=environment)
    try:
        return process.wait()
    except KeyboardInterrupt:
        process.wait()  # it got the Ctrl-C too, and needs time to save its state
        raise


def _predicted(run: Run, split: Split, samples: int) -> Predictions:
    path = run.folder / "predictions" / f"{split.name}-{split.digest[:8]}.jsonl"
    stored = read_predictions(path) if path.exists() else None
    if stored and stored.origin.samples in (None, samples):
        return stored
    if run.row.baseline:
        predictions = of_baseline(run.row.baseline, split)
    else:
        predictions = of_checkpoint(run.folder, split, samples, run.seed)
    predictions.write(path)
    return predictions
