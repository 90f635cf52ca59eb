"""`kgchat reproduce`, on tiny models."""

import json
from pathlib import Path

import pytest
import yaml
from filelock import FileLock
from test_paper_colv import settings as tiny_paper_config  # noqa: F401

from kgchat.cli.app import app
from kgchat.data.preprocess import KNOWN
from kgchat.evaluation import reproduce
from kgchat.evaluation.experiment import BUNDLED, assignments_of, load_experiment
from kgchat.evaluation.papers import FIGURES
from kgchat.settings import read_yaml
from kgchat.training.config import load_config
from kgchat.training.record import RunRecord, last_run

ROWS = [
    {"name": "Full"},
    {"name": "A | *small* z_r", "settings": {"model.latent_size": 2}},
    {"name": "BM25", "baseline": "bm25"},
]


@pytest.fixture
def trained(monkeypatch):
    """The training commands so far. They run in this process, which has imported torch."""
    commands = []

    def run(command, environment):
        commands.append(command)
        with monkeypatch.context() as patch:
            patch.setenv("KGCHAT_HOME", environment["KGCHAT_HOME"])
            app(command[command.index("train") :], standalone_mode=False)
        return 0

    monkeypatch.setattr(reproduce, "_exit_code", run)
    return commands


@pytest.fixture
def experiment(tiny_config, tiny_data):
    def write(**changes):
        settings = yaml.safe_load(tiny_config.read_text())
        settings |= {"shortlist.epochs": 1, "knowledge.epochs": 0, "response.epochs": 0}
        content = {"datasets": [str(tiny_data)], "splits": ["test"], "settings": settings}
        content |= {"seeds": [0], "samples": 0, "rows": ROWS} | changes
        Path("small.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
        return "small.yaml"

    return write


def test_it_trains_each_row_and_seed_once_and_writes_the_table(
    kgchat, refused, experiment, trained
):
    assert kgchat("reproduce", experiment()).code == 0
    assert len(trained) == 2
    result = kgchat("reproduce", "small.yaml", "--seeds", "0,1", "--limit", 10)
    assert (result.code, len(trained), last_run()) == (0, 4, None)
    config = RunRecord.load(Path("runs/small/a-small-z_r/seed-1")).config
    assert (config.seed, config.model.latent_size) == (1, 2)

    (table,) = json.loads(Path("runs/small/results.json").read_text())["tables"]
    assert (table["turns"], [row["runs"] for row in table["rows"]]) == (10, [2, 2, 1])
    full, _, bm25 = (row["metrics"]["accuracy"] for row in table["rows"])
    assert full["mean"] == pytest.approx(sum(full["by_seed"]) / 2, abs=0.01)
    assert bm25["test"]["difference"] == pytest.approx(bm25["mean"] - full["mean"], abs=0.02)
    assert r"| A \| \*small\* z_r | 2 |" in Path("runs/small/results.md").read_text()
    assert Path("runs/small/test.png").read_bytes().startswith(b"\x89PNG")

    error = refused("reproduce", "small.yaml", "--set", "shortlist.epochs=2")
    assert "was trained with other data or settings" in error


def test_a_run_that_was_stopped_is_resumed(kgchat, experiment, trained, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("torch.optim.AdamW.step", stop)
        assert kgchat("reproduce", experiment(rows=ROWS[:1])).code != 0
    assert kgchat("reproduce", "small.yaml", "--launcher", "accelerate launch --cpu").code == 0
    assert ["--resume" in command for command in trained] == [False, True]
    assert trained[1][:6] == ["accelerate", "launch", "--cpu", "-m", "kgchat", "train"]


def test_a_training_process_that_fails_stops_the_experiment(refused, experiment):
    error = refused("reproduce", experiment(), "--launcher", "sh -c 'exit 3'")
    assert "Training Full, seed 0, stopped (exit code 3)" in error


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rows": [*ROWS, {"name": "Z", "settings": {"model.latent": 2}}]}, "model.latent_size?"),
        ({"rows": [*ROWS, {"name": "Z", "settings": {"seed": 2}}]}, "Use --seeds"),
        ({"rows": [*ROWS, {"name": "- full"}]}, "names with the same words"),
        ({"rows": [*ROWS, {"name": "Z", "baseline": "tfidf"}]}, "'bm25' or 'dense'"),
        ({"splits": ["test", "unseen"]}, "no split 'unseen'"),
        ({"metrics": ["bleu4"]}, "the nearest is bleu_4"),
        ({"seeds": [1, 1]}, "a seed is given twice"),
        ({"seed": [1]}, "seed: Extra inputs"),
    ],
)
def test_a_mistake_is_caught_before_any_training(refused, experiment, trained, changes, cause):
    assert cause in refused("reproduce", experiment(**changes))
    assert not trained
    assert not Path("runs").exists()


def test_one_process_works_on_a_folder(refused, experiment, monkeypatch):
    Path("out").mkdir()
    with FileLock("out/.lock"):
        assert "Another reproduce" in refused("reproduce", experiment(), "--out", "out")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert '--launcher "accelerate launch"' in refused("reproduce", "small.yaml")


def test_an_unknown_experiment_lists_the_bundled_ones(refused):
    assert "one of: colv-holle, colv-wow, nkd." in refused("reproduce", "colv")


@pytest.mark.parametrize("name", sorted(path.stem for path in BUNDLED.glob("*.yaml")))
def test_a_bundled_experiments_rows_differ_and_are_the_papers(name):
    experiment = load_experiment(name)
    (data_set,), rows = experiment.datasets, [row for row in experiment.rows if not row.baseline]
    kind, cited = KNOWN[data_set].kind, read_yaml(FIGURES)[data_set]["splits"]
    configs = [load_config(kind, "paper", None, assignments_of(row.settings)) for row in rows]
    assert len({config.model for config in configs}) == len(rows)
    assert set(cited) <= set(experiment.splits)
    assert all(row.name in table for table in cited.values() for row in rows)


def test_the_paper_preset_is_scored_unchecked_and_its_transformer_selects_nothing(
    kgchat,
    experiment,
    trained,
    tiny_paper_config,  # noqa: F811
):
    rows = [{"name": "CoLV"}, {"name": "Transformer", "settings": {"model.knowledge": False}}]
    file = experiment(preset="paper", settings=read_yaml(tiny_paper_config), rows=rows, samples=1)
    options = ("--set", "joint.epochs=0.2", "--limit", 4)
    assert kgchat("reproduce", file, *options).code == 0
    (table,) = json.loads(Path("runs/small/results.json").read_text())["tables"]
    colv, transformer = table["rows"]
    assert colv["checked"] is transformer["checked"] is False
    assert {"span_accuracy", "perplexity"} <= set(colv["metrics"])
    assert {"span_accuracy", "answer", "perplexity"} & set(transformer["metrics"]) == {"perplexity"}

    # With no replies it has nothing to be scored on, which must not cost the other rows.
    assert kgchat("reproduce", file, *options, "--samples", 0).code == 0
    (table,) = json.loads(Path("runs/small/results.json").read_text())["tables"]
    assert [bool(row["metrics"]) for row in table["rows"]] == [True, False]


def test_it_writes_over_no_file_of_the_users(refused, experiment):
    Path("results.md").write_text("Mine.")
    assert "did not write it" in refused("reproduce", experiment(), "--out", ".")
    assert Path("results.md").read_text() == "Mine."
