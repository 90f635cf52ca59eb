"""The REPL's commands, through `Chat` and through a pipe, on the shipped checkpoints."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from kgchat import Chat, Entity, KgchatError
from kgchat.chat import responder
from kgchat.chat.kb.steps import Stepper
from kgchat.cli.commands import COMMANDS, command_in, split_paths
from kgchat.cli.prompt import ChatCompleter
from kgchat.cli.views import print_turn
from kgchat.paths import BUNDLED, SAMPLE_KB, home
from kgchat.runtime.selection import SpanSelector

BACKEND = "onnx"
LIGHTHOUSE = BUNDLED / "kb" / "lighthouse.md"
HOSTILE = "[/INST] [red]\x1b[2J\x1b]0;title\x07"


@pytest.fixture(scope="module")
def opened():
    return Chat(LIGHTHOUSE)


@pytest.fixture
def chat(opened):
    opened.reset()
    opened.set(samples=3, seed=0, top=3)
    opened.load(pool=LIGHTHOUSE, only=True)
    return opened


@pytest.fixture
def films(chat):
    chat.load(kb=SAMPLE_KB, only=True)
    return chat


def texts(turn):
    return [reply.text for reply in turn.replies]


def name_of(item):
    return vars(item).get("sentence") or vars(item).get("text") or item.name


def number_of(chat, words):
    """As /why would show it."""
    named = map(name_of, chat.why().evidence)
    return next(number for number, text in enumerate(named, 1) if words in text)


def test_again_gives_new_replies_under_a_seed_and_replaces_the_answer(chat):
    first, second = chat.say("When do the puffins arrive?"), chat.again()
    assert texts(second)[0] not in texts(first)
    assert [said.text for said in chat.history[1:]] == texts(second)[:1]
    chat.reset()
    assert (chat.say("When do the puffins arrive?"), chat.again()) == (first, second)


def test_diverse_gives_each_reply_another_span_and_pick_goes_on_from_one(chat):
    chat.say("How tall is the tower?")
    turn = chat.diverse()
    assert len({reply.span for reply in turn.replies}) == 3
    assert chat.pick(3).text == chat.history[-1].text == texts(turn)[2]
    with pytest.raises(KgchatError, match="no reply 4"):
        chat.pick(4)


def test_use_overrules_a_refusal_and_again_keeps_to_that_evidence(chat):
    chat.set(samples=1)
    assert chat.say("Who won the war?").status == "unknown"
    wanted = chat.why().evidence[6]
    for turn in (chat.use(7), chat.again()):
        assert turn.status == "answered"
        assert turn.spans[turn.replies[0].span] == wanted
    assert chat.undo() == "Who won the war?"
    assert chat.history == []


def test_use_states_a_fact_with_its_fellows_or_suggests_an_entity(films):
    films.say("Who directed Titanic?")
    turn = films.use(number_of(films, "Kathy Bates"))
    assert all("Kathy Bates" in text and "Kate Winslet" in text for text in texts(turn))
    assert {fact.relation for fact in turn.facts if fact.used} == {"cast"}
    turn = films.use(number_of(films, "Poseidon"))
    assert all("Poseidon" in text for text in texts(turn))
    assert [entity.name for entity in turn.entities if entity.used] == ["Poseidon"]
    with pytest.raises(KgchatError, match="no other span"):
        films.diverse()
    assert films.last_turn is turn


@pytest.mark.parametrize(
    "message", ["Which films are dramas?", "What is Alien about?", "Who is Tom Hanks?", "hello"]
)
def test_whatever_is_listed_can_be_used_after_any_other_choice(films, message):
    films.set(samples=0)
    films.say(message)
    for number in (2, 9, 1, 12, 4, 13, 1):
        evidence = films.why().evidence
        wanted = evidence[(number - 1) % len(evidence)]
        turn = films.use(evidence.index(wanted) + 1)
        assert turn.status == "answered"
        assert name_of(wanted) in map(name_of, filter(turn.rests_on, turn.evidence))


def test_use_settles_which_namesake_was_meant(films):
    assert films.say("Who directed Dune?").status == "ambiguous"
    assert "David Lynch" in texts(films.use(number_of(films, "David Lynch")))[0]
    assert "137" in texts(films.say("How long is it?"))[0]


def test_why_gives_every_score_the_spans_tokens_and_the_refused_samples(chat):
    turn, why = chat.say("Can I bring a dog?"), chat.why()
    assert why.evidence[:3] == turn.spans
    assert sum(s.score for s in why.evidence) + sum(why.prior.values()) == pytest.approx(1, 0.01)
    for tokens, text in zip(why.tokens, texts(turn), strict=True):
        assert "".join(token.text for token in tokens) == text
        taken = [token.text.strip() for token in tokens if token.copied is not None]
        assert "guide" in taken
        assert all(word in turn.spans[0].text for word in taken)
    assert set(turn.refused.values()) == turn.checks.keys() - {"passed"} != set()
    assert "refused" not in json.loads(turn.to_json())


def test_why_gives_the_path_to_each_diffused_entity(films):
    films.say("Who directed Titanic?")
    why = films.why()
    assert ["Titanic", "director: James Cameron", "Avatar"] in why.paths["Avatar"]
    assert all(why.paths[item.name] for item in why.evidence if isinstance(item, Entity))
    assert [token.text for token in why.tokens[0] if token.copied] == ["James Cameron"]


def test_load_adds_knowledge_and_a_failed_load_loses_nothing(chat):
    assert chat.say("Who directed Alien?").status == "unknown"
    before = (chat.sources, chat.documents, list(chat.history))
    with pytest.raises(KgchatError, match=r"missing\.md"):
        chat.load([SAMPLE_KB, "missing.md"], only=True)
    assert (chat.kb, (chat.sources, chat.documents, chat.history)) == (None, before)
    chat.load(SAMPLE_KB)
    assert "Ridley Scott" in texts(chat.again())[0]
    assert chat.documents is before[1]


def test_with_both_kinds_a_pool_is_read_once_and_can_be_overruled(films, monkeypatch):
    films.load(LIGHTHOUSE)
    select, calls = SpanSelector.__call__, []
    monkeypatch.setattr(SpanSelector, "__call__", lambda *given: calls.append(1) or select(*given))
    monkeypatch.setattr(responder, "is_english", None)
    assert "35 minutes" in texts(films.say("How long is the crossing?"))[0]
    assert calls == [1]
    films.say("Who directed Alien?")
    turn = films.use(number_of(films, films.last_turn.spans[0].sentence))
    assert (turn.replies[0].span, any(fact.used for fact in turn.facts)) == (0, False)


def test_with_both_kinds_the_view_leaves_out_the_side_that_lost(films, capsys):
    films.load(LIGHTHOUSE)
    views = []
    for message in ("How long is the crossing?", "Who directed Alien?"):
        print_turn(films.say(message), as_json=False)
        views.append(capsys.readouterr().out)
    assert [("lighthouse.md" in view, "r^e" in view) for view in views] == [
        (True, False),
        (False, True),
    ]


def test_an_entity_with_no_reason_is_suggested_in_a_sentence(chat):
    Path("games.csv").write_text("name,genre\nSalt Road,trading\nMoth Garden,puzzle\n")
    chat.load(kb="games.csv", only=True)
    chat.say("What is the genre of Salt Road?")
    reply = chat.use(len(chat.last_turn.evidence)).replies[0]
    assert (reply.quoted, reply.items, "(" in reply.text) == (False, ["Moth Garden"], False)


def test_an_interrupted_turn_leaves_the_chat_as_it_was(chat):
    def interrupt(_):
        raise KeyboardInterrupt

    turn = chat.say("hello")
    with pytest.raises(KeyboardInterrupt):
        chat.say("How tall is the tower?", interrupt)
    assert (chat.last_turn, len(chat.history)) == (turn, 2)


def test_a_message_far_longer_than_the_window_is_answered(chat):
    filler = "We talked about it for a while during our long walk. " * 1800
    assert "41 metres" in chat.say(f"{filler}How tall is the tower?").spans[0].sentence
    chat.load(kb=SAMPLE_KB, only=True)
    for message in (
        f"{filler}Who directed Alien?",
        f"Who directed Alien? {filler}",
        f"We saw Alien last night. {filler}Who directed it?",
    ):
        chat.reset()
        assert "Ridley Scott" in texts(chat.say(message))[0]


def test_the_200th_turn_takes_no_more_steps_than_the_40th(films, monkeypatch):
    films.set(samples=0)
    steps, finish = [], Stepper.finish

    def counted(*arguments):
        steps[-1] += 1
        return finish(*arguments)

    monkeypatch.setattr(Stepper, "finish", counted)
    for film in json.loads(SAMPLE_KB.read_text("utf-8"))[100:200]:
        for message in (f"Who directed {film['title']} ({film['year']})?", "Anything like it?"):
            steps.append(0)
            turn = films.say(message)
    assert (turn.status, len(films.history)) == ("answered", 400)
    assert 0 < sum(steps[-40:]) <= 1.2 * sum(steps[16:56])


def test_in_a_pipe_json_holds_turns_alone_and_no_error_ends_the_chat(kgchat, monkeypatch):
    monkeypatch.setattr(Chat, "undo", lambda _: 1 / 0)
    lines = [
        *("/why", "/set samples 1", "/set samples=many", "/set sampels 2", "/set top 0"),
        *("Who directed Alien?", "/help", "/sources", "/why", "/set", "/pick 1", "/use 2"),
        *("/use two", "/agian", "/undo", "/load nowhere.md", "a" * 100_001, "字" * 400_000),
        *("/usr/bin is a folder", "//help", "/reset", "/quit", "Who directed Heat?"),
    ]
    result = kgchat("chat", "--kb", SAMPLE_KB, "--json", stdin="\n".join(lines))
    turns = [json.loads(line) for line in result.out.splitlines()]
    assert [len(turn["replies"]) for turn in turns] == [1, 1, 1, 1]
    errors = [line for line in result.err.splitlines() if line.startswith("error: ")]
    causes = (
        *("no turn yet", "cannot be 'many'", "Did you mean samples?", "top is 0", "needs a number"),
        *("Did you mean /again?", "ZeroDivisionError", "nowhere.md", "over 100,000", "over 100,"),
    )
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert all(name in result.err for name in COMMANDS)
    assert result.code == 1
    assert not home().exists()


def test_markup_and_escapes_stay_text_in_messages_facts_and_file_names(kgchat):
    Path("[bold]\x1b[2J.md").write_text(f"# Otters {HOSTILE}\n\nThe otter eats eels {HOSTILE}.\n")
    records = [{"name": f"{name} {HOSTILE}", "food": f"eels {HOSTILE}"} for name in ("Ott", "Mink")]
    Path("[red]\x1b[2J.json").write_text(json.dumps(records))
    lines = [f"What does the otter eat? {HOSTILE}", "/why", "/load [red]\x1b[2J.json"]
    lines += [f"What is the food of Mink {HOSTILE}?", "/why", "/sources", "/pick 1", "/undo"]
    result = kgchat("chat", "--pool", "[bold]\x1b[2J.md", "--samples", 0, stdin="\n".join(lines))
    assert result.code == 0
    assert not {"\x1b", "\x07"} & set(result.out + result.err)
    assert all(text in result.out for text in ("food: eels [/INST] [red]", "[bold].md:3"))


@pytest.mark.parametrize(
    "line", ["/tmp is full", "/etc/hosts?", "/notes.md says what?", "/ is a slash", "/help\nme"]
)
def test_a_line_that_only_starts_with_a_slash_is_a_message(line):
    assert command_in(line, typed=True) is None


@pytest.mark.parametrize(
    ("slip", "meant"), [("/hlep", "/help"), ("/q", "/quit"), ("/us 2", "/use"), ("/exit", "/quit")]
)
def test_a_mistyped_command_names_the_nearest(slip, meant):
    with pytest.raises(KgchatError, match=f"Did you mean {meant}"):
        command_in(slip, typed=True)


def completed(chat, text):
    offers = ChatCompleter(chat).get_completions(Document(text), CompleteEvent())
    return [text[: len(text) + offer.start_position] + offer.text for offer in offers]


def test_commands_their_arguments_and_names_are_completed(films):
    films.say("Who directed Alien?")
    assert completed(films, "/s") == ["/sources", "/set", "/save"]
    assert completed(films, "/set s") == ["/set samples", "/set seed"]
    assert completed(films, "/set diverse o") == ["/set diverse on", "/set diverse off"]
    assert completed(films, "/use ") == [f"/use {number}" for number in range(1, 7)]
    assert completed(films, "Is james cam") == ["Is James Cameron"]
    assert "Who made The Godfather" in completed(films, "Who made godf")


@settings(max_examples=30)
@given(st.text("ab \"'[*字", min_size=1, max_size=6).map(lambda name: f"x{name}.md"))
def test_a_completed_path_is_read_back_whole(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("files") / name
    path.touch()
    (line,) = completed(None, f"/load a.md {path.parent}/x")
    assert split_paths(line.removeprefix("/load ")) == ["a.md", str(path)]
