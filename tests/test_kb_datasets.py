"""The official shapes of the four KB data sets, with films and dialogues of our own."""

import json
import shutil
from pathlib import Path

import pytest
from official_files import contents

from kgchat.data import nkd, preprocess
from kgchat.data.datasets import DataSet
from kgchat.data.download import sha256_of
from kgchat.data.reader import hold_out
from kgchat.knowledge.kb.files import read_kb


def write(files):
    for name, text in files.items():
        Path("raw", name).parent.mkdir(parents=True, exist_ok=True)
        Path("raw", name).write_text(text, encoding="utf-8")


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def nkd_files():
    film = {"director": [2000001], "actor": ["2000002"], "duration": 95, "release_time": "1990"}
    people = {"2000001": "林舟", "2000002": "何晚", "2000003": "苏禾"}
    kb = {
        "movie": {
            "1000001": {"id": 1000001, "title": "雾港", **film},
            "1000002": {"id": "1000002", "title": "纸桥", "actor": ["2000003"]},
        },
        "celebrity": {id: {"id": id, "name": name} for id, name in people.items()},
    }
    asked = [[1000001, "direct_by", 2000001], ["1000001", "act_by", "2000002"]]
    tidy = [
        {"raw_sentence": "雾港是谁拍的？", "movie": [["雾港", 1000001]], "triple": asked, "x": 1},
        {
            "raw_sentence": "雾港是林舟拍的，也看看苏禾的纸桥",
            "movie": [["雾港", "1000001"], ["纸桥", "1000002"]],
            "celebrity": [["林舟", "2000001"], ["苏禾", 2000003]],
        },
        {
            "raw_sentence": "哪年的，多长？",
            "triple": [[1000001, "release_time_is", 1990], [1000001, "duration_is", "95"]],
        },
        {"raw_sentence": "1990年，95分钟，比纸桥长", "movie": [["纸桥", "1000002"]]},
    ]
    untidy = [
        {"raw_sentence": 1990, "movie": None, "triple": [[1000002, "duration_is", 80], [1]]},
        {"movie": [["无名"], ["远山", 1000009]], "triple": [[1000002, "act_by", 2000003]]},
        {"raw_sentence": "谁演的？", "triple": [[1000002, "act_by", 2000003]]},
    ]
    return {"kb.experiment": lines(kb), "data.experiment": lines(tidy, tidy, untidy)}


def kdconv_files():
    def said(text, *facts):
        keys = ("name", "attrname", "attrvalue")
        attrs = [dict(zip(keys, fact, strict=True)) for fact in facts]
        return {"message": text, **({"attrs": attrs} if attrs else {})}

    plot = ["雾港", "Information", '第一行\t"雾"\n第二行\N{NO-BREAK SPACE}完 ']
    kb = {"雾港": [plot, plot, ["雾港", "又名", "Fog Port"], ["雾港", "票房", ""]]}
    messages = [
        said("看过雾港吗？"),
        said("看过，讲的是雾。", plot, plot),
        said("又叫fog port，1990年的。", ["雾港", "又名", "fog port"], ["雾港", "年份", 1990]),
        said("票房不知道。", ["雾港", "票房", " "]),
    ]
    files = {"data/film/kb_film.json": lines(kb)}
    for split in ("train", "dev", "test"):
        files[f"data/film/{split}.json"] = lines([{"name": "雾港", "messages": messages}])
        for other in ("music", "travel"):
            files[f"data/{other}/{split}.json"] = lines([{"messages": [said("别的")]}] * 2)
    return files


def redial_files():
    def dialogue(id, titles, *messages):
        return {
            "conversationId": id,
            "initiatorWorkerId": 7,
            "respondentWorkerId": 8,
            "movieMentions": titles,
            "initiatorQuestions": [],
            "messages": [{"senderWorkerId": who, "text": text} for who, text in messages],
        }

    titles = {"11": "Fog Port  (1990)", "112": "Paper, Bridge ", "13": None}
    messages = [(8, "Hi"), (7, "I liked @11"), (8, " "), (7, "&quot;a lot&quot;, this&nothing")]
    messages += [(8, "Try @112"), (8, "It is like @11 or @13"), (7, "Thanks"), (8, "See @112!")]
    return {
        "train_data.jsonl": lines(*(dialogue(str(id), titles, *messages) for id in range(20))),
        "test_data.jsonl": lines(dialogue(90, [], (7, "Hello"), (8, "Seen @11?"))),
        "movies_with_mentions.csv": "movieId,movieName,nbMentions\r\n"
        '112,"Paper, Bridge ",4\r\n14,Far Hills (2001),1\r\n',
    }


def metaqa_files():
    kb = [
        "Fog Port|directed_by|Ann Lee",
        "Fog Port|written_by|Ann Lee",
        "Fog Port|starred_actors|Bo Sun",
        "[Cut] 2|starred_actors|Bo Sun",
        "[Cut] 2|release_year|1990",
    ]
    questions = {
        "what did [Bo Sun] appear in\tFog Port|[Cut] 2": "actor_to_movie",
        "who wrote [Fog Port]\tAnn Lee": "movie_to_writer",
        "when was [[Cut] 2] released\t1990": "movie_to_year",
        "who made [Fog Port]\tAnn Lee": "movie_to_director",
        "what genre is [Fog Port]\tDrama": "movie_to_genre",
    }
    files = {"kb.txt": "\n".join(kb)}
    for split in ("train", "dev", "test"):
        files[f"1-hop/vanilla/qa_{split}.txt"] = "\n".join(questions)
        files[f"1-hop/qa_{split}_qtype.txt"] = "\n".join(questions.values())
        for other in ("1-hop/ntm", "2-hop/vanilla", "2-hop/ntm", "3-hop/vanilla"):
            files[f"{other}/qa_{split}.txt"] = "not [this]\tone"
        files[f"2-hop/qa_{split}_qtype.txt"] = "actor_to_movie_to_year"
    return files


FILES = {"nkd": nkd_files, "kdconv": kdconv_files, "redial": redial_files, "metaqa": metaqa_files}


@pytest.fixture
def converted(kgchat):
    """Preprocess a set's files, without those whose names end in `without`."""

    def run(name, without=()):
        write({file: text for file, text in FILES[name]().items() if not file.endswith(without)})
        result = kgchat("preprocess", name, "--from", "raw", "--out", "set")
        assert result.code == 0, result.err
        return DataSet.in_folder(Path("set")), result.err

    return run


def kb_facts(data_set):
    graph = read_kb([data_set.kb_file])
    return set(map(graph.triple, range(len(graph))))


def labels(dialogue):
    return {fact for message in dialogue.messages for fact in message.facts or []}


def test_nkd_moves_triples_to_the_reply_under_the_kbs_names(converted):
    data_set, _ = converted("nkd")
    dialogue = data_set.read("train")[0]
    assert [message.facts for message in dialogue.messages] == [
        None,
        [("1000001", "director", "2000001"), ("1000001", "actor", "2000002")],
        None,
        [("1000001", "release_time", "1990"), ("1000001", "duration", "95")],
    ]
    assert [m.entities for m in dialogue.messages] == [None, ["1000002", "2000003"], None, None]
    assert labels(dialogue) <= kb_facts(data_set)
    assert data_set.kb_file.read_bytes() == Path("raw/kb.experiment").read_bytes()


def test_nkd_turns_an_actors_films_round_and_takes_them_for_answers(kgchat):
    dialogue = [
        {"raw_sentence": "苏禾演过什么？", "triple": [["2000003", "act_movie", "1000002"]]},
        {"raw_sentence": "纸桥", "movie": [["纸桥", "1000002"]]},
    ]
    write(nkd_files() | {"data.experiment": lines(dialogue, dialogue)})
    assert kgchat("preprocess", "nkd", "--from", "raw", "--out", "set").code == 0
    reply = DataSet.in_folder(Path("set")).read("test")[0].messages[1]
    assert (reply.facts, reply.entities) == ([("1000002", "actor", "2000003")], None)


def test_nkd_counts_what_it_cannot_use(converted):
    data_set, _ = converted("nkd")
    assert data_set.manifest["counts"] == {
        "kb": {"facts": 5},
        "train": {"dialogues": 2, "replies with facts": 4, "replies with entities": 2},
        "test": {
            "dialogues": 1,
            "replies with facts": 1,
            "replies with entities": 1,
            "facts outside the KB": 1,
            "entities outside the KB": 1,
            "incomplete triples dropped": 1,
            "mentions with no id dropped": 1,
            "triples on a reply dropped, as by the authors": 1,
            "triples with no reply dropped": 1,
        },
    }


def test_nkd_dialogues_may_be_one_json_list(kgchat, converted):
    data_set, _ = converted("nkd")
    records = list(map(json.loads, nkd_files()["data.experiment"].splitlines()))
    write({"data.experiment": json.dumps(records, indent=1)})
    assert kgchat("preprocess", "nkd", "--from", "raw", "--out", "listed").code == 0
    assert DataSet.in_folder(Path("listed")).read("train") == data_set.read("train")


@pytest.mark.parametrize(("size", "held"), [(32_977, 800), (150, 4), (2, 1)])
def test_nkd_has_the_papers_split_in_proportion(size, held):
    train, test = hold_out(range(size), nkd.TEST_SHARE)
    assert len(test) == held
    assert sorted(train + test) == list(range(size))


def test_kdconv_labels_are_exactly_facts_of_its_kb(converted):
    data_set, _ = converted("kdconv")
    (dialogue,) = data_set.read("valid")
    assert [(message.role, len(message.facts or [])) for message in dialogue.messages] == [
        ("user", 0),
        ("assistant", 1),
        ("user", 2),
        ("assistant", 0),
    ]
    assert labels(dialogue) == kb_facts(data_set)
    assert ("雾港", "Information", '第一行\t"雾"\n第二行 完') in labels(dialogue)
    dropped = {"incomplete triples dropped": 1, "repeated triples dropped": 1}
    split = {"dialogues": 1, **dropped}
    assert data_set.manifest["counts"] == {
        "kb": {"facts": 3, "of them only in the labels": 1, **dropped},
        **dict.fromkeys(["train", "valid", "test"], split),
    }


def test_kdconv_without_its_kb_uses_the_labels_and_says_so(converted):
    data_set, notices = converted("kdconv", without="kb_film.json")
    assert "only the labelled triples" in notices
    assert labels(data_set.read("test")[0]) == kb_facts(data_set)


def test_kdconv_takes_the_film_folder_and_no_other(kgchat, refused):
    write(kdconv_files())
    assert kgchat("preprocess", "kdconv", "--from", "raw/data/film").code == 0
    assert "of the film domain" in refused("preprocess", "kdconv", "--from", "raw/data/music")


def test_redial_merges_messages_and_names_films(converted):
    data_set, _ = converted("redial")
    assert [(m.role, m.content, m.entities) for m in data_set.read("train")[0].messages] == [
        ("assistant", "Hi", None),
        ("user", 'I liked Fog Port (1990) "a lot", this&nothing', None),
        ("assistant", "Try Paper, Bridge It is like Fog Port (1990) or @13", ["112"]),
        ("user", "Thanks", None),
        ("assistant", "See Paper, Bridge!", None),
    ]
    assert list(map(json.loads, data_set.kb_file.read_text().splitlines())) == [
        {"id": "112", "title": "Paper, Bridge"},
        {"id": "14", "title": "Far Hills", "year": 2001},
        {"id": "11", "title": "Fog Port", "year": 1990},
    ]
    assert {"112", "14", "11"} <= set(read_kb([data_set.kb_file]).ids)
    assert data_set.manifest["counts"]["kb"] == {"films": 3, "with no title dropped": 1}
    assert data_set.manifest["counts"]["train"] == {
        "dialogues": 18,
        "unknown @ids left as typed": 18,
    }
    assert data_set.manifest["turns"]["train"] == {
        "read": 144,
        "labelled": 18,
        "context only": 72,
        "dropped as empty": 18,
        "merged into the one before": 36,
    }


def test_redial_lists_mentions_for_the_training_split_alone(converted):
    data_set, _ = converted("redial", without=".csv")
    assert [dialogue.id for dialogue in data_set.read("valid")] == ["redial-9", "redial-19"]
    assert data_set.mentions == {dialogue.id: ["11", "112"] for dialogue in data_set.read("train")}
    assert data_set.read("test")[0].messages[1].content == "Seen Fog Port (1990)?"


def test_metaqa_takes_relations_from_the_question_types(converted):
    data_set, _ = converted("metaqa")
    dialogues = data_set.read("valid")
    assert [m.content for m in dialogues[0].messages] == [
        "what did Bo Sun appear in",
        "Fog Port, [Cut] 2",
    ]
    assert dialogues[2].messages[0].content == "when was [Cut] 2 released"
    assert labels(dialogues[3]) == {("Fog Port", "directed_by", "Ann Lee")}
    assert set().union(*map(labels, dialogues[:4])) == kb_facts(data_set)
    split = {"dialogues": 5, "facts outside the KB": 1}
    assert data_set.manifest["counts"] == {
        "kb": {"facts": 5},
        **dict.fromkeys(["train", "valid", "test"], split),
    }


def test_metaqa_without_types_labels_only_what_is_certain(converted):
    data_set, notices = converted("metaqa", without="_qtype.txt")
    assert [dialogue.messages[1].facts for dialogue in data_set.read("test")] == [
        [("Fog Port", "starred_actors", "Bo Sun"), ("[Cut] 2", "starred_actors", "Bo Sun")],
        [("Fog Port", "written_by", "Ann Lee")],
        [("[Cut] 2", "release_year", "1990")],
        None,
        None,
    ]
    assert "inferred from the KB" in notices
    assert "10 turns read = 3 labelled + 5 context only + 2 left unlabelled" in notices


@pytest.mark.parametrize("name", FILES)
def test_each_turn_read_is_labelled_or_context_or_has_a_reason(converted, name):
    data_set, notices = converted(name)
    assert set(data_set.manifest["turns"]) == set(data_set.splits)
    for split, fates in data_set.manifest["turns"].items():
        read = fates.pop("read")
        assert read == sum(fates.values())
        messages = [message for dialogue in data_set.read(split) for message in dialogue.messages]
        assert fates["labelled"] == sum(message.is_about_kb for message in messages)
        assert f"{read} turns read = {fates['labelled']} labelled + " in notices
    assert data_set.kind == preprocess.KNOWN[name].kind
    assert f"{name}, made from raw, is not official: " in notices


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("name", FILES)
def test_a_downloaded_archive_gives_what_a_folder_does(kgchat, converted, served, name, kind):
    expected, _ = converted(name)
    archive = Path(shutil.make_archive("all", kind, ".", "raw")).name
    assert kgchat("preprocess", name, "--from", f"{served}/{archive}").code == 0
    data_set = preprocess.open_data_set(name)
    assert not data_set.official
    assert data_set.manifest["counts"] == expected.manifest["counts"]
    assert data_set.read("test") == expected.read("test")


def test_only_the_pinned_checksum_makes_a_set_official(refused, served, monkeypatch):
    write(redial_files())
    archive = Path(shutil.make_archive("all", "zip", "raw"))
    moved = preprocess.KNOWN["redial"]._replace(url=f"{served}/all.zip")
    monkeypatch.setitem(preprocess.KNOWN, "redial", moved)
    assert "wrong checksum" in refused("preprocess", "redial")
    monkeypatch.setitem(preprocess.KNOWN, "redial", moved._replace(sha256=sha256_of(archive)))
    assert preprocess.open_data_set("redial").official


@pytest.mark.parametrize("name", ["holle", "nkd", "kdconv", "metaqa"])
def test_a_manual_download_says_where_and_what_to_pass(refused, name):
    error = refused("preprocess", name)
    assert "https://github.com/" in error
    assert preprocess.KNOWN[name].files[0] in error
    assert "--from" in error


@pytest.mark.parametrize(
    ("name", "file", "content", "expected"),
    [
        ("nkd", "kb.experiment", b'{"movie": ', "kb.experiment in raw, line 1"),
        ("nkd", "kb.experiment", b"{}", "kb.experiment holds no facts"),
        ("nkd", "kb.experiment", b"\xff\xfe", "is not UTF-8 text"),
        ("nkd", "data.experiment", b'[]\n[{"triple": 3}]', "at line 2 (0.triple"),
        ("nkd", "data.experiment", b"[]", "too few dialogues"),
        ("nkd", "data.experiment", b'[]\n[{"raw_sentence": "%b"}]' % (b"a" * 100_001), "content"),
        ("nkd", "copy/data.experiment", b"[]", "holds both"),
        ("kdconv", "data/film/kb_film.json", b"[]", "kb_film.json in raw is malformed"),
        ("kdconv", "data/film/dev.json", b'[{"messages": [{}]}]', "dialogue 1 (messages.0.message"),
        ("kdconv", "data/film/dev.json", b"{}", "holds no list of dialogues"),
        ("kdconv", "data/film/test.json", None, "lacks test.json"),
        ("redial", "test_data.jsonl", b'{"messages": [', "at line 1 (Invalid JSON"),
        ("redial", "test_data.jsonl", b"\n", "is empty"),
        ("redial", "movies_with_mentions.csv", b"<html>", "at line 1 (not movieId"),
        ("metaqa", "kb.txt", b"a|b|c\na|b", "at line 2 (not subject|"),
        ("metaqa", "1-hop/vanilla/qa_dev.txt", b"who wrote it\tAnn", "with an [entity]"),
        ("metaqa", "1-hop/qa_dev_qtype.txt", b"movie_to_year", "1 types for 5 questions"),
        ("metaqa", "1-hop/qa_dev_qtype.txt", b"actor_to_movie_to_year", "not a 1-hop"),
        ("metaqa", "1-hop/vanilla/qa_test.txt", None, "of the 1-hop vanilla set"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line_and_leaves_the_old_set_whole(
    converted, refused, name, file, content, expected
):
    converted(name)
    before = contents("set")
    write({file: ""})
    if content is None:
        Path("raw", file).unlink()
    else:
        Path("raw", file).write_bytes(content)
    assert expected in refused("preprocess", name, "--from", "raw", "--out", "set")
    assert before == contents("set")


def test_a_new_set_replaces_the_files_of_the_old_and_no_others(converted):
    converted("redial")
    Path("set/notes.md").write_text("Mine.")
    converted("nkd")
    assert {path.name for path in Path("set").iterdir()} == {
        "dataset.yaml",
        "kb.experiment",
        "notes.md",
        "test.jsonl.gz",
        "train.jsonl.gz",
    }
