"""The shipped checkpoint, end to end. The first run downloads its backbones."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny

from kgchat import Chat
from kgchat.chat.responder import Responder
from kgchat.data.dialogue import Context, Utterance, read_dialogues
from kgchat.data.evidence import locate
from kgchat.knowledge.documents import open_documents
from kgchat.knowledge.pool import pool_of
from kgchat.paths import BUNDLED

BACKEND = "onnx"
SAMPLE_POOL = BUNDLED / "kb" / "lighthouse.md"


@pytest.fixture(scope="module")
def opened():
    return Chat(SAMPLE_POOL, seed=0)


@pytest.fixture
def chat(opened):
    opened.reset()
    return opened


@pytest.fixture(scope="module")
def responder():
    return Responder().colv


def asked(message):
    return Context((Utterance("user", message),))


def selection(responder, message):
    return responder.selector(asked(message), open_documents([SAMPLE_POOL]).sample)


def test_a_question_gets_its_span_and_several_sampled_replies(chat):
    turn = chat.say("How tall is the tower?")
    assert "41 metres" in turn.spans[0].text
    assert turn.spans[0].source == "lighthouse.md:5"
    assert len(turn.replies) == 3
    assert all("41 metres" in reply.text and not reply.quoted for reply in turn.replies)


def test_a_conversation_moves_between_small_talk_answers_and_not_knowing(chat):
    messages = ["hello!", "how much is an adult ticket?", "and for a child?", "Who won the war?"]
    turns = [chat.say(message) for message in messages]
    assert [turn.status for turn in turns] == ["chat", "answered", "answered", "unknown"]
    assert "£9" in turns[2].replies[0].text


def test_sampling_z_k_gives_different_spans_for_an_open_message():
    turn = Chat(SAMPLE_POOL, seed=0, diverse=True).say("I love old lighthouses and seabirds.")
    assert len({reply.span for reply in turn.replies}) > 1


def test_z_r_varies_the_reply_under_greedy_decoding(responder):
    message = "When do the puffins arrive?"
    prompt = responder.writer.encode(asked(message), selection(responder, message).candidates[0])

    def replies(encoded):
        return set(responder.writer.draw(encoded, 12, np.random.default_rng(0), greedy=True))

    assert len(replies(prompt)) >= 3
    assert len(replies(prompt._replace(deviation=0 * prompt.deviation))) == 1


@pytest.mark.usefixtures("opened")
def test_with_no_network_a_warm_cache_answers_and_an_empty_one_says_why_not(tmp_path):
    def ask(**variables):
        command = [sys.executable, "-m", "kgchat", "ask", "--pool", SAMPLE_POOL, "How many steps?"]
        with socket.socket() as deaf:  # it holds a port, and refuses every connection
            deaf.bind(("127.0.0.1", 0))
            variables["HF_ENDPOINT"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            environment = os.environ | variables
            return subprocess.run(command, env=environment, capture_output=True, text=True)

    warm, empty = ask(), ask(HF_HUB_CACHE=str(tmp_path / "empty"))
    assert (warm.returncode, warm.stderr) == (0, "")
    assert "212" in warm.stdout
    assert empty.returncode == 1
    assert empty.stderr.splitlines()[-1].startswith("error: Cannot download the backbone")
    assert "Traceback" not in empty.stderr


@pytest.mark.usefixtures("opened")
def test_a_warm_start_imports_neither_torch_nor_transformers():
    script = (
        f"import sys, kgchat; kgchat.Chat({str(SAMPLE_POOL)!r}).say('How tall is it?');"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_turn_depends_on_its_seed_and_messages_alone(chat, kgchat):
    messages = ["How long is the crossing?", "Can I bring a dog?", "When do the puffins arrive?"]
    dialogues = [{"messages": [{"role": "user", "content": text}]} for text in messages]
    batch = tiny.write_jsonl(Path("batch.jsonl"), dialogues)
    result = kgchat("ask", "--batch", batch, "--pool", SAMPLE_POOL, "--seed", 0, "--json")
    assert result.out.splitlines()[-1] == chat.say(messages[-1]).to_json()


def test_tell_me_more_moves_on(chat):
    turns = [chat.say(text) for text in ("How tall is the tower?", "tell me more", "go on")]
    assert {turn.status for turn in turns} == {"answered"}
    assert len({turn.spans[0].sentence for turn in turns}) == 3


def test_int8_selects_as_float32_does(responder, monkeypatch):
    monkeypatch.setenv("KGCHAT_BACKEND", "torch")
    dialogues = read_dialogues(BUNDLED / "datasets" / "helpdesk" / "valid.jsonl")[::3]
    turns = [turn for each in dialogues for turn in each.labelled_turns() if turn.gold.evidence]

    def chance_of_gold(selector, turn):
        """Steadier than accuracy, which a few near ties would swing by points."""
        pool = pool_of(turn.passages)
        gold = {pool[span.sentence] for span in locate(turn.gold.evidence, pool)}
        found = selector(turn.context, pool)
        return np.dot(found.probabilities, [k.sentence in gold for k in found.candidates])

    fast, exact = (
        np.array([chance_of_gold(model.selector, turn) for turn in turns])
        for model in (responder, Responder().colv)
    )
    assert fast.mean() == pytest.approx(exact.mean(), abs=0.01)
    assert np.abs(fast - exact).mean() < 0.03


def test_the_int8_decoder_is_as_sure_as_float32(responder, monkeypatch):
    monkeypatch.setenv("KGCHAT_BACKEND", "torch")
    message, replies = "How tall is the tower?", ["It is 41 metres tall.", "The tower is red."]
    knowledge = selection(responder, message).candidates[0]
    fast, exact = (
        list(map(sum, writer.surprisals(writer.encode(asked(message), knowledge), replies)))
        for writer in (responder.writer, Responder().colv.writer)
    )
    assert fast == pytest.approx(exact, rel=0.1, abs=0.5)
