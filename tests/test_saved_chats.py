"""A saved chat can be resumed, is training data, and destroys nothing."""

import json
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgchat import Chat, KgchatError
from kgchat.chat.transcript import Sources, Transcript
from kgchat.cli.keeping import Keeper, chats_folder, last_chat
from kgchat.data.dialogue import read_dialogues
from kgchat.data.knowledge import own_kb
from kgchat.knowledge.documents import open_documents
from kgchat.paths import BUNDLED, SAMPLE_KB, home

BACKEND = "onnx"
LIGHTHOUSE = BUNDLED / "kb" / "lighthouse.md"
KAYAKS = 'Name,Price (USD),Made in\nOtter 10,900,Norway\nMinnow,450,"Washington, D.C."\n'


@pytest.fixture(scope="module")
def opened():
    return Chat(kb=SAMPLE_KB, seed=0, samples=1)


@pytest.fixture
def chat_on(opened):
    def chat(path, *messages):
        opened.reset()
        opened.load(path, only=True)
        for message in messages:
            opened.say(message)
        return opened

    return chat


def replies(path):
    (dialogue,) = read_dialogues(Path(path))
    return dialogue.messages[1::2]


def train_and_ask(kgchat, config, question):
    """The reply to a question that follows the saved chat."""
    result = kgchat("train", "chats", "--config", config, "--out", "run")
    assert result.code == 0, result.err
    assert "dropped" not in result.err
    assert Path("run/model.safetensors").exists()
    line = Path("chats/train.jsonl").read_text("utf-8")
    longer = json.loads(line)
    longer["messages"].append({"role": "user", "content": question})
    Path("batch.jsonl").write_text(line + json.dumps(longer), "utf-8")
    asked = kgchat("ask", "--batch", "batch.jsonl", "--json", "--samples", 0)
    _, turn = map(json.loads, asked.out.splitlines())
    return turn["replies"][0]["text"]


def test_a_corrected_chat_on_documents_trains_colv(chat_on, kgchat, tiny_config):
    chat = chat_on(LIGHTHOUSE, "hello!", "Who won the war?", "How long is the crossing?")
    chat.say("Who owns the island?")
    corrected = chat.use(2).spans[1]
    small_talk, refusal, answer, correction = replies(chat.save("chats/train.jsonl"))
    assert (small_talk.evidence, refusal.unanswerable) == ([], True)
    assert answer.evidence == ["35 minutes"]
    assert correction.evidence[0] in (corrected.text, corrected.sentence)
    assert "212" in train_and_ask(kgchat, tiny_config, "How many steps has the tower?")


def test_a_corrected_chat_on_a_kb_trains_nkd(chat_on, kgchat, tiny_kb_config):
    questions = ("Who directed Zzyzx?", "Which films are longer than 3 hours?", "Who made Alien?")
    chat = chat_on(SAMPLE_KB, *questions)
    chat.use(1 + [getattr(item, "relation", "") for item in chat.why().evidence].index("director"))
    suggested = chat.say("Recommend something like it").entities[0]
    refusal, found, fact, suggestion = replies(chat.save("chats/train.jsonl"))
    assert refusal.unanswerable
    assert (found.query.act, found.query.operators[0][2]) == ("find", "duration")
    assert fact.facts == [("alien-1979", "director", "Ridley Scott")]
    assert suggestion.entities[0] == suggested.id
    assert "1979" in train_and_ask(kgchat, tiny_kb_config, "What year did Alien come out?")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kayaks.csv", KAYAKS),
        ("links.tsv", "Minnow\tmade_in\tParis, Texas\nMinnow\tprice\t450\nOtter\tprice\t900\n"),
        (
            "staff.json",
            '[{"id": 1, "name": "Minnow", "title": "Chef", "manager_id": 2},'
            ' {"id": 2, "name": "Ann Lee", "title": "Owner"}, {"id": 3, "name": "Ann Lee"}]',
        ),
    ],
)
def test_a_small_kb_is_saved_whole_with_its_ids(chat_on, name, text):
    Path(name).write_text(text)
    chat = chat_on(name, "Tell me about Minnow")
    (dialogue,) = read_dialogues(chat.save())
    saved, given = (
        (sorted(graph.names), {graph.triple(fact) for fact in range(len(graph))})
        for graph in (own_kb(dialogue).graph, chat.kb.graph)
    )
    assert saved == given


def test_large_knowledge_is_saved_in_part_with_all_that_the_labels_name(chat_on):
    rows = (f"Part {n}\t{r}\t{r[0]}{n % 97}\n" for n in range(10_000) for r in ("bin", "maker"))
    Path("parts.tsv").write_text("".join(rows))
    path = chat_on("parts.tsv", "What is the maker of Part 512?").save()
    graph = own_kb(read_dialogues(path)[0]).graph
    assert replies(path)[0].facts == [("Part 512", "maker", "m27")]
    assert ("Part 512", "maker", "m27") in map(graph.triple, range(len(graph)))
    assert path.stat().st_size < 5_000

    filler = "".join(f"Locker {n} holds {n % 89} spare bolts.\n\n" for n in range(20_000))
    Path("log.md").write_text(filler + LIGHTHOUSE.read_text("utf-8"), "utf-8")
    path = chat_on("log.md", "How long is the crossing?", "When do the puffins arrive?").save()
    for turn in read_dialogues(path)[0].labelled_turns():
        assert any(turn.gold.evidence[0] in s for p in turn.passages for s in p.sentences)
    assert path.stat().st_size < 10_000


def test_a_refusal_is_no_label_once_another_kb_is_loaded(chat_on):
    Path("kayaks.csv").write_text(KAYAKS)
    chat = chat_on("kayaks.csv", "Who directed Alien?")
    assert replies(chat.save())[0].unanswerable
    chat.load(SAMPLE_KB)
    assert not replies(chat.save())[0].unanswerable


def test_resume_reloads_the_knowledge_from_any_folder_and_loses_no_label(chat_on, monkeypatch):
    path = chat_on("movies.json", "Who directed Alien?").save("a/b/chat.jsonl").resolve()
    before = path.read_text("utf-8")
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, *path.parents[:2])] == [
        *(0o600, 0o700, 0o700)
    ]
    monkeypatch.chdir("a")
    resumed = Chat.resume(path, samples=0)
    assert resumed.save(path).read_text("utf-8") == before
    assert "1979" in resumed.say("What year did it come out?").replies[0].text

    Path("kayaks.csv").write_text(KAYAKS)
    other = Chat.resume(path, kb="kayaks.csv").save("other.jsonl")
    Path("kayaks.csv").unlink()
    with pytest.raises(KgchatError, match=r"kayaks\.csv does not exist.*other knowledge"):
        Chat.resume(other)


def test_why_and_use_work_on_a_resumed_turn_and_why_changes_nothing(chat_on):
    chat = chat_on(LIGHTHOUSE, "How long is the crossing?")
    corrected = chat.use(2)
    path = chat.save("chat.jsonl")
    before, resumed = path.read_text("utf-8"), Chat.resume(path)
    why = resumed.why()
    assert why.turn.spans == corrected.spans
    assert (why.turn.replies[0].text, why.turn.replies[0].span) == (corrected.replies[0].text, 1)
    with pytest.raises(KgchatError, match="/again"):
        resumed.pick(1)
    assert resumed.save(path).read_text("utf-8") == before
    assert "35 minutes" in resumed.use(1).replies[0].text

    chat = chat_on(SAMPLE_KB, "Who directed Alien?")
    suggested = chat.use(len(chat.last_turn.evidence)).evidence
    resumed = Chat.resume(chat.save("films.jsonl"))
    assert resumed.why().turn.evidence == suggested
    assert resumed.use(1).status == "answered"


def test_a_path_that_cannot_be_used_is_named(chat_on):
    chat = chat_on(SAMPLE_KB, "hello")
    assert chat.save("~draft.jsonl").samefile("~draft.jsonl")
    with pytest.raises(KgchatError, match=r"Cannot write .*draft\.jsonl/chat\.jsonl"):
        chat.save("~draft.jsonl/chat.jsonl")
    with pytest.raises(KgchatError, match=r"~notes\.md does not exist"):
        chat.load("~notes.md")


def test_save_writes_over_this_chat_alone(chat_on):
    chat = chat_on(SAMPLE_KB, "hello")
    Path("thesis.txt").write_text("mine")
    Path("link.jsonl").symlink_to("thesis.txt")
    path = chat.save("chat.jsonl")
    chat.say("Who directed Alien?")
    assert len(replies(chat.save(path))) == 2
    edited = path.read_text("utf-8").replace("hello", "hi")
    path.write_text(edited, "utf-8")
    for name in ("thesis.txt", "link.jsonl", path):
        with pytest.raises(KgchatError, match="other than this chat"):
            chat.save(name)
    assert (Path("thesis.txt").read_text(), path.read_text("utf-8")) == ("mine", edited)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"format": 2}', "newer kgchat"), ('{"messages": []}', "not one saved"), ("[", "not one")],
)
def test_a_file_that_is_no_saved_chat_is_refused(refused, text, cause):
    Path("chat.jsonl").write_text(text)
    assert cause in refused("chat", "--resume", "chat.jsonl")
    assert "No chat has been kept" in refused("chat", "--resume")
    assert "--pool, --kb or --resume" in refused("chat", "chat.jsonl")


@given(st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.text()), max_size=4))
@settings(max_examples=30)
def test_any_messages_read_back_as_they_were_written(tmp_path_factory, messages):
    path, transcript = tmp_path_factory.mktemp("chats") / "chat.jsonl", Transcript()
    transcript.history += messages
    transcript.write(path, Sources())
    assert Transcript.read(path)[0].history == messages
    assert len(read_dialogues(path)) == 1


def test_two_repls_on_one_kept_chat_fork_and_forget_deletes_both(chat_on, kgchat):
    first, keeper = chat_on(SAMPLE_KB, "hello"), Keeper(None)
    keeper.keep(first)
    second, other = Chat.resume(last_chat(), samples=0), Keeper(last_chat())
    for chat, keeps, film in ((first, keeper, "Alien"), (second, other, "Heat")):
        chat.say(f"Who directed {film}?")
        keeps.keep(chat)
    assert [replies(k.file)[1].facts[0][0] for k in (keeper, other)] == ["alien-1979", "heat-1995"]
    assert kgchat("cache", "--forget").code == 0
    assert not list(chats_folder().iterdir())


def test_a_folder_that_cannot_be_written_is_reported_once(chat_on, capsys):
    chat, keeper = chat_on(SAMPLE_KB, "hello"), Keeper(None)
    home().touch()
    keeper.keep(chat)
    keeper.keep(chat)
    assert capsys.readouterr().err.count("not being kept") == 1


def test_a_chat_saved_among_the_documents_is_not_read_as_one(chat_on, capsys):
    Path("notes").mkdir()
    Path("notes/ferry.md").write_text("The ferry leaves at ten. Bikes go free.")
    chat_on("notes", "When does the ferry leave?").save("notes")
    assert len(open_documents([Path("notes")]).sample) == 2
    assert "is a saved chat" in capsys.readouterr().err
