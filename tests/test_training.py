import json
import shutil
import tarfile
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import pytest
import tiny
from safetensors.numpy import load_file

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Context, LabelledTurn, Message
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import Passage, pool_of
from kgchat.paths import SHIPPED_COLV
from kgchat.training import fitting, plan
from kgchat.training.colv.corpus import GroundedTurn, load_corpus
from kgchat.training.colv.response import training_replies
from kgchat.training.config import load_config
from kgchat.training.plan import plan_run
from kgchat.training.record import RunRecord
from kgchat.training.trainer import Trainer


def logged(run, stage, split):
    records = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [record for record in records if (record["stage"], record["split"]) == (stage, split)]


@pytest.mark.parametrize("stage", ["shortlist", "knowledge", "response"])
def test_each_stage_learns(tiny_checkpoint, stage):
    first, last = logged(tiny_checkpoint, stage, "train")
    assert last["loss"] < first["loss"]


@pytest.mark.parametrize("split", ["train", "valid"])
def test_both_kl_terms_are_logged(tiny_checkpoint, split):
    assert logged(tiny_checkpoint, "knowledge", split)[-1]["kl_k"] > 0
    assert logged(tiny_checkpoint, "response", split)[-1]["kl_r"] > 0


def test_a_run_records_its_data_and_versions(tiny_checkpoint, tiny_data):
    record = RunRecord.load(tiny_checkpoint)
    files = [tiny_data / "train.jsonl", tiny_data / "valid.jsonl"]
    assert record.sha256 == {file: sha256(file.read_bytes()).hexdigest() for file in files}
    (start,) = record.starts
    assert (start.processes, start.versions["torch"]) == (1, version("torch"))


def test_a_resume_refuses_changed_data(kgchat, refused, monkeypatch, tiny_config):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "fit", interrupted)
    data = tiny.write_data_set(Path("animals"))
    assert kgchat("train", data, "--config", tiny_config).code == 130
    tiny.write_jsonl(data / "valid.jsonl", [tiny.dialogue(99)])
    assert "valid.jsonl has changed" in refused("train", data, "--resume")


def test_an_unfinished_run_of_the_first_release_goes_on(kgchat, tiny_config, tiny_data):
    """kgchat 0.1.0 wrote it, from `tiny`'s settings, and was stopped in its second stage."""
    with tarfile.open(Path(__file__).parent / "fixtures" / "unfinished-run-0.1.0.tgz") as archive:
        archive.extractall(filter="data")
    for file in Path("run").glob("*.yaml"):
        text = file.read_text().replace("BACKBONES", str(tiny_config.parent))
        file.write_text(text.replace("DATA", str(tiny_data)))
    assert RunRecord.load(Path("run")).format == 1
    before = load_file("run/model.safetensors")
    result = kgchat("train", tiny_data, "--config", tiny_config, "--out", "run", "--resume")
    assert result.code == 0
    first, last = logged(Path("run"), "knowledge", "valid")
    assert (first["step"], last["step"]) == (18, 36)
    assert last["loss"] < first["loss"]
    assert "knowledge: 288 examples in 36 steps, going on from step 18" in result.err
    after = load_file("run/model.safetensors")
    assert (after["shortlist.input.weight"] == before["shortlist.input.weight"]).all()


def test_the_checkpoint_is_the_best_validated_and_not_the_last(
    kgchat, monkeypatch, tiny_config, tiny_data
):
    losses, saved = iter([1.0, 2.0]), []

    def validate(_):
        saved.extend(path.read_bytes() for path in Path("run").glob("model.safetensors"))
        return {"loss": next(losses)}

    monkeypatch.setattr(Trainer, "_validation_figures", validate)
    only_shortlist = ["--set", "knowledge.epochs=0", "--set", "response.epochs=0"]
    kgchat("train", tiny_data, "--config", tiny_config, "--out", "run", *only_shortlist)
    assert saved == [Path("run/model.safetensors").read_bytes()]


def test_init_starts_from_a_checkpoint(kgchat, tiny_checkpoint, tiny_data):
    stages = ("shortlist", "knowledge", "response")
    no_training = [f"--set={stage}.epochs=0" for stage in stages]
    kgchat("train", tiny_data, "--init", tiny_checkpoint, "--out", "run", *no_training)
    weights = "model.safetensors"
    assert Path("run", weights).read_bytes() == (tiny_checkpoint / weights).read_bytes()


@pytest.mark.parametrize("name", ["colv", "checkpoints/colv", "nkd-en", "nkd-zh"])
def test_init_takes_a_shipped_checkpoint_by_name(name, tiny_data, tiny_kb_data):
    record, _ = plan_run([str(tiny_data if "colv" in name else tiny_kb_data)], init=Path(name))
    assert record.init == (SHIPPED_COLV.parent / Path(name).name).resolve()


@pytest.mark.parametrize("resume", [[], ["--resume"]])
def test_the_shipped_checkpoints_are_never_overwritten(refused, monkeypatch, tiny_data, resume):
    monkeypatch.setattr(plan, "SHIPPED_COLV", Path("shipped/colv"))
    Path("shipped/colv").mkdir(parents=True)
    Path("link").symlink_to("shipped")
    for out in ("shipped/colv", "link/colv/tuned"):
        assert "never overwritten" in refused("train", tiny_data, "--out", out, *resume)


def test_a_setting_need_not_be_in_the_preset_file():
    config = load_config("colv", assignments=["response.patience=2", "response.betas=[0.8, 0.9]"])
    assert (config.response.patience, config.response.betas) == (2, (0.8, 0.9))


def test_a_reply_can_be_cut_down_to_what_its_evidence_supports():
    reply = "Yes! I love otters. I know that the otter eats eels, and so do I."
    gold = Message(role="assistant", content=reply, evidence=["eels"])
    passages = (Passage(text="The otter eats eels at dusk."),)
    pool = pool_of(passages)
    turn = GroundedTurn(LabelledTurn(Context(()), passages, gold), pool, locate(["eels"], pool))
    assert [text for text, _ in training_replies(turn, False)] == [reply]
    assert [text for text, _ in training_replies(turn, True)] == ["The otter eats eels."]


def test_a_run_is_never_overwritten(refused, tiny_checkpoint, tiny_data):
    assert "is in use" in refused("train", tiny_data, "--out", tiny_checkpoint)
    assert "has finished" in refused("train", tiny_data, "--out", tiny_checkpoint, "--resume")
    changed = ("--resume", "--set", "seed=5")
    assert "other data or settings" in refused(
        "train", tiny_data, "--out", tiny_checkpoint, *changed
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "knowledge.epoch=2"], "Did you mean knowledge.epochs?"),
        (["--set", "knowledge.patiense=2"], "Did you mean knowledge.patience?"),
        (["--set", "knowlege.epochs=2"], "Did you mean knowledge.epochs?"),
        (["--set", "response.span_weight=2"], "Did you mean knowledge.span_weight?"),
        (["--set", "latent_size=2"], "Did you mean model.latent_size?"),
        (["--preset", "papre"], "Did you mean paper?"),
        (["--init", "nkd"], "a shipped checkpoint: colv, nkd-en, nkd-zh"),
        (["--set", "knowledge.batch_size=0"], "knowledge.batch_size"),
        (["--set", "seed"], "has no value"),
        (["--set", "response.mix.birds=2"], "'birds', which is not in this run"),
        (["--preset", "huge"], "Choose from: default"),
        (["--config", "gone.yaml"], "gone.yaml does not exist"),
        (["--from", "x.tgz"], "--from goes with one known data set"),
        (["--resume"], "no run to resume"),
    ],
)
def test_bad_settings_are_named(refused, tiny_data, arguments, cause):
    assert cause in refused("train", tiny_data, *arguments)


def test_data_without_knowledge_is_refused(refused):
    tiny.write_jsonl(Path("bare/train.jsonl"), [{"messages": tiny.dialogue(0)["messages"]}])
    assert "no training turn whose knowledge is in its pool" in refused(
        "train", "bare", "--out", "run"
    )
    assert not list(Path("run").iterdir())  # so the command can be given again
    tiny.write_jsonl(Path("bare/train.jsonl"), [{"messages": [{"role": "user", "content": "Hi"}]}])
    assert "has no knowledge to learn from" in refused("train", "bare", "--init", "nkd-en")
    assert "is not a folder" in refused("train", "nowhere")


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("config.yaml", b"format: 1", b"format: 2", "Upgrade kgchat"),
        ("config.yaml", b"latent_size: 4", b"latent_size: 5", "does not fit"),
        ("config.yaml", b"latent_size", b"[", "not valid YAML"),
        ("model.safetensors", b"{", b"x", "is damaged"),
    ],
)
def test_a_bad_checkpoint_is_named(refused, tiny_checkpoint, notes, file, old, new, cause):
    copy = Path(shutil.copytree(tiny_checkpoint, "copy"))
    (copy / file).write_bytes((copy / file).read_bytes().replace(old, new))
    assert cause in refused("ask", "--pool", notes, "--checkpoint", copy, "Hello?")


def test_withheld_turns_lose_their_evidence_and_become_unanswerable():
    text = "The otter is shy. The otter eats eels at dusk. The otter naps."
    messages = [
        {"role": "user", "content": "Which fish does the otter eat?"},
        {"role": "assistant", "content": "Eels.", "evidence": ["eels"]},
        {"role": "user", "content": "Tell me more."},
        {"role": "assistant", "content": "It naps.", "evidence": ["naps"]},
    ]
    tiny.write_jsonl(Path("set/train.jsonl"), [{"pool": [{"text": text}], "messages": messages}])
    config = load_config("colv", assignments=["data.withheld.set=1"]).data
    *_, added = turns = load_corpus([DataSet.in_folder(Path("set"))], config, 0).train["set"]
    assert (len(turns), added.turn.gold.unanswerable) == (3, True)
    assert [(s.text, s.position) for s in added.pool] == [
        ("The otter is shy.", 0),
        ("The otter naps.", 1),
    ]
