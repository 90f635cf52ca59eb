"""The paper's NKD and its baselines, at sizes that train in a second or two."""

import functools
import json
import shutil
from collections import Counter

import numpy as np
import pytest
import tiny_kb
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import write_jsonl

from kgchat.chat.kb.paper import Evidence, PaperKbResponder
from kgchat.chat.options import TurnOptions
from kgchat.chat.turn import Reply
from kgchat.data.dialogue import Context, Dialogue, Utterance
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import graph_of
from kgchat.models.layers import MASKED
from kgchat.models.paper import nkd_retriever
from kgchat.models.paper.nkd import PaperNkd
from kgchat.models.paper.nkd_lexicon import inputs_of
from kgchat.runtime.checkpoint import read_config
from kgchat.training.config import load_config
from kgchat.training.paper.nkd import objective
from kgchat.training.paper.nkd_examples import ExampleMaker
from kgchat.training.paper.nkd_words import fit_lexicon
from kgchat.training.plan import plan_run
from kgchat.training.run import train

VARIANTS = ["ori", "gated", "atte", "hred", "lstm"]
TINY = [
    *(f"model.{part}_size=64" for part in ("embedding", "hidden", "context", "mlp")),
    *("model.vocabulary_size=400", "model.dropout=0", "model.message_tokens=16"),
    *("model.retrieved_entities=2", "joint.learning_rate=0.005"),
    *("joint.epochs=30", "joint.batch_size=4", "joint.validations=2"),
]
KB = KnowledgeBase(graph_of(tiny_kb.RECORDS))
TALKS = list({str(d["messages"]): d for d in map(tiny_kb.dialogue, range(40))}.values())[:4]
DIALOGUES = [Dialogue.model_validate(talk) for talk in TALKS]
PLAIN = TurnOptions(samples=1, checked=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "zoo"
    write_jsonl(folder / "train.jsonl", TALKS * 2)
    write_jsonl(folder / "valid.jsonl", TALKS)
    (folder / "kb.json").write_text(json.dumps(tiny_kb.RECORDS))
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, data):
    @functools.cache
    def run(variant):
        folder = tmp_path_factory.mktemp(variant) / "run"
        chosen = [*TINY, f"model.variant={variant}"]
        train(*plan_run([str(data)], preset="paper", assignments=chosen, out=folder))
        return folder

    return run


def responder_of(folder):
    return PaperKbResponder(folder, read_config(folder))


def lexicon_of(*assignments, kb=KB, dialogues=DIALOGUES * 2):
    config = load_config("nkd", "paper", assignments=[*TINY, *assignments])
    return fit_lexicon(config.model, kb, [dialogues])


def examples_of(lexicon, dialogues, has_entity_labels=True):
    counts = Counter()
    return list(ExampleMaker(lexicon, has_entity_labels).examples(dialogues, counts)), +counts


def talk(*messages):
    """Texts, or (text, labels), by turns."""
    pairs = [(message, {}) if isinstance(message, str) else message for message in messages]
    return Dialogue(
        messages=[
            {"role": "assistant" if number % 2 else "user", "content": text} | labels
            for number, (text, labels) in enumerate(pairs)
        ]
    )


def options(*assignments):
    return [part for assignment in (*TINY, *assignments) for part in ("--set", assignment)]


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_overfits_a_small_set(trained, variant):
    responder = responder_of(trained(variant))
    for dialogue in DIALOGUES:
        answer, suggestion = dialogue.messages[1], dialogue.messages[3]
        first, second = (responder.respond(dialogue.context(n), KB, PLAIN) for n in (1, 3))
        assert first.replies[0].text == answer.content
        assert first.replies[0].entities == [answer.facts[0][0], answer.facts[0][2]]
        if variant != "lstm":
            assert second.replies[0].text == suggestion.content
        if variant in ("lstm", "hred"):
            assert first.facts == second.entities == []
        else:
            best = first.facts[0]
            assert (best.subject, best.relation, best.object) == answer.facts[0]
            assert best.used and second.entities[0].used
            assert [second.entities[0].id] == second.replies[0].entities == suggestion.entities
            assert second.entities[0].why[0].startswith("home: ")


def test_the_lstm_baseline_sees_only_the_last_message(trained):
    responder = responder_of(trained("lstm"))
    assert len({responder.respond(d.context(3), KB, PLAIN).replies[0].text for d in DIALOGUES}) == 1


@pytest.mark.parametrize("variant", ["ori", "gated", "atte"])
def test_a_name_that_is_no_word_is_pointed_at(variant):
    """With the pointer it has a probability of its own, and R_t records that it was said."""
    lexicon = lexicon_of(f"model.variant={variant}", "model.entity_words=0")
    model = PaperNkd(lexicon)
    asked, reply = lexicon.read_all(["What does the otter eat?", "eels"])
    brief = model(*(torch.from_numpy(array[None]) for array in inputs_of([asked]))).brief
    decoder, eels = model.decoder, int(reply.tokens[0])
    previous = torch.tensor([[1, eels]])
    outputs, tracked, _ = decoder(model.embedding, previous, brief, decoder.start(brief))
    words, items = decoder.distribution(outputs[0], tracked[0])
    assert torch.allclose(words.sum(1) + items.sum(1), torch.ones(2))
    (place,) = (brief.names[0] == eels).nonzero()[:, 0]
    nll = decoder.nll(model.embedding, brief, torch.tensor([[eels]]))
    assert nll.item() == pytest.approx(-items[0, place].log().item(), abs=1e-3)
    before, after = tracked[0, :, place].tolist()
    assert 0 < after < before if variant == "atte" else after == 0 < before


def test_labels_change_no_input_and_no_reply_likelihood():
    lexicon = lexicon_of()
    wrong = {"facts": [("a5", "year", "1995")], "entities": ["a2"], "query": None}
    relabelled = [
        Dialogue(messages=[m.model_copy(update=wrong) if m.query else m for m in d.messages])
        for d in DIALOGUES
    ]
    model, seen = PaperNkd(lexicon).train(), []
    model.register_forward_pre_hook(lambda _, given: seen.append([t.tolist() for t in given]))
    ours, theirs = (
        objective(model, 1, examples_of(lexicon, dialogues)[0], 0)[1]
        for dialogues in (DIALOGUES, relabelled)
    )
    assert seen[0] == seen[1]
    assert torch.equal(ours["reply_nll"], theirs["reply_nll"])
    assert not torch.equal(ours["fact_loss"], theirs["fact_loss"])


def test_a_reply_is_scored_alike_alone_in_a_batch_and_in_a_chat(trained):
    speaker = responder_of(trained("atte")).speaker(KB)
    longer = talk("Hi", "Hello", "The wren and the newt, in a marsh?", "Try otter.", "Why?", "No.")
    examples, _ = examples_of(speaker.lexicon, [DIALOGUES[0], longer])
    alone = objective(speaker.model, 1, examples[:1], 0)[1]
    together = objective(speaker.model, 1, examples, 0)[1]
    assert torch.allclose(alone["loss"], together["loss"][:2], atol=1e-4)
    heard = speaker.follow([message.content for message in longer.messages[:3]]).heard
    reply = torch.from_numpy(examples[1].replies[2:3])
    in_chat = speaker.model.decoder.nll(speaker.model.embedding, heard.brief, reply)
    assert in_chat.item() == pytest.approx(together["reply_nll"][3].item(), rel=1e-3)


def test_diffusion_in_slices_is_the_mlp_of_the_concatenation(monkeypatch):
    monkeypatch.setattr(nkd_retriever, "HIDDEN_AT_ONCE", 256)
    retriever = PaperNkd(lexicon_of()).retriever
    h_k, c_f, e = (torch.randn(shape, requires_grad=True) for shape in ((2, 128), (2, 64), (6, 64)))
    mentioned = torch.tensor([[retriever.records.start + 4], [0]])
    sliced = retriever.entity_diffusion(h_k, c_f, e, mentioned)
    mlp = retriever.entity_mlp
    pairs = torch.cat([torch.cat([h_k, c_f], 1)[:, None].expand(-1, 6, -1), e.expand(2, -1, -1)], 2)
    first_layer = torch.cat([mlp.query_half.weight, mlp.item_half.weight], 1)
    whole = mlp.out((pairs @ first_layer.T + mlp.query_half.bias).relu())[..., 0]
    whole[0, 4] = MASKED
    assert torch.allclose(sliced, whole, atol=1e-5)
    ours, plain = (torch.autograd.grad(logits.sum(), (h_k, e)) for logits in (sliced, whole))
    assert all(torch.allclose(a, b, atol=1e-5) for a, b in zip(ours, plain, strict=True))


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_weight_learns_in_mixed_precision(variant, monkeypatch):
    lexicon = lexicon_of(f"model.variant={variant}")
    model, (examples, _) = PaperNkd(lexicon), examples_of(lexicon, [*DIALOGUES, talk("Hi", "Hi")])
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM needs bfloat16 hardware
    with torch.autocast("cpu", torch.bfloat16):
        objective(model, 1, examples, 0)[0].backward()
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in model.parameters())


def test_preparation_accounts_for_every_message_and_label():
    facts = [("a0", "food", "eels"), ("a3", "food", "seeds"), ("a0", "food", "cake")]
    dialogues = [
        talk(
            ("The otter?", {"entities": ["a0"]}),
            ("It eats eels.", {"facts": facts}),
            "And? " * 20,
            (None, {"entities": ["a0", "a1", "nobody"]}),
        ),
        talk("Anyone there?"),
    ]
    lexicon = lexicon_of()
    examples, counts = examples_of(lexicon, dialogues)
    assert counts == {
        **{"dialogues": 1, "dialogues with no reply dropped": 1},
        **{"replies": 2, "other messages, as context only": 3, "messages cut short": 1},
        **{"labels of a first message dropped": 1, "replies with labels but no text": 1},
        **{"facts": 1, "facts that are no candidate": 1, "facts outside the KB": 1},
        **{"entities": 1, "entities named before": 1, "entities that are no record of the KB": 1},
    }
    model = PaperNkd(lexicon_of("model.retrieved_entities=6"))
    assert objective(model, 1, examples, 0)[1]["diffusion_recall"].item() == pytest.approx(1 / 3)


def test_entities_come_from_the_text_where_the_data_labels_none():
    lexicon = lexicon_of()
    (example,), _ = examples_of(lexicon, [talk("The otter?", "An otter is like a newt.")], False)
    assert lexicon.text(example.right_entities[0].tolist()) == "newt"


def test_candidates_are_the_facts_of_what_was_named_and_recent_names_come_first():
    def candidates(lexicon, *messages):
        *_, reading = lexicon.read_all(messages)
        return [tuple(KB.graph.names[node] for node in ends) for ends in reading.candidates.ends]

    otter = {("otter", "1990"), ("otter", "eels"), ("otter", "river")}
    lexicon = lexicon_of()
    assert candidates(lexicon, "Hello") == []
    assert set(candidates(lexicon, "The otter?", "Yes.", "More?")) == otter
    assert set(candidates(lexicon, "In a river?")) == {("river", "otter"), ("river", "newt")}
    few = lexicon_of("model.candidate_facts=3")
    assert {ends[0] for ends in candidates(few, "The otter?", "a", "b", "c", "The wren?")} == {
        "wren"
    }


def test_a_name_that_replies_never_mean_is_a_common_word():
    kb = KnowledgeBase(graph_of([{"name": name, "年份": 2000} for name in ("喜欢", "英雄")]))
    lexicon = lexicon_of(
        kb=kb, dialogues=[talk("你呢", ("我喜欢英雄", {"entities": ["英雄"]}))] * 5
    )
    assert [mention.key for mention in lexicon.mentions("喜欢英雄吗")[1]] == ["英雄"]
    assert [mention.key for mention in lexicon.mentions("看过《喜欢》吗")[1]] == ["喜欢"]


_PARTS = st.sampled_from(["otter", "eels", "1993", "的", "?", "[/INST]", "\x1b[2J", "<1>", "é"])


@settings(max_examples=30)
@given(st.lists(_PARTS, max_size=8))
def test_text_survives_as_tokens(parts):
    lexicon, text = _roomy_lexicon(), " ".join(parts)
    reading = lexicon.read(text, None)
    assert lexicon.text(reading.tokens.tolist()) == text
    names = sum(part in ("otter", "eels", "1993") for part in parts)
    assert np.sum(reading.tokens >= lexicon.symbols.first) == names


@functools.cache
def _roomy_lexicon():
    return lexicon_of("model.message_tokens=100")


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("The otter eats eels", None),
        ("One of 1990", None),
        ("It eats moths", "an entity that was not retrieved"),
        ("It is 7", "a number that was not retrieved"),
        ("eels, 三", "a number that was not retrieved"),
        ("", "no whole reply"),
    ],
)
def test_the_check_refuses_what_was_not_retrieved(trained, reply, fault):
    speaker = responder_of(trained("gated")).speaker(KB)
    evidence = Evidence(speaker, speaker.follow(["What does the otter eat?"]), 3)
    as_names = speaker.lexicon.read(reply, None).tokens[:-1].tolist()
    spelt_out = speaker.lexicon.vocabulary.encode(reply)[:-1]
    assert evidence.fault(as_names) == evidence.fault(spelt_out) == fault


def test_a_baseline_retrieves_nothing_so_chat_shows_none_of_its_names(trained):
    turn = responder_of(trained("hred")).respond(DIALOGUES[0].context(1), KB, TurnOptions(seed=0))
    assert turn.status == "unknown" and turn.replies[0].quoted
    assert turn.checks["an entity that was not retrieved"] > 0


def test_with_no_sample_the_best_fact_is_quoted(trained):
    turn = responder_of(trained("gated")).respond(DIALOGUES[0].context(1), KB, TurnOptions(0))
    assert turn.replies == [Reply("newt: home: river", quoted=True, entities=["river"])]
    assert turn.status == "answered" and turn.facts[0].used


def test_eval_scores_the_entities_of_the_replies(trained, kgchat, data):
    result = kgchat("eval", data, "--split", "valid", "--checkpoint", trained("gated"), "--json")
    figures = json.loads(result.out)["metrics"]
    assert figures["f1"] == figures["entity_accuracy"] == figures["entity_recall"] == 100
    assert figures["fact_accuracy"] == figures["recall@1"] == 100


def test_a_turn_does_not_depend_on_the_turns_computed_before_it(trained):
    used, chosen = responder_of(trained("gated")), TurnOptions(seed=1, top=5, checked=False)
    odd = [Context(()), Context((Utterance("user", "<0> otter " * 5000),))]
    contexts = [d.context(n) for d in DIALOGUES[:2] for n in (1, 3, 3, 1)] + odd
    for context in contexts:
        turn = used.respond(context, KB, chosen)
        assert turn == responder_of(trained("gated")).respond(context, KB, chosen)
        assert len(turn.replies) == 3 and len(turn.entities) >= 4


def test_ask_serves_its_own_kb_in_any_order_and_no_other(trained, kgchat, refused, tmp_path):
    def ask(records, folder=None):
        (tmp_path / "kb.json").write_text(json.dumps(records))
        run, asked = folder or trained("gated"), DIALOGUES[0].messages[0].content
        return "ask", "--kb", "kb.json", "--checkpoint", run, "--json", asked

    turn = json.loads(kgchat(*ask(tiny_kb.RECORDS[::-1])).out)
    assert (turn["status"], turn["replies"][0]["text"]) == (
        "answered",
        DIALOGUES[0].messages[1].content,
    )
    assert "trained on another knowledge base" in refused(*ask(tiny_kb.RECORDS[1:]))
    at_start_up = refused("chat", "--kb", "kb.json", "--checkpoint", trained("gated"))
    assert "trained on another knowledge base" in at_start_up
    broken = shutil.copytree(trained("gated"), tmp_path / "broken")
    (broken / "entities.json").write_text("{")
    assert "entities.json is damaged" in refused(*ask(tiny_kb.RECORDS, broken))
    (broken / "vocabulary.model").unlink()
    assert "has no vocabulary.model" in refused(*ask(tiny_kb.RECORDS, broken))


def test_init_keeps_the_vocabulary_and_the_weights(trained, kgchat, data, tmp_path):
    other = shutil.copytree(data, tmp_path / "other")
    write_jsonl(other / "train.jsonl", TALKS[:1])
    start, settings = trained("gated"), options("joint.epochs=1", "joint.learning_rate=0.00001")
    assert kgchat("train", other, "--init", start, "--out", "tuned", *settings).code == 0
    for name in ("entities.json", "vocabulary.model"):
        assert (tmp_path / "tuned" / name).read_bytes() == (start / name).read_bytes()
    turn = responder_of(tmp_path / "tuned").respond(DIALOGUES[3].context(1), KB, PLAIN)
    assert turn.replies[0].text == DIALOGUES[3].messages[1].content


def test_data_that_cannot_be_learned_is_refused(refused, data, tmp_path):
    other = shutil.copytree(data, tmp_path / "other")
    command = ("train", other, "--preset", "paper", *options())
    write_jsonl(other / "train.jsonl", [TALKS[0] | {"kb": tiny_kb.RECORDS[:2]}])
    assert "one knowledge base" in refused(*command)
    characters = {"role": "user", "content": "".join(map(chr, range(0x4E00, 0x5000)))}
    write_jsonl(other / "train.jsonl", [{"messages": [*TALKS[0]["messages"], characters]}])
    assert "Raise model.vocabulary_size" in refused(*command)
