"""The Holl-E reader, on a fixture in the official shape."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from official_files import PLOT, REVIEW, holle_dialogue, write_holle

from kgchat.data import holle
from kgchat.data.counts import Counts
from kgchat.data.datasets import DataSet
from kgchat.data.evidence import locate
from kgchat.knowledge.pool import pool_of

STORM, ROWS = "A storm cuts the cable!", "She rows out alone."


def converted(*replies, **documents):
    record = holle.HolleDialogue.model_validate(holle_dialogue(*replies, **documents))
    return holle.convert(record, {}, Counts())


def texts(dialogue):
    return [sentence.text for sentence in pool_of(dialogue.pool)]


@pytest.fixture
def preprocessed(kgchat):
    def run(dialogues, references=None):
        source = write_holle(dialogues, references)
        result = kgchat("preprocess", "holle", "--from", source, "--out", "set")
        assert result.code == 0, result.err
        return DataSet.in_folder(Path("set"))

    return run


def test_the_pool_is_the_four_documents_in_order():
    assert texts(converted((3, "Moon"))) == [
        *["Mara keeps the light at Fog Port.", STORM, ROWS, "It ends."],
        *["The Moon hangs over every scene.", "I found it slow.", "The score is lovely."],
        *["I loved the boat. So tense.", "Too dark"],
        *["Gull Prize 1998 Best Score", "Keep it burning.", "Moon", "Paper Bridge", "$1,200,300"],
    ]


@pytest.mark.parametrize(
    ("label", "span", "evidence"),
    [
        (0, "storm cuts", [STORM]),
        (0, "she  ROWS out alone", [ROWS]),
        (0, "cuts the cable ! She rows out", [STORM, ROWS]),
        (1, "moon", ["The Moon hangs over every scene."]),
        (2, "So tense", ["I loved the boat. So tense."]),
        (3, "Moon", ["Moon"]),
        (3, 1998, ["Gull Prize 1998 Best Score"]),
        (2, "storm cuts", [STORM]),  # the label names the wrong document
        (0, "a storm snaps the cable", [STORM]),
        (0, "Nobody wrote this", ["Nobody wrote this"]),
        (0, " . ", None),
        (0, float("nan"), None),
        (4, "storm cuts", []),
    ],
)
def test_the_label_is_the_sentence_that_holds_the_span(label, span, evidence):
    assert converted((label, span)).messages[1].evidence == evidence


def test_a_table_entry_is_not_also_found_inside_other_sentences():
    dialogue = converted((3, "Moon"))
    pool = pool_of(dialogue.pool)
    assert [pool[s.sentence].text for s in locate(dialogue.messages[1].evidence, pool)] == ["Moon"]


@given(st.integers(0, 1), st.integers(0, 90), st.integers(1, 90), st.booleans())
def test_any_stretch_of_a_document_is_found_and_never_changes_the_pool(label, start, size, shout):
    span = " ".join([PLOT, REVIEW][label].split()[start // 6 :][: size // 6 + 1])
    dialogue = converted((label, span.upper() if shout else span))
    assert dialogue.pool == converted((4, "")).pool
    assert dialogue.messages[1].pool is None
    if any(map(str.isalnum, span)):
        assert dialogue.messages[1].evidence
        assert set(dialogue.messages[1].evidence) <= set(dialogue.pool[label].sentences)


@pytest.mark.parametrize(
    ("table", "entries"),
    [
        ({"box_office": float("nan"), "kb_flat": ""}, []),
        ({"box_office": 1200300, "awards": None}, ["1200300"]),
        ({"similar_movies": [300, "Moon"]}, ["300", "Moon"]),
        (None, []),
    ],
)
def test_an_incomplete_table_gives_what_it_has(preprocessed, table, entries):
    data_set = preprocessed([holle_dialogue((4, ""), plot="", review="", fact_table=table)])
    (dialogue,) = data_set.read("train")
    assert texts(dialogue) == ["I loved the boat. So tense.", "Too dark", *entries]


def test_every_turn_is_accounted_for(preprocessed):
    dialogue = holle_dialogue((4, ""), (0, ""), (0, "Nobody wrote this"), (0, f"{STORM} {ROWS}"))
    dialogue["chat"].append("Bye.")
    data_set = preprocessed([dialogue])
    assert set(data_set.splits) == {"train", "valid", "test"}
    assert data_set.manifest["turns"]["valid"] == {
        "read": 9,
        "labelled": 3,
        "context only": 5,
        "left unlabelled, as the span is empty": 1,
    }
    assert data_set.manifest["counts"]["valid"] == {
        "dialogues": 1,
        "with no knowledge": 1,
        "with the gold over several sentences": 1,
        "with the gold outside the pool": 1,
    }


def test_references_go_by_chat_id_and_by_the_replies_that_use_knowledge(preprocessed):
    dialogue = holle_dialogue((4, ""), (0, "storm"), (3, "Moon"), chat_id="ts_467")
    spans = ["Paper Bridge", 1998, "Not there"]
    references = {
        "ts_467_1": {"responses": ["Try another.", "Try another.", "It won."], "spans": spans},
        "ts_467_2": {"responses": ["One too many."], "spans": ["Moon"]},
        "ts_0_0": {"responses": ["Another chat's."], "spans": ["Moon"]},
    }
    data_set = preprocessed([dialogue], references)
    (single,), (multi,) = data_set.read("test"), data_set.read("test_multi")
    assert (multi.pool, multi.messages[:5]) == (single.pool, single.messages[:5])
    assert (single.messages[5].evidence, single.messages[5].references) == (["Moon"], [])
    assert multi.messages[5].evidence == ["Moon", "Paper Bridge", "Gull Prize 1998 Best Score"]
    assert multi.messages[5].references == ["Try another.", "It won."]
    counts = data_set.manifest["counts"]["test_multi"]
    assert counts["reference entries that fit no turn"] == 2
    assert counts["reference spans outside the pool"] == 1


def test_references_follow_their_reply_when_the_numbering_skips_one(preprocessed):
    entry = {"responses": ["Reply 1.", "Or this."], "spans": ["Moon", "Moon"]}
    data_set = preprocessed([holle_dialogue((0, "storm"), (3, "Moon"))], {"ts_0_0": entry})
    (dialogue,) = data_set.read("test_multi")
    assert [message.references for message in dialogue.messages[1::2]] == [[], ["Or this."]]


def test_a_reply_that_is_its_whole_sentence_is_kept_as_a_reference(preprocessed):
    dialogue = holle_dialogue((2, "Too dark")) | {"chat": ["Well?", "Too dark"]}
    assert preprocessed([dialogue]).read("test")[0].messages[1].references == ["Too dark"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"labels": [4, 7]}, "turn 1 needs a span, and a label from 0 to 4"),
        ({"spans": []}, "turn 1 needs a span"),
        ({"documents": "none"}, "0.documents"),
    ],
)
def test_a_malformed_dialogue_is_named(refused, change, expected):
    source = write_holle([holle_dialogue((0, "storm")) | change])
    error = refused("preprocess", "holle", "--from", source)
    assert "train_data.json in raw is malformed" in error
    assert expected in error


def test_the_publishers_other_folder_is_refused_by_name(refused):
    source = write_holle([holle_dialogue((0, "storm"))]) / "raw_data"
    assert "of the main_data folder" in refused("preprocess", "holle", "--from", source)


def test_eval_scores_the_multi_reference_split(kgchat, preprocessed, tiny_checkpoint):
    entry = {"responses": ["Or this."], "spans": ["Paper Bridge"]}
    preprocessed([holle_dialogue((3, "Moon"), (4, ""))], {"ts_0_0": entry})
    result = kgchat("eval", "set", "--split=test_multi", "--checkpoint", tiny_checkpoint, "--json")
    assert json.loads(result.out)["turns"] == 2
