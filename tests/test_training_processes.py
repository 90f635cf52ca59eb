"""Real processes: signals, a full disk, a shared folder, and two processes against one."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGSTOP, SIGTERM

import numpy as np
import pytest
import toy
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

TRAINER = "kgchat.training.trainer.Trainer"
STATE = "kgchat.training.state.StageState"
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
# Batches are taken in halves, as two processes take them, and the last one is short.
SETTINGS = [
    f"--set={stage}.{setting}"
    for stage in ("shortlist", "knowledge", "response")
    for setting in ("epochs=0.6", "examples_at_once=4")
]


def finished(arguments, at=None):
    code = toy.exit_code(toy.started(toy.kgchat, arguments, at))
    return code, Path("stderr.txt").read_text()


def figures(run):
    records = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    return [{name: value for name, value in record.items() if name != "time"} for record in records]


def weights(run):
    return Path(run, "model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def command(tiny_data, tiny_config):
    return ["train", tiny_data, "--config", tiny_config, *SETTINGS]


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("KGCHAT_HOME", str(folder))
        assert finished([*command, "--out", "run"])[0] == 0
    return folder / "run"


def test_a_run_that_is_stopped_again_and_again_ends_as_an_unbroken_one(command, unbroken):
    moments = [
        ("pathlib.Path.replace", 1, SIGKILL),  # while its record is written
        (f"{TRAINER}._train_step", 2, SIGKILL),  # before the first save
        (f"{STATE}.save", 1, SIGKILL),  # after the checkpoint, before the state
        (f"{STATE}.finish", 1, SIGKILL),
        ("kgchat.training.colv.stages.knowledge_stage", 1, SIGKILL),  # between stages
        ("kgchat.training.colv.stages.knowledge_stage", 1, SIGINT),
        (f"{TRAINER}._train_step", 2, SIGINT),
        (f"{TRAINER}._validation_figures", 1, SIGINT),
        ("os.fsync", 8, SIGKILL),  # during a save
        (f"{TRAINER}._train_step", 6, SIGTERM),
        ("pathlib.Path.rename", 1, SIGKILL),  # with everything trained
    ]
    resume, said = [], []
    for moment in moments:
        code, err = finished([*command, "--out", "run", *resume], at=moment)
        assert code == (-SIGKILL if moment[2] == SIGKILL else 130), (moment, err)
        assert moment[2] == SIGKILL or err.endswith("--out run --resume\n")
        resume, said = ["--resume"], [*said, err]
    assert "going on from step 2" in said[7]  # Ctrl-C lost no step
    assert "shortlist" not in said[7]
    assert finished(["train", command[1], "--resume"])[0] == 0

    assert weights("run") == weights(unbroken)
    assert figures("run") == figures(unbroken)
    assert sorted(os.listdir("run")) == sorted(os.listdir(unbroken))  # noqa: PTH208
    curve = EventAccumulator("run/tensorboard/valid", purge_orphaned_data=False).Reload()
    logged = [r for r in figures("run") if (r["stage"], r["split"]) == ("knowledge", "valid")]
    assert [(point.step, round(point.value, 4)) for point in curve.Scalars("knowledge/kl_k")] == [
        (record["step"], record["kl_k"]) for record in logged
    ]


def test_a_full_disk_stops_the_run_and_leaves_it_usable(command, unbroken):
    writers = [("kgchat.training.colv.stages.score_turns", 1), (f"{STATE}.save", 4)]
    for writer in writers:
        code, err = finished([*command, "--out", "run", "--resume"], at=(*writer, toy.FULL_DISK))
        assert code == 1
        assert err.splitlines()[-1].startswith("error: Cannot write the run in run")
    assert [file.name for file in sorted(Path("run/state").iterdir())] == [
        "knowledge.safetensors",
        "shortlist.safetensors",
    ]
    assert finished([*command, "--out", "run", "--resume"])[0] == 0
    assert weights("run") == weights(unbroken)


def test_two_trainers_cannot_share_a_folder(command, refused):
    paused = ("kgchat.training.fitting.reuse_memory", 1, SIGSTOP)
    first = toy.started(toy.kgchat, [*command, "--out", "run"], paused)
    try:
        while first.is_alive() and not Path("run/training.yaml").exists():
            time.sleep(0.05)
        assert "Another kgchat is training" in refused(*command, "--out", "run", "--resume")
        assert "is in use" in refused(*command, "--out", "run")
    finally:
        first.kill()


def test_two_processes_make_the_updates_of_one():
    """One of them has no part of the last batch, and weights go unused in one or in both."""
    group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(toy.free_port())}
    pair = [
        toy.started(toy.fit_line, "two", {}, RANK=rank, LOCAL_RANK=rank, **group, **LOOPBACK)
        for rank in "01"
    ]
    assert list(map(toy.exit_code, pair)) == [0, 0]
    toy.fit_line("one", {})
    np.testing.assert_array_equal(np.load("two-0.npy"), np.load("two-1.npy"))
    np.testing.assert_allclose(np.load("two-0.npy"), np.load("one-0.npy"), atol=1e-3)
    assert figures("two") == [pytest.approx(record, abs=2e-4) for record in figures("one")]


def test_accelerate_launch_ends_with_the_weights_of_one_process(command, unbroken):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes=2", "--main_process_ip=127.0.0.1"]
    launch += [f"--main_process_port={toy.free_port()}", "-m", "kgchat", *map(str, command)]
    environment = os.environ | LOOPBACK | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(launch, env=environment, capture_output=True, text=True, timeout=500)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("animals/train:") == result.stderr.count("Done.") == 1
    (run,) = Path("runs").iterdir()
    assert weights(run) == weights(unbroken)
    assert figures(run) == [pytest.approx(record, abs=2e-4) for record in figures(unbroken)]
    assert yaml.safe_load((run / "training.yaml").read_text())["starts"][0]["processes"] == 2
