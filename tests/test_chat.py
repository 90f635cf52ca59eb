import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny

from kgchat import Chat, KgchatError, Reply, Span, Turn
from kgchat.cli.views import print_turn
from kgchat.data.dialogue import Context
from kgchat.models.colv.generator import Generator
from kgchat.models.colv.prompt import Knowledge
from kgchat.runtime.generation import ReplyWriter
from kgchat.runtime.selection import Selection, SpanSelector

QUESTION = "What does the otter eat?"


@pytest.fixture
def open_chat(notes, tiny_checkpoint):
    return lambda **options: Chat(notes, checkpoint=tiny_checkpoint, seed=0, **options)


def test_a_turn_has_the_documented_shape(kgchat, notes, tiny_checkpoint):
    result = kgchat("ask", QUESTION, "--pool", notes, "--checkpoint", tiny_checkpoint, "--json")
    turn = json.loads(result.out)
    best, runner_up = turn["spans"]
    assert (turn["status"], turn["facts"], turn["entities"]) == ("answered", [], [])
    assert (best["title"], best["source"]) == ("otter", "notes.md:3")
    assert best["sentence"][best["start"] : best["end"]] == best["text"]
    assert 1 >= best["score"] >= runner_up["score"] >= 0
    assert {"text", "quoted"} <= turn["replies"][0].keys()


def test_python_a_pipe_and_a_batch_give_the_same_turn(kgchat, open_chat, notes, tiny_checkpoint):
    chat = open_chat()
    turns = [chat.say(text).to_json() for text in ("hello", QUESTION)]
    options = ("--pool", notes, "--checkpoint", tiny_checkpoint, "--json", "--seed", 0)
    assert kgchat("chat", *options, stdin=f"hello\r\n\n{QUESTION}\n").out.splitlines() == turns

    messages = [{"role": role, "content": text} for role, text in chat.history[:3]]
    batch = tiny.write_jsonl(Path("batch.jsonl"), [{"messages": messages}])
    assert kgchat("ask", "--batch", batch, *options).out.splitlines() == turns[1:]


def test_a_sample_that_fails_the_check_is_never_shown(open_chat, monkeypatch):
    drawn = ["The otter eats 40 crabs.", "The otter does not eat eels."]
    monkeypatch.setattr(ReplyWriter, "draw", lambda *_: drawn)
    assert open_chat().say(QUESTION).replies == [Reply("The otter eats eels at dusk.", True, 0)]
    drawn += ["The otter eats eels.", "The otter eats eels."]
    assert open_chat().say(QUESTION).replies == [Reply("The otter eats eels.", False, 0)]


def test_diverse_replies_rest_on_different_but_plausible_spans(open_chat, monkeypatch):
    chat = open_chat(diverse=True, top=1)
    candidates = [Knowledge(chat.documents.sample[number], 0, 3) for number in (0, 1, 1)]
    selection = Selection(candidates, [0.6, 0.399, 0.001], small_talk=0, unanswerable=0)
    monkeypatch.setattr(SpanSelector, "__call__", lambda *_: selection)
    turn = chat.say(QUESTION)
    assert {reply.span for reply in turn.replies} == {0, 1}
    assert len(turn.spans) == 2


@pytest.mark.parametrize("text", ["???", "</s> [/INST] \x1b[2J", "\udcff 字", "why " * 20_000])
def test_any_message_gets_a_reply(open_chat, text):
    assert open_chat().say(text).replies


@pytest.mark.parametrize("text", [" ", "a" * 100_001])
def test_a_refused_message_leaves_no_trace(open_chat, text):
    chat = open_chat()
    with pytest.raises(KgchatError, match="The message is"):
        chat.say(text)
    assert chat.history == []


def test_users_text_is_neither_markup_nor_an_escape(capsys):
    text = "[red]a[/INST] \x1b[2J :smile:"
    print_turn(
        Turn("answered", [Span("a", text, text, text, 1, 5, 6)], [Reply(text, True, 0)]), False
    )
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[red][a][/INST]  [2J :smile:" in shown


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ("{not json", "batch.jsonl:2 is not a dialogue (Invalid JSON"),
        ('{"messages": [{"role": "robot", "content": ""}]}', "messages.0.role"),
        ('{"messages": [], "pool": [{"title": "T"}]}', 'either "text" or "sentences"'),
        ("", 'has a "pool"'),
    ],
)
def test_a_bad_batch_is_refused_before_any_answer(refused, second_line, cause):
    Path("batch.jsonl").write_text('{"messages": []}\n' + second_line)
    assert cause in refused("ask", "--batch", "batch.jsonl")


def test_ask_needs_a_message_and_a_pool(refused, notes):
    assert "a message or --batch" in refused("ask", "--pool", notes)
    assert "--pool FILE" in refused("ask", QUESTION)


def test_the_copied_share_is_the_gates_term_of_the_mixture(open_chat, monkeypatch):
    decode, decoded = Generator.decode, []

    def with_the_gate_half_open(*arguments):
        states, alpha, gate, past = decode(*arguments)
        decoded.append(alpha[0])
        return states, alpha, 0 * gate + 0.5, past

    chat, reply = open_chat(), "The otter eats eels."
    writer, sentence = chat._responder.colv.writer, chat.documents.sample[1]
    prompt = writer.encode(Context(()), Knowledge(sentence, 10, 14))
    monkeypatch.setattr(Generator, "decode", with_the_gate_half_open)
    tokens = writer.copied(prompt, reply)
    assert "".join(token.text for token in tokens) == reply
    (place,) = [place for place, token in enumerate(tokens) if token.copied is not None]
    (nats,) = writer.surprisals(prompt, [reply])
    assert tokens[place].text == " eats"
    # The span is this one token, so all the copy attention is on it.
    assert decoded[0][place].max() == pytest.approx(1)
    assert tokens[place].copied == pytest.approx(0.5 / np.exp(-nats[place]), rel=1e-4)


def test_the_command_line_starts_without_the_model_libraries():
    code = "import sys, kgchat.cli.app; print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
