"""NKD's modules, training and evaluation, on a tiny model."""

import json
from pathlib import Path

import pytest
import tiny
import tiny_kb
import torch
from torch.export import Dim, export

from kgchat.chat.kb.check import fault
from kgchat.models.nkd import candidates, neighbourhood, tokens
from kgchat.models.nkd.comentions import Comentions
from kgchat.models.nkd.decoder import Decoder
from kgchat.models.nkd.statement import MAX_ITEMS, SLOTS, Item, Statement
from kgchat.models.nkd.vocabulary import FIRST_ITEM, FIRST_WORD, START_TOKEN, Vocabulary
from kgchat.runtime import torch_backend
from kgchat.runtime.checkpoint import read_config
from kgchat.training.trainer import Trainer

ITEMS = slice(FIRST_ITEM, FIRST_WORD)
DIRECTOR = Statement("value", {"subject": "Up", "relation": "director"}, (Item("P. Docter", 1, 0),))


def step(config, variant, previous):
    torch.manual_seed(0)
    decoder = Decoder(config.model_copy(update={"variant": variant}))
    relevance = torch.tensor([[0.6, 0.3, 0.1] + [0.0] * (MAX_ITEMS - 3)])
    state = torch.randn(1, config.width)
    chances, _, tracked = decoder(torch.tensor([previous]), state, state, relevance, relevance)
    return chances[0].detach(), tracked[0].detach()


@pytest.mark.parametrize("variant", ["ori", "gated", "atte"])
def test_each_decoder_gives_a_distribution_over_words_and_retrieved_items(tiny_nkd, variant):
    chances, _ = step(read_config(tiny_nkd), variant, START_TOKEN)
    assert chances.sum().item() == pytest.approx(1, abs=1e-5)
    assert (chances[ITEMS] > 0).tolist() == [True] * 3 + [False] * (MAX_ITEMS - 3)


def test_the_gated_pointer_is_distributed_as_r(tiny_nkd):
    pointed = step(read_config(tiny_nkd), "gated", START_TOKEN)[0][ITEMS]
    assert (pointed[:3] / pointed.sum()).tolist() == pytest.approx([0.6, 0.3, 0.1])


@pytest.mark.parametrize("variant", ["ori", "gated"])
def test_the_mask_tracker_zeroes_a_used_item(tiny_nkd, variant):
    chances, tracked = step(read_config(tiny_nkd), variant, FIRST_ITEM)
    assert tracked[:3].tolist() == pytest.approx([0, 0.3, 0.1])
    assert chances[FIRST_ITEM] == 0


def test_the_attenuation_tracker_only_shrinks_r(tiny_nkd):
    _, tracked = step(read_config(tiny_nkd), "atte", FIRST_ITEM)
    assert all(0 < now < before for now, before in zip(tracked[:3], [0.6, 0.3, 0.1], strict=True))


def ids(*shape):
    return torch.randint(5, 300, shape)


def present(*shape):
    return torch.ones(shape, dtype=torch.bool)


GRAPHS = {
    "context_encoder": lambda m, n: (
        m.context_encoder,
        (ids(n, n + 3), present(n, n + 3), torch.rand(n, n + 3, tokens.HINT_COUNT)),
    ),
    "matcher": lambda m, n: (
        m.matcher,
        (
            *(ids(1, n + 4), present(1, n, n + 4), torch.randn(1, n + 5, 16), torch.randn(1, 16)),
            *(torch.zeros(1, n + 2).long(), torch.randn(1, n + 2, 16), torch.randn(1, n + 2, 16)),
            torch.rand(1, n + 2, candidates.SIGNAL_COUNT),
        ),
    ),
    "diffuser": lambda m, n: (
        m.diffuser,
        (
            *(torch.randn(1, 3, 16), torch.randn(1, n + 1, 16), torch.rand(1, n + 3, n + 1)),
            *(torch.rand(1, n + 3, neighbourhood.SIGNAL_COUNT), present(1, n + 3)),
        ),
    ),
    "context_rnn": lambda m, n: (
        m.speaker.context,
        (torch.randn(n + 1, 3, 48), torch.zeros(n + 1).long(), torch.rand(n + 1, len(SLOTS))),
    ),
    "decoder_step": lambda m, n: (
        m.speaker.decoder,
        (ids(n), torch.randn(n, 32), torch.randn(n, 32), torch.rand(n, 12), torch.rand(n, 12)),
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_each_graph_exports_as_it_is_and_runs_at_other_sizes(tiny_nkd, name):
    model = torch_backend.build_nkd(read_config(tiny_nkd)).cpu()
    torch_backend.load_weights(model, tiny_nkd)
    (module, example), (_, larger) = GRAPHS[name](model, 3), GRAPHS[name](model, 5)
    shapes = torch.export.ShapesCollection()
    for small, large in zip(example, larger, strict=True):
        sizes = enumerate(zip(small.shape, large.shape, strict=True))
        shapes[small] = {axis: Dim.AUTO for axis, (a, b) in sizes if a != b}
    exported = export(module, example, dynamic_shapes=shapes).module()
    torch.testing.assert_close(tuple(exported(*larger)), tuple(module(*larger)))


def test_a_reply_becomes_a_template_and_back():
    template = DIRECTOR.template_of("The director of Up is P. Docter.")
    assert template == "The <relation> of <subject> is <0>."
    vocabulary = Vocabulary.fit([template], 400)
    assert FIRST_ITEM in vocabulary.encode(template)
    assert vocabulary.decode(vocabulary.encode(template)) == template
    assert DIRECTOR.filled(template) == "The director of Up is P. Docter."


def test_a_value_that_looks_like_a_placeholder_stays_text():
    odd = Statement("value", {"subject": "<0>", "relation": "tag"}, (Item("<subject>", 1, 0),))
    assert odd.filled("The <relation> of <subject> is <0>.") == "The tag of <0> is <subject>."


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("The <relation> of <subject> is <0>.", None),
        ("The <relation> is <0>.", "wrong placeholders"),
        ("The <relation> of <subject> is <0> and <0>.", "wrong placeholders"),
        ("The <relation> of <subject> is <0> and <1>.", "wrong placeholders"),
        ("The <relation> of <0> is <subject>.", "roles swapped"),
        ("The <relation> of <subject> is not <0>.", "a claim of its own"),
        ("The <relation> of <subject> is <0> in 1999.", "a claim of its own"),
        ("I love <subject>! The <relation> is <0>.", "a claim of its own"),
    ],
)
def test_the_check_allows_no_claim_but_the_statements(template, cause):
    assert fault(template, DIRECTOR) == cause


def test_a_verdict_cannot_be_flipped():
    assert not fault("Yes.", Statement("yes"))
    assert fault("Yes.", Statement("no"))
    assert fault("That's right.", Statement("no"))
    assert fault("No.", Statement("yes"))


def test_comentions_find_what_is_said_together_and_survive_a_save(tmp_path):
    Comentions.fit([["a", "b"]] * 5 + [["c", "d"]] * 5 + [["a", "d"], ["once"]]).save(tmp_path)
    table = Comentions.load(tmp_path)
    assert sorted(table.keys) == ["a", "b", "c", "d"]
    assert table.keys[table.neighbours[table.keys.index("a"), 0]] == "b"


def test_training_learns_to_match_and_to_diffuse(kgchat, tiny_nkd, tiny_kb_data):
    result = kgchat("eval", tiny_kb_data, "--checkpoint", tiny_nkd, "--json")
    metrics = json.loads(result.out)["metrics"]
    # By chance, a third of the facts and a fifth of the entities would be right.
    for name in ("fact_accuracy", "recall@1", "factoid_entity_accuracy", "factoid_entity_recall"):
        assert metrics[name] > 60, metrics
    assert metrics["entity_count"] > 0


def test_a_resumed_run_ends_as_an_unbroken_one(
    kgchat, tiny_nkd, tiny_kb_data, tiny_kb_config, monkeypatch
):
    validate = Trainer._validate

    def validate_and_stop(trainer):
        validate(trainer)
        if trainer.stage.name == "diffusion":
            raise KeyboardInterrupt

    command = ("train", tiny_kb_data, "--config", tiny_kb_config, "--out", "run")
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_validate", validate_and_stop)
        assert kgchat(*command).code
    assert kgchat(*command, "--resume").code == 0
    for name in ("model.safetensors", "vocabulary.model", "comentions.safetensors"):
        assert Path("run", name).read_bytes() == (tiny_nkd / name).read_bytes()


def test_no_label_reaches_inference(kgchat, tiny_nkd, tiny_kb_data, model_inputs):
    def inputs(dialogue):
        batch = tiny.write_jsonl(Path("batch.jsonl"), [dialogue])
        options = ("--kb", tiny_kb_data / "kb.json", "--checkpoint", tiny_nkd, "--seed", 0)
        assert kgchat("ask", "--batch", batch, *options).code == 0
        return model_inputs()

    labelled = {"messages": tiny_kb.dialogue(60)["messages"][:3]}
    bare = {
        "messages": [{key: m[key] for key in ("role", "content")} for m in labelled["messages"]]
    }
    assert inputs(labelled) == inputs(bare) != {}


def test_mistaken_pairings_are_refused(
    refused, tiny_nkd, tiny_checkpoint, tiny_kb_data, tiny_data, notes
):
    assert "one model at a time" in refused("train", tiny_kb_data, tiny_data)
    assert "--init is a colv checkpoint" in refused(
        "train", tiny_kb_data, "--init", tiny_checkpoint
    )
    assert "not a checkpoint of colv" in refused("eval", tiny_data, "--checkpoint", tiny_nkd)
    assert "Give it a --kb" in refused("ask", "hi", "--pool", notes, "--checkpoint", tiny_nkd)
    tiny.write_jsonl(Path("bare/train.jsonl"), [tiny_kb.dialogue(0)] * 2)
    assert "no knowledge base" in refused("train", "bare")
