import json
import shutil
from pathlib import Path

import pytest
import tiny

from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Context, LabelledTurn, Message
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import Passage, pool_of
from kgchat.training.colv.corpus import GroundedTurn, load_corpus
from kgchat.training.colv.response import training_replies
from kgchat.training.config import load_config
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


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    kgchat, monkeypatch, tiny_checkpoint, tiny_config, tiny_data
):
    train_step = Trainer._train_step

    def interrupted(self, *arguments):
        if self.stage.name == "knowledge" and self.progress.step == len(self.batches) - 3:
            raise KeyboardInterrupt
        return train_step(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_train_step", interrupted)
        assert kgchat("train", tiny_data, "--config", tiny_config, "--out", "run").code != 0
    assert kgchat("train", tiny_data, "--resume").code == 0
    weights = "model.safetensors"
    assert Path("run", weights).read_bytes() == (tiny_checkpoint / weights).read_bytes()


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
    assert "no training turn whose knowledge is in its pool" in refused("train", "bare")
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
