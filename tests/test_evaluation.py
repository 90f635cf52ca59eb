"""`kgchat eval` on checkpoints and baselines."""

import json
import re
from pathlib import Path

import pytest
import tiny

from kgchat.evaluation.metrics import DESCRIPTIONS
from kgchat.evaluation.predictions import read_predictions
from kgchat.runtime.generation import ReplyWriter


def test_eval_reports_every_metric(kgchat, tiny_checkpoint, tiny_data, monkeypatch):
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_, **__: ["Hello there!", "It eats eels."])
    options = ("--checkpoint", tiny_checkpoint, "--unchecked", "--json")
    report = json.loads(kgchat("eval", tiny_data, *options).out)
    assert (report["split"], report["turns"], report["reply_turns"]) == ("test", 12, 9)
    of_kbs = [name for name in DESCRIPTIONS if re.search("fact|recall|entity", name)]
    assert list(report["metrics"]) == [name for name in DESCRIPTIONS if name not in of_kbs]
    assert report["metrics"]["accuracy"] > 50
    assert list(report["variants"]) == list(report["intervals"]) == list(report["metrics"])
    assert "own tokenizer" in report["variants"]["perplexity"]
    assert report["checked"] is False


def test_unchecked_scores_what_the_decoder_wrote(kgchat, tiny_checkpoint, tiny_data, monkeypatch):
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_, **__: ["Made up."])
    command = ("eval", tiny_data, "--checkpoint", tiny_checkpoint, "--json")
    metrics = json.loads(kgchat(*command).out)["metrics"]
    assert (metrics["quoted"], metrics["passed"]) == (100, 0)
    assert json.loads(kgchat(*command, "--unchecked").out)["metrics"]["quoted"] == 0


def test_the_scored_sample_is_not_always_the_shortest(
    kgchat, tiny_checkpoint, tiny_data, monkeypatch
):
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_, **__: ["Short.", "A longer reply."])
    kgchat("eval", tiny_data, "--checkpoint", tiny_checkpoint, "--unchecked", "--predictions", "p")
    firsts = {said.replies[0] for said in read_predictions(Path("p")).turns if said.replies}
    assert firsts >= {"Short.", "A longer reply."}


def test_a_split_without_reply_text_reports_selection_only(kgchat, tiny_checkpoint):
    dialogue = tiny.dialogue(0)
    for message in dialogue["messages"][1::2]:
        message["content"] = None
    tiny.write_jsonl(Path("set/unseen.jsonl"), [dialogue])
    result = kgchat("eval", "set", "--split", "unseen", "--checkpoint", tiny_checkpoint)
    assert "accuracy" in result.out
    assert "only selection" in result.out
    assert "perplexity" not in result.out


def test_an_unknown_split_lists_the_real_ones(refused, tiny_checkpoint, tiny_data):
    error = refused("eval", tiny_data, "--split", "unseen", "--checkpoint", tiny_checkpoint)
    assert "no split 'unseen'. It has: test, train, valid." in error


def test_a_decoder_that_finishes_no_sample_gets_no_credit_for_the_quote(
    kgchat, tiny_checkpoint, tiny_data, monkeypatch
):
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_, **__: [])
    command = ("eval", tiny_data, "--checkpoint", tiny_checkpoint, "--json")
    shown = json.loads(kgchat(*command).out)["metrics"]
    decoded = json.loads(kgchat(*command, "--unchecked").out)["metrics"]
    assert (shown["empty"], decoded["empty"]) == (0, 100)
    assert shown["f1"] > decoded["f1"] == decoded["bleu_4"] == 0


def test_saved_predictions_score_as_eval_did(kgchat, tiny_checkpoint, tiny_data):
    options = ("--checkpoint", tiny_checkpoint, "--limit", 7, "--predictions", "out/ours.jsonl")
    evaluated = kgchat("eval", tiny_data, *options, "--json").out
    assert json.loads(evaluated)["turns"] == 7
    assert kgchat("score", "out/ours.jsonl", "--json").out == evaluated


def test_saved_predictions_of_nkd_score_as_eval_did(kgchat, tiny_nkd, tiny_kb_data):
    options = ("--checkpoint", tiny_nkd, "--predictions", "ours.jsonl", "--json")
    evaluated = kgchat("eval", tiny_kb_data, *options).out
    assert {"entity_recall", "recall@50", "f1"} <= set(json.loads(evaluated)["metrics"])
    assert kgchat("score", "ours.jsonl", "--json").out == evaluated


def test_predictions_replace_only_earlier_predictions(kgchat, refused):
    split = tiny.write_jsonl(Path("set/test.jsonl"), [tiny.dialogue(0)])
    command, before = ("eval", "set", "--baseline", "bm25", "--predictions"), split.read_text()
    assert "`eval` did not write it" in refused(*command, split)
    assert split.read_text() == before
    assert [kgchat(*command, "ours.jsonl").code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("baseline", ["bm25", "dense"])
def test_a_baseline_quotes_the_closest_sentence(kgchat, tiny_checkpoint, baseline):
    sentences = ["Herons wade.", "The otter eats eels at dusk.", "Newts swim."]
    dialogue = {
        "pool": [{"sentences": sentences}],
        "messages": [
            {"role": "user", "content": "The otter eats eels at dusk?"},
            {"role": "assistant", "content": "It does.", "evidence": [sentences[1]]},
        ],
    }
    tiny.write_jsonl(Path("set/test.jsonl"), [dialogue])
    embedder = ("--checkpoint", tiny_checkpoint) if baseline == "dense" else ()
    report = json.loads(kgchat("eval", "set", "--baseline", baseline, *embedder, "--json").out)
    assert report["metrics"]["span_accuracy"] == report["metrics"]["knowledge_f1"] == 100
    assert "perplexity" not in report["metrics"]


def test_bm25_reads_chinese_and_pools_with_no_words(kgchat):
    def dialogue(question, sentences):
        reply = {"role": "assistant", "content": "好的。", "evidence": sentences[-1:]}
        asked = {"role": "user", "content": question}
        return {"pool": [{"sentences": sentences}], "messages": [asked, reply]}

    asked = [("水獭吃什么？", ["苍鹭会飞。", "水獭吃鳗鱼。"]), ("otter", ["I a."]), ("?", ["Hi."])]
    tiny.write_jsonl(Path("set/test.jsonl"), [dialogue(*pair) for pair in asked])
    report = json.loads(kgchat("eval", "set", "--baseline", "bm25", "--json").out)
    assert report["metrics"]["accuracy"] == 100


def test_a_baseline_needs_a_pool(refused, tiny_kb_data):
    assert "selects from a pool" in refused("eval", tiny_kb_data, "--baseline", "bm25")


def test_eval_says_when_the_checkpoint_has_met_the_split(kgchat, tiny_checkpoint, tiny_data):
    def warnings(data, split):
        options = ("--checkpoint", tiny_checkpoint, "--samples", 0, "--limit", 1, "--json")
        return " ".join(
            json.loads(kgchat("eval", data, "--split", split, *options).out)["warnings"]
        )

    assert "was trained on animals/train" in warnings(tiny_data, "train")
    assert "was validated on animals/valid" in warnings(tiny_data, "valid")
    assert "checkpoint was" not in warnings(tiny_data, "test")
    Path("copy").mkdir()
    Path("copy/test.jsonl").write_bytes((tiny_data / "train.jsonl").read_bytes())
    assert "was trained on copy/test" in warnings("copy", "test")
