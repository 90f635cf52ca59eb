"""`kgchat score` and `compare` on other systems' files, and when the papers' figures are shown."""

import json
from pathlib import Path

import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

from kgchat.data.datasets import DataSet
from kgchat.errors import KgchatError
from kgchat.evaluation import provenance
from kgchat.evaluation.papers import FIGURES, cited_for
from kgchat.evaluation.predictions import Origin, Prediction, Predictions, read_predictions
from kgchat.evaluation.splits import open_split
from kgchat.paths import SHIPPED_COLV
from kgchat.settings import read_yaml

DIALOGUES = [tiny.dialogue(seed) for seed in range(40)]
PERFECT = [
    {
        "dialogue": d,
        "message": m,
        "evidence": gold.get("evidence", []),
        "replies": [gold["content"]],
    }
    for d, dialogue in enumerate(DIALOGUES)
    for m, gold in enumerate(dialogue["messages"])
    if m % 2
]


@pytest.fixture(autouse=True)
def data(private_home):
    tiny.write_jsonl(Path("set/test.jsonl"), DIALOGUES)


def written(lines, name="theirs.jsonl"):
    return tiny.write_jsonl(Path(name), lines)


def official(name="wow", verified=True):
    for split in ("seen", "valid_seen"):
        tiny.write_jsonl(Path(name, f"{split}.jsonl"), DIALOGUES)
    Path(name, "dataset.yaml").write_text(json.dumps({"format": 1, "official": verified}))
    return DataSet.in_folder(Path(name))


def test_another_systems_file_needs_no_header(kgchat, refused):
    report = json.loads(kgchat("score", written(PERFECT), "set", "--json").out)
    assert [report["metrics"][name] for name in ("span_accuracy", "f1", "rouge_2")] == [100] * 3
    assert (report["system"], report["checkpoint"], report["warnings"]) == ("theirs", None, [])
    assert "Name the data set" in refused("score", "theirs.jsonl")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (PERFECT[1:], "lacks 1 turn, first dialogue 0, message 1"),
        ([*PERFECT, {"dialogue": 0, "message": 2}], "not scored, first dialogue 0, message 2"),
        ([*PERFECT, PERFECT[0]], "dialogue 0, message 1 twice"),
        (PERFECT[::-1], "dialogue 39, message 7 before dialogue 0, message 1"),
        ([{"dialogue": 0, "message": 1, "evidence": []}, *PERFECT[1:]], '"replies" for some turns'),
        ([{"dialogue": 0, "message": 1, "reply": "Hi"}], "theirs.jsonl:1 is not a prediction"),
        ([{"dialogue": p["dialogue"], "message": p["message"]} for p in PERFECT], "nothing to"),
        ([{"format": 2}, *PERFECT], "upgrade"),
        ([{"format": 1}, *PERFECT, {"format": 1}], "one run in a file"),
        ([{"format": 1, "digest": "0"}, *PERFECT], "made for other turns"),
    ],
)
def test_a_file_that_does_not_fit_the_split_is_refused(refused, lines, cause):
    assert cause in refused("score", written(lines), "set")


def test_spans_that_are_not_in_the_pool_are_pointed_out(kgchat):
    shouted = [line | {"evidence": [q.upper() for q in line["evidence"]]} for line in PERFECT]
    assert "80 spans of theirs are not in" in kgchat("score", written(shouted), "set").out


@settings(max_examples=25)
@given(st.lists(st.text(), max_size=3), st.text(min_size=1))
def test_any_text_survives_the_file(tmp_path_factory, replies, system):
    path = tmp_path_factory.getbasetemp() / "survives.jsonl"
    stored = Predictions(
        Origin(system=system), [Prediction(dialogue=0, message=1, replies=replies)]
    )
    stored.write(path)
    assert read_predictions(path) == stored


@settings(max_examples=25)
@given(st.binary(max_size=40))
def test_bytes_that_are_no_predictions_are_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "refused.jsonl"
    path.write_bytes(content)
    with pytest.raises(KgchatError):
        read_predictions(path)


def test_compare_tests_each_metric_and_draws(kgchat, refused):
    worse = [line | {"evidence": []} if line["dialogue"] % 2 else line for line in PERFECT]
    command = ("compare", written(PERFECT, "[red]$a^.jsonl"), written(worse), "set")
    _, second = json.loads(kgchat(*command, "--json").out)["rows"]
    accuracy, f1 = (second["metrics"][name]["test"] for name in ("accuracy", "f1"))
    assert accuracy["interval"][0] < accuracy["difference"] == -33.33 < accuracy["interval"][1] < 0
    assert (accuracy["p"], f1) == (0.001, {"difference": 0, "interval": [0, 0], "p": 1})
    assert "A: [red]$a^.jsonl" in kgchat(*command, "--plot", "both.svg").out
    assert "<svg" in Path("both.svg").read_text()
    assert "End its name with .png" in refused(*command, "--plot", "both.txt")


def test_a_reply_that_is_its_quote_is_scored_unless_all_are():
    def references(*contents):
        messages = [{"role": "assistant", "content": c, "evidence": ["Yes."]} for c in contents]
        written([{"pool": [{"text": "Yes."}], "messages": messages}], "set/test.jsonl")
        return [turn.references for turn in open_split(DataSet.in_folder(Path("set"))).turns]

    assert references("Yes.", "Indeed.") == [("Yes.",), ("Indeed.",)]
    assert references("Yes.", "Yes.") == [(), ()]


def test_a_set_with_no_entity_labels_gets_them_from_its_replies(kgchat):
    films = {"Up": "Docter", "Heat": "Mann", "Jaws": "Spielberg", "Jaws 2": "Szwarc"}
    kb = [{"name": name, "director": director} for name, director in films.items()]
    messages = [
        {"role": "user", "content": "Who directed Heat?"},
        {
            "role": "assistant",
            "content": "Mann directed Heat. Look up Jaws 2.",
            "facts": [["Heat", "director", "Mann"]],
        },
        {"role": "user", "content": "More?"},
        {"role": "assistant", "content": "Jaws 2, as I said, or Up."},
    ]
    written([{"kb": kb, "messages": messages}], "set/test.jsonl")
    split = open_split(DataSet.in_folder(Path("set")))
    assert [turn.gold.entities for turn in split.turns] == [["Jaws 2"], ["Up"]]

    named = {1: ["Mann"], 3: ["Up", "Jaws", "Heat", "Jaws 2"]}
    file = written({"dialogue": 0, "message": m, "entities": ids} for m, ids in named.items())
    assert json.loads(kgchat("score", file, "set", "--json").out)["metrics"] == {
        "factoid_entity_accuracy": 100,
        "factoid_entity_recall": 50,
        "entity_accuracy": (100 + 50) / 2,  # of the films named before, none counts against it
        "entity_recall": (50 + 100) / 2,
        "entity_turns": 100,
        "entity_count": 2.5,
    }


def test_the_entities_of_the_gold_replies_score_100(kgchat):
    kb = [
        {"id": "m1", "name": "Heat", "director": "Mann", "year": 1995},
        {"id": "m2", "name": "Thief", "director": "Mann", "year": 1981},
    ]
    talk = [
        ("Who made Heat?", "Mann made Heat, in 1995.", ["m1", "director", "Mann"]),
        ("What else has Mann made?", "Mann made Thief.", ["m2", "director", "Mann"]),
        ("When?", "In the early eighties.", ["m2", "year", "1981"]),
    ]
    messages = [
        message
        for asked, reply, fact in talk
        for message in (
            {"role": "user", "content": asked},
            {"role": "assistant", "content": reply, "facts": [fact]},
        )
    ]
    written([{"kb": kb, "messages": messages}], "set/test.jsonl")

    def figures(*named):
        lines = ({"dialogue": 0, "message": 2 * n + 1, "entities": e} for n, e in enumerate(named))
        metrics = json.loads(kgchat("score", written(lines), "set", "--json").out)["metrics"]
        return [metrics[f"entity_{name}"] for name in ("accuracy", "recall", "turns")]

    assert figures(["Mann", "m1", "1995"], ["Mann", "m2"], []) == [100, 100, 66.67]
    assert figures(["m1"], ["Mann"], []) == [0, 0, 66.67]  # it only repeats the questions


def test_the_papers_figures_stand_beside_ours_on_the_whole_official_split(kgchat):
    official()
    command = ("eval", "./wow", "--baseline", "bm25")
    report = json.loads(kgchat(*command, "--json").out)
    assert report["paper"]["rows"]["CoLV"]["span_accuracy"] == 30.12
    assert "span_accuracy" not in report["paper"]["rows"]["Transformer"]
    assert "Tables 2 and 5" in kgchat(*command).out
    limited = kgchat(*command, "--limit", 5).out
    assert "--limit 5 left out" in limited
    assert "DukeNet" not in limited


def test_the_report_says_why_the_papers_figures_are_left_out(tiny_checkpoint):
    def reasons(data_set, name=None, **origin):
        cited, why = cited_for(open_split(data_set, name), [Origin(**origin)])
        assert cited is None
        return " ".join(why)

    assert "is a folder" in reasons(DataSet.in_folder(Path("set")))
    assert "not on redial" in reasons(official("redial"))
    assert "not verified" in reasons(official(verified=False))
    assert "not on valid_seen" in reasons(official(), "valid_seen")
    for checkpoint in (SHIPPED_COLV, tiny_checkpoint):
        unlike = tuple(provenance.unlike_papers(checkpoint, open_split(official())))
        assert "not trained on wow alone" in reasons(official(), unlike_papers=unlike)


def test_the_shipped_checkpoint_has_met_wows_valid_seen():
    (leak,) = provenance.leaks(SHIPPED_COLV, open_split(official(), "valid_seen"))
    assert "was trained on wow/valid_seen" in leak
    assert not list(provenance.leaks(SHIPPED_COLV, open_split(official(), "seen")))


def test_each_cited_row_has_every_column():
    for paper in read_yaml(FIGURES).values():
        for rows in paper["splits"].values():
            assert {len(row) for row in rows.values()} == {len(paper["metrics"])}
