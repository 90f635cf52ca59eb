"""The official shape, with dialogues of our own."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from official_files import contents, packed, wow_dialogue, write_wow

from kgchat.data import wow
from kgchat.data.counts import Counts
from kgchat.data.datasets import DataSet


@pytest.fixture
def raw():
    return write_wow()


@pytest.fixture
def archive(raw):
    return packed(raw)


def labelled(record):
    return list(wow.convert(record, Counts()).labelled_turns())


def test_a_pool_is_the_topic_then_the_two_turns_before_and_never_the_turn_itself():
    turn = labelled(wow_dialogue())[1]
    assert [passage.title for passage in turn.passages] == ["Otter", "After 2", "After 1"]
    assert turn.passages[0].sentences.index(turn.gold.evidence[0]) == 4  # not moved to the front


@given(st.booleans(), st.integers(1, 12))
def test_the_labelled_turns_are_parlais_and_the_rest_are_accounted_for(wizard_first, length):
    counts = Counts()
    dialogue = wow.convert(wow_dialogue(wizard_first, length), counts)
    counts.add(dialogue)
    positions = [len(turn.context.utterances) for turn in dialogue.labelled_turns()]
    assert positions == list(range(length))[not wizard_first :: 2][: (length - wizard_first) // 2]
    assert counts.labelled == len(positions)
    assert counts.fates["context only"] == sum(m.role == "user" for m in dialogue.messages)
    assert sum(counts.fates.values()) == counts.read == length


@pytest.mark.parametrize("passage", [{}, {"none": "Otter"}, {"self_0_Eel": "Another title"}])
def test_the_checked_passage_does_not_change_the_label(passage):
    record = wow_dialogue()
    record["dialog"][1]["checked_passage"] = passage
    assert labelled(record) == labelled(wow_dialogue())


@pytest.mark.parametrize(
    "checked",
    [{}, {"no_passages_used": "no_passages_used"}, {"a": "no_passages_used", "b": "Otters swim."}],
)
def test_no_knowledge_is_empty_evidence(checked):
    record = wow_dialogue()
    record["dialog"][1]["checked_sentence"] = checked
    assert labelled(record)[0].gold.evidence == []


def test_the_pool_does_not_depend_on_the_gold():
    record = wow_dialogue()
    record["dialog"][1]["checked_sentence"] = {"self_X_0": "Not in the pool."}
    assert labelled(record)[0].passages == labelled(wow_dialogue())[0].passages


def test_a_folder_and_an_archive_give_the_same_splits(kgchat, raw, archive):
    assert kgchat("preprocess", "wow", "--from", raw, "--out", "a").code == 0
    result = kgchat("preprocess", "wow", "--from", archive, "--out", "b")
    assert "unseen: 2 dialogues, 12 turns read = 5 labelled + 6 context only + 1 last" in result.err
    a, b = DataSet.in_folder(Path("a")), DataSet.in_folder(Path("b"))
    assert set(a.splits) == {"train", "valid_seen", "valid_unseen", "seen", "unseen"}
    assert a.read("unseen") == b.read("unseen")


def test_from_a_download_to_eval_and_chat(kgchat, archive, served, tiny_config, notes):
    trained = kgchat("train", "wow", "--from", f"{served}/{archive}", "--config", tiny_config)
    assert trained.code == 0
    evaluated = kgchat("eval", "--split", "unseen", "--json")
    report = json.loads(evaluated.out)
    assert "(the last run)" in evaluated.err
    assert (report["dataset"], report["turns"]) == ("wow", 5)
    chat = kgchat(
        "chat", "--pool", notes, "--checkpoint", report["checkpoint"], "--json", stdin="Hi"
    )
    assert json.loads(chat.out)["replies"]


def test_a_failed_download_names_the_way_round(refused, served):
    error = refused("preprocess", "wow", "--from", f"{served}/gone.tgz")
    assert "HTTP 404" in error
    assert "--from FILE" in error


def test_bad_files_are_named_and_leave_the_old_set_whole(kgchat, refused, raw):
    kgchat("preprocess", "wow", "--from", raw, "--out", "set")
    before = contents("set")

    def error(source):
        return refused("preprocess", "wow", "--from", source, "--out", "set")

    (raw / "train.json").write_text('[{"dialog": []}]')
    assert "train.json in raw is malformed at dialogue 1 (chosen_topic" in error(raw)
    (raw / "train.json").write_text("[{")
    assert "not UTF-8 JSON" in error(raw)
    (raw / "train.json").unlink()
    assert "lacks train.json" in error(raw)
    assert before == contents("set")


def test_a_folder_of_other_files_is_not_overwritten(refused, raw):
    assert "holds other files" in refused("preprocess", "wow", "--from", raw, "--out", raw)
