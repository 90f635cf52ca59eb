"""No label reaches inference, and a pool's order carries none."""

import copy
import json
from pathlib import Path

import pytest
import tiny

from kgchat.runtime.graphs import ColvGraphs

LABELS = ("evidence", "unanswerable")


@pytest.fixture
def ask(kgchat, tiny_checkpoint):
    def run(dialogues):
        batch = tiny.write_jsonl(Path("batch.jsonl"), dialogues)
        result = kgchat(
            "ask", "--batch", batch, "--checkpoint", tiny_checkpoint, "--json", "--seed", 0
        )
        return [json.loads(line) for line in result.out.splitlines()]

    return run


def question(seed):
    """A dialogue with labelled history, up to a question that its pool answers."""
    dialogue = tiny.dialogue(seed)
    return dialogue | {"messages": dialogue["messages"][:5]}


def test_ask_feeds_the_models_the_same_arrays_with_and_without_labels(ask, model_inputs):
    labelled = [question(seed) for seed in range(50, 53)]
    bare = copy.deepcopy(labelled)
    for message in (message for dialogue in bare for message in dialogue["messages"]):
        for label in LABELS:
            message.pop(label, None)
    with_labels = ask(labelled), model_inputs()
    assert set(with_labels[1]) == set(ColvGraphs._fields)
    assert (ask(bare), model_inputs()) == with_labels


def test_eval_feeds_the_models_the_same_arrays_whatever_the_labels_say(
    kgchat, tiny_checkpoint, model_inputs
):
    def evaluate(dialogue):
        tiny.write_jsonl(Path("set/test.jsonl"), [dialogue])
        result = kgchat("eval", "set", "--checkpoint", tiny_checkpoint, "--json")
        return json.loads(result.out)["metrics"]["accuracy"], model_inputs()

    relabelled = tiny.dialogue(50)
    for message in relabelled["messages"]:
        if message.get("evidence"):
            message["evidence"] = [f"The {relabelled['pool'][0]['title']} is shy."]
    accuracy, inputs = evaluate(tiny.dialogue(50))
    other_accuracy, other_inputs = evaluate(relabelled)
    assert other_accuracy < accuracy
    assert other_inputs == inputs


def test_the_order_of_passages_changes_nothing(ask):
    dialogues = [question(seed) for seed in range(50, 56)]
    turned = [dialogue | {"pool": dialogue["pool"][::-1]} for dialogue in dialogues]
    for turn, other in zip(ask(dialogues), ask(turned), strict=True):
        assert other["spans"][0] == pytest.approx(turn["spans"][0], abs=1e-3)
