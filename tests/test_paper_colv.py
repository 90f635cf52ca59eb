"""The paper's CoLV, on a BERT of a few thousand weights."""

import json
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
import transformers
import yaml
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from kgchat import Chat
from kgchat.data.dialogue import Context, Utterance
from kgchat.knowledge.pool import Passage, pool_of
from kgchat.models.colv.response_terms import copy_mixture, surprisals
from kgchat.models.paper.colv_encoder import Encoder
from kgchat.runtime.paper_colv import PaperSelector, build
from kgchat.training.config import load_config
from kgchat.training.paper.colv import Example, with_fewer_candidates
from kgchat.training.plan import plan_run
from kgchat.training.run import train

ABLATIONS = {
    "knowledge_latent": {"span_nll", "kl_r", "reply_nll"},
    "response_latent": {"kl_k", "span_nll", "reply_nll"},
    "heuristic_matching": {"kl_k", "span_nll", "kl_r", "reply_nll"},
    "knowledge": {"reply_nll"},
}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = (
        "the is shy eats at dusk what does eat hello there who won cup no knowledge answer . ? !"
    )
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    vocabulary = [*special, *words.split(), *tiny.ANIMALS, *tiny.FOODS]
    tokenizer = Tokenizer(models.WordPiece({w: i for i, w in enumerate(vocabulary)}))
    tokenizer.add_special_tokens(special)
    tokenizer.normalizer, tokenizer.decoder = normalizers.BertNormalizer(), decoders.WordPiece()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    transformers.BertModel(
        transformers.BertConfig(
            vocab_size=len(vocabulary),
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=64,
        )
    ).save_pretrained(folder)
    model = {"encoder": str(folder), "tokenizer": str(folder), "embedding_size": 16}
    model |= {"decoder_layers": 1, "latent_size": 4, "dropout": 0, "reply_tokens": 12}
    stage = {"epochs": 120, "batch_size": 8, "learning_rate": 0.01, "validations": 2}
    stage |= {"pretrained_learning_rate": 0.003, "schedule": "linear"}
    (folder / "tiny.yaml").write_text(yaml.safe_dump({"model": model, "joint": stage}))
    return folder / "tiny.yaml"


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "few"
    for split in ("train", "valid", "test"):
        tiny.write_jsonl(folder / f"{split}.jsonl", map(tiny.dialogue, range(2)))
    return folder


@pytest.fixture(scope="module")
def overfitted(tmp_path_factory, settings, few):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGCHAT_HOME", str(folder / "home"))
        train(*plan_run([str(few)], preset="paper", config_file=settings, out=folder / "run"))
    return folder / "run"


def metrics(kgchat, data, run):
    result = kgchat("eval", data, "--checkpoint", run, "--unchecked", "--json")
    return json.loads(result.out)["metrics"]


def test_the_preset_has_the_papers_settings():
    config = load_config("colv", "paper")
    model, stage = config.model, config.joint
    assert (model.embedding_size, model.context_tokens, model.knowledge_tokens) == (300, 64, 512)
    assert (stage.epochs, stage.batch_size, stage.learning_rate) == (30, 64, 0.001)
    assert (stage.betas, stage.max_gradient_norm) == ((0.9, 0.998), 0.4)


def test_it_overfits_a_small_set(kgchat, few, overfitted):
    figures = metrics(kgchat, few, overfitted)
    assert (figures["span_accuracy"], figures["f1"], figures["abstain"]) == (100, 100, 100)
    assert figures["perplexity"] < 1.2


def test_its_checkpoint_answers_in_a_chat(kgchat, overfitted):
    first = tiny.dialogue(0)
    batch = tiny.write_jsonl(Path("batch.jsonl"), [first | {"messages": first["messages"][:3]}])
    turn = json.loads(kgchat("ask", "--batch", batch, "--checkpoint", overfitted, "--json").out)
    assert [turn["spans"][0]["text"]] == first["messages"][3]["evidence"]
    assert turn["replies"][0]["text"].lower() == first["messages"][3]["content"].lower()


def test_why_shows_what_its_decoder_copied(overfitted, tmp_path):
    first = tiny.dialogue(0)
    pool = tiny.write_jsonl(tmp_path / "pool.jsonl", first["pool"])
    chat = Chat(pool, checkpoint=overfitted, seed=0)
    chat.say("hello")
    chat.say(first["messages"][2]["content"])
    (copied,) = (token for token in chat.why().tokens[0] if token.copied is not None)
    assert [copied.text.strip()] == first["messages"][3]["evidence"]
    assert 0 < copied.copied <= 1


def test_init_goes_on_from_its_weights_and_its_preset(kgchat, refused, few, overfitted):
    assert "Leave out --preset" in refused("train", few, "--init", overfitted, "--preset=default")
    assert kgchat("train", few, "--init", overfitted, "--out=run", "--set=joint.epochs=1").code == 0
    assert json.loads(Path("run/metrics.jsonl").read_text().splitlines()[0])["accuracy"] == 1


@pytest.mark.parametrize(("part", "terms"), ABLATIONS.items())
def test_an_ablation_drops_its_terms_and_still_learns(kgchat, settings, few, part, terms):
    changes = (f"--set=model.{part}=false", "--set=joint.epochs=16", "--set=data.candidates=4")
    result = kgchat("train", few, "--preset=paper", "--config", settings, "--out=run", *changes)
    assert result.code == 0
    records = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    first, last = (record for record in records if record["split"] == "valid")
    assert last["loss"] < first["loss"]
    assert {name for name in ABLATIONS["heuristic_matching"] if last.get(name)} == terms
    assert metrics(kgchat, few, "run")["perplexity"] < 15


def test_labels_change_nothing_that_selection_reads(kgchat, overfitted, monkeypatch):
    seen, forward = [], Encoder.forward

    def recording(self, tokens, *rest):
        seen.append(tokens.tolist())
        return forward(self, tokens, *rest)

    def inputs(dialogue):
        seen.clear()
        metrics(kgchat, tiny.write_jsonl(Path("set/test.jsonl"), [dialogue]).parent, overfitted)
        return sorted(seen)

    monkeypatch.setattr(Encoder, "forward", recording)
    monkeypatch.setattr("kgchat.runtime.workers.MAX_WORKERS", 1)
    relabelled = tiny.dialogue(50)
    for message in relabelled["messages"]:
        if message.get("evidence"):
            message["evidence"] = [f"The {relabelled['pool'][0]['title']} is shy."]
    assert inputs(relabelled) == inputs(tiny.dialogue(50)) != []


def test_a_pool_of_any_length_is_read_whole_and_its_order_is_invisible(settings):
    select = PaperSelector(*_built(settings))
    texts = [
        f"The {a} eats {f} at dusk{' at dusk' * n}."
        for n, a in enumerate(tiny.ANIMALS)
        for f in tiny.FOODS
    ]
    pool = pool_of([Passage(sentences=texts * 2)])
    context = Context((Utterance("user", "What does the wren eat?"),))
    assert len(select.index(pool)[0].tokens) > 512
    forwards, backwards = select(context, pool), select(context, pool[::-1])
    assert forwards.probabilities == pytest.approx(backwards.probabilities, abs=1e-5)
    assert forwards.candidates[0].sentence.text == backwards.candidates[0].sentence.text


def _built(settings):
    torch.manual_seed(0)
    model, inputs = build(load_config("colv", "paper", settings).model)
    return model.requires_grad_(False), inputs


def test_the_loss_and_the_sampler_use_one_distribution():
    torch.manual_seed(0)
    step = torch.randn(2, 3, 9), torch.randn(2, 3, 4).softmax(-1), torch.rand(2, 3, 1)
    source, reply = torch.randint(9, (2, 4)), torch.randint(9, (2, 3))
    mixture = copy_mixture(*step, source)
    assert torch.allclose(mixture.sum(-1), torch.ones(2, 3))
    expected = -mixture.gather(2, reply[..., None])[..., 0].log()
    assert torch.allclose(surprisals(*step, source, reply), expected, atol=1e-5)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=8), st.integers(1, 8), st.data())
def test_sampling_candidates_keeps_the_gold_span(lengths, count, data):
    owners = np.arange(len(lengths)).repeat(lengths)
    tokens = np.arange(len(owners))
    span = tokens[owners == data.draw(st.integers(0, len(lengths) - 1))][[0, -1]]
    fewer = with_fewer_candidates(Example(None, None, tokens, owners, tokens, span, None), count)
    assert fewer.paragraph[fewer.span].tolist() == span.tolist()
    assert set(fewer.owners) == set(range(min(count, len(lengths))))
