"""The official shape, with dialogues of our own."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from kgchat.data import preprocess, wow
from kgchat.data.datasets import DataSet


def official_dialogue(wizard_first=False):
    turns = []
    for number in range(6):
        turn = {
            "speaker": "0_Wizard" if number % 2 != wizard_first else "1_Apprentice",
            "text": f"Otters eat {number} eels.",
            "retrieved_passages": [
                {f"After {number}": [f"Fetched with turn {number}."]},
                {"Otter": ["A second passage with the topic's title."]},
            ],
        }
        if "Wizard" in turn["speaker"]:
            turn["checked_sentence"] = {"chosen_Otter_1": f"Otters eat {number} eels at dusk."}
        turns.append(turn)
    passage = ["Otters swim.", *(f"Otters eat {number} eels at dusk." for number in range(6))]
    return {"chosen_topic": "Otter", "chosen_topic_passage": passage, "dialog": turns}


@pytest.fixture
def raw():
    Path("raw").mkdir()
    for name in wow.SPLITS:
        Path("raw", name).write_text(json.dumps([official_dialogue(), official_dialogue(True)]))
    return Path("raw")


@pytest.fixture
def archive(raw):
    with tarfile.open("wow.tgz", "w:gz") as tar:
        tar.add(raw)
    return Path("wow.tgz")


def labelled(record):
    return list(wow.convert(record, Counter()).labelled_turns())


def test_a_pool_is_the_topic_then_the_two_turns_before_and_never_the_turn_itself():
    turn = labelled(official_dialogue())[1]
    assert [passage.title for passage in turn.passages] == ["Otter", "After 2", "After 1"]
    assert turn.passages[0].sentences.index(turn.gold.evidence[0]) == 4  # not moved to the front


def test_the_last_turn_is_left_out_when_the_wizard_opens():
    assert len(labelled(official_dialogue())) == 3
    assert [len(turn.context.utterances) for turn in labelled(official_dialogue(True))] == [0, 2]


@pytest.mark.parametrize("checked", [{}, {"no_passages_used": "no_passages_used"}])
def test_no_knowledge_is_empty_evidence(checked):
    record = official_dialogue()
    record["dialog"][1]["checked_sentence"] = checked
    assert labelled(record)[0].gold.evidence == []


def test_the_pool_does_not_depend_on_the_gold():
    record = official_dialogue()
    record["dialog"][1]["checked_sentence"] = {"self_X_0": "Not in the pool."}
    assert labelled(record)[0].passages == labelled(official_dialogue())[0].passages


def test_a_folder_and_an_archive_give_the_same_splits(kgchat, raw, archive):
    assert kgchat("preprocess", "wow", "--from", raw, "--out", "a").code == 0
    result = kgchat("preprocess", "wow", "--from", archive, "--out", "b")
    assert "unseen: 2 dialogues, 5 labelled turns" in result.err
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


def test_the_official_address_is_checked_against_its_checksum(
    refused, archive, served, monkeypatch
):
    moved = preprocess.KNOWN["wow"]._replace(url=f"{served}/{archive}")
    monkeypatch.setitem(preprocess.KNOWN, "wow", moved)
    assert "wrong checksum" in refused("preprocess", "wow")


def test_a_failed_download_names_the_way_round(refused, served):
    error = refused("preprocess", "wow", "--from", f"{served}/gone.tgz")
    assert "HTTP 404" in error
    assert "--from FILE" in error


def test_bad_files_are_named_and_leave_the_old_set_whole(kgchat, refused, raw, archive):
    kgchat("preprocess", "wow", "--from", raw, "--out", "set")
    before = {path.name: path.read_bytes() for path in Path("set").iterdir()}

    def error(source):
        return refused("preprocess", "wow", "--from", source, "--out", "set")

    archive.write_bytes(archive.read_bytes()[:-150])
    assert "not a whole tar or zip" in error(archive)
    (raw / "train.json").write_text('[{"dialog": []}]')
    assert "train.json in raw is malformed at dialogue 1 (chosen_topic" in error(raw)
    (raw / "train.json").write_text("[{")
    assert "not UTF-8 JSON" in error(raw)
    (raw / "train.json").unlink()
    assert "lacks train.json" in error(raw)
    assert before == {path.name: path.read_bytes() for path in Path("set").iterdir()}


def test_a_folder_of_other_files_is_not_overwritten(refused, raw):
    assert "holds other files" in refused("preprocess", "wow", "--from", raw, "--out", raw)
