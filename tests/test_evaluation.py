import json
import re
from pathlib import Path

import pytest
import tiny

from kgchat.evaluation.metrics import DESCRIPTIONS, calibration_error, reply_metrics
from kgchat.runtime.generation import ReplyWriter


def test_metrics_match_a_count_by_hand():
    metrics = reply_metrics(["the cat sat on the cat"], [["the cat ran"]])
    assert metrics["rouge_1"] == pytest.approx(100 * 2 * 2 / (6 + 3))
    assert metrics["rouge_2"] == pytest.approx(100 * 2 * 1 / (5 + 2))
    assert metrics["distinct_2"] == pytest.approx(100 * 4 / 5)
    assert metrics["f1"] == pytest.approx(100 * 2 * 1 / (4 + 2))


def test_a_reply_scores_its_best_reference():
    replies = ["Otters eat eels at dusk.", "Wrens sing all day long."]
    metrics = reply_metrics(replies, [["No idea.", replies[0]], [replies[1]]])
    assert metrics == pytest.approx(dict.fromkeys(metrics, 100))


def test_calibration_compares_confidence_with_accuracy_in_each_bin():
    assert calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == pytest.approx(0)
    assert calibration_error([(1.0, False), (0.5, True)]) == pytest.approx(75)


def test_eval_reports_every_metric(kgchat, tiny_checkpoint, tiny_data):
    report = json.loads(kgchat("eval", tiny_data, "--checkpoint", tiny_checkpoint, "--json").out)
    assert (report["split"], report["turns"], report["reply_turns"]) == ("test", 12, 9)
    of_kbs = [name for name in DESCRIPTIONS if re.search("fact|recall|entity", name)]
    assert list(report["metrics"]) == [name for name in DESCRIPTIONS if name not in of_kbs]
    assert report["metrics"]["accuracy"] > 50


def test_unchecked_scores_what_the_decoder_wrote(kgchat, tiny_checkpoint, tiny_data, monkeypatch):
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_, **__: ["Made up."])
    command = ("eval", tiny_data, "--checkpoint", tiny_checkpoint, "--json")
    metrics = json.loads(kgchat(*command).out)["metrics"]
    assert (metrics["quoted"], metrics["passed"]) == (100, 0)
    assert json.loads(kgchat(*command, "--unchecked").out)["metrics"]["quoted"] == 0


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
