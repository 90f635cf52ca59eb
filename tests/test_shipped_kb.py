"""The shipped NKD checkpoints, end to end, on the bundled KB and on KBs that they never saw."""

import json
import re
from pathlib import Path

import pytest

from kgchat import Chat
from kgchat.chat.chat import open_kb
from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.data.dialogue import Context, Utterance
from kgchat.knowledge.documents import Documents
from kgchat.paths import BUNDLED

BACKEND = "onnx"
DEV = Path(__file__).parents[1] / "benchmarks" / "cases" / "dev"
KAYAKS = """Name,Brand,Style,Price (USD),Weight (kg),Made in
Otter 10,Fjordline,touring,900,21,Norway
Otter 12,Fjordline,touring,1200,24,Norway
Minnow,Brackwater,folding,450,9,Canada
Rapid,Brackwater,whitewater,780,17,Canada
Driftwood,Okari,folding,390,11,Japan
"""
TEAPOTS = """名称,品牌,材质,价格（元）,产地
西施壶,云隐,紫砂,680,宜兴
石瓢壶,云隐,紫砂,920,宜兴
冰裂壶,青岚,青瓷,260,龙泉
提梁壶,青岚,铸铁,430,苏州
"""


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """The last turn of a conversation, on models that are loaded once."""
    folder, responder = tmp_path_factory.mktemp("kbs"), Responder()
    kbs = {"movies": open_kb([BUNDLED / "kb" / "movies.json"])}
    for name, text in {"kayaks": KAYAKS, "茶壶": TEAPOTS}.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        kbs[name] = open_kb([folder / f"{name}.csv"])
    kbs |= {name: open_kb([DEV / f"{name}.csv"]) for name in ("cheeses", "houseplants")}

    def run(kb, script):
        said = []
        for message in script.split(" / "):
            said.append(Utterance("user", message))
            turn = responder.respond(
                Context(tuple(said)), kbs[kb], Documents(), TurnOptions(seed=0)
            )
            said.append(Utterance("assistant", turn.replies[0].text))
        return turn

    return run


def test_the_posters_conversation():
    chat = Chat(kb="movies.json", seed=0)
    turn = chat.say("Who is the director of the Titanic?")
    assert (turn.facts[0].text, turn.facts[0].used) == ("Titanic: director: James Cameron", True)
    assert len(turn.replies) == 3
    assert all("James Cameron" in reply.text and not reply.quoted for reply in turn.replies)
    turn = chat.say("Is there any film like it?")
    assert turn.entities[0].name == "Poseidon"
    assert "theme: ocean liner" in turn.entities[0].why
    assert all("Poseidon" in reply.text for reply in turn.replies)


@pytest.mark.parametrize(
    ("kb", "script", "said"),
    [
        ("movies", "who directed amelie", "Jeunet"),
        ("movies", "When did Jurasic Park come out?", "1993"),
        ("movies", "Who directed It?", "Muschietti"),
        ("movies", "Who directed Jaws? / how long is it?", "124"),
        ("movies", "Who directed Jaws? / and Psycho?", "Hitchcock"),
        ("movies", "Who directed Alien? / What else did he direct?", "Gladiator"),
        ("movies", "Who directed Scarface? / the 1983 one", "De Palma"),
        ("movies", "Did Spielberg direct Jaws?", "^Yes"),
        ("movies", "Did Tom Hanks direct Cast Away?", "^No.*Zemeckis"),
        ("movies", "Did Spielberg star in Jaws?", "^No.*Scheider"),
        ("movies", "Did Ridley Scott perform in Alien?", "^(?!Yes)"),
        ("movies", "hey, what's up? / Who directed Up?", "Docter"),
        ("movies", "Tell me about Jaws / what is it about?", "shark"),
        ("movies", "Who directed Jaws? / Who was in it? / What else did he direct?", "Spielberg"),
        ("movies", "Was Al Pacino in Scarface?", "^Yes.*1983"),
        ("movies", "films with Clint Eastwood", "cast"),
        ("cheeses", "What animal does Valdrin come from?", "goat"),
        ("cheeses", "What does Bruma cost?", "21"),
        ("kayaks", "How heavy is the Minnow?", r"\b9 kg"),
        ("kayaks", "kayaks made in Canada", "Minnow and Rapid"),
        ("kayaks", "What's the cheapest touring kayak?", "Otter 10"),
        ("kayaks", "how many under $800?", r"\b3\b"),
        ("kayaks", "how many under $800? / and under 400?", r"\b1\b"),
        ("kayaks", "Which are made in Canada? / which of those is the lightest?", "Minnow"),
        ("kayaks", "Which are not made in Norway?", "Minnow, Rapid and Driftwood"),
        ("kayaks", "Which is cheaper, Rapid or Otter 12?", "Rapid.*780|780.*Rapid"),
        ("茶壶", "西施壶多少钱？", "680"),
        ("茶壶", "西施壶多少钱？ / 那提梁壶呢？", "430"),
        ("茶壶", "最便宜的是哪个？", "冰裂壶"),
        ("茶壶", "有什么像西施壶一样的吗？", "石瓢壶"),
    ],
)
def test_every_reply_holds_the_answer(talk, kb, script, said):
    turn = talk(kb, script)
    assert turn.status == "answered"
    assert all(re.search(said, reply.text) for reply in turn.replies), turn.replies


@pytest.mark.parametrize(
    ("kb", "script"),
    [
        ("movies", "What was the budget of Titanic?"),
        ("movies", "Who directed Jaws? / Who directed Zorblax Returns?"),
        ("movies", "Who directed Jaws? / When was he born?"),
        ("movies", "What's the weather like?"),
        ("movies", "What did Roy Scheider direct?"),
        ("movies", "Who directed Alien Jaws?"),
        ("cheeses", "What milk is Valdrin made from? / what wine goes with it?"),
        ("houseplants", "What colour are the leaves of Velvet Arrow?"),
        ("houseplants", "When does Harlequin Vine flower?"),
        ("kayaks", "How much is the Otter 14?"),
        ("kayaks", "What colour is the Minnow?"),
        ("kayaks", "What is the average price?"),
        ("kayaks", "Which kayaks are made in Peru?"),
        ("茶壶", "西施壶的保修期是多久？"),
    ],
)
def test_what_the_kb_does_not_say_is_unknown(talk, kb, script):
    assert talk(kb, script).status == "unknown"


def test_namesakes_are_asked_about_and_small_talk_claims_nothing(talk):
    turn = talk("movies", "Who directed Scarface?")
    assert turn.status == "ambiguous"
    assert "Scarface (1932) or Scarface (1983)" in turn.replies[0].text
    assert talk("movies", "hello!").status == "chat"


def test_a_count_is_shown_as_a_fact_beside_those_counted(talk):
    count, *counted = talk("kayaks", "How many kayaks are made in Norway?").facts
    assert (count.relation, count.object, count.computed) == ("count", "2", True)
    assert {fact.subject for fact in counted if fact.used} == {"Otter 10", "Otter 12"}


def test_diffusion_meets_wishes_heeds_dislikes_and_offers_nothing_twice(talk):
    films = {film["id"]: film for film in json.loads((BUNDLED / "kb" / "movies.json").read_bytes())}
    script = "I don't like comedies / Recommend something with Tom Hanks"
    first, second = (
        [films[entity.id] for entity in talk("movies", text).entities if entity.used]
        for text in (script, f"{script} / seen those, anything else?")
    )
    assert first
    assert second
    assert not [film for film in second if film in first]
    assert all("Tom Hanks" in f["cast"] and "comedy" not in f["genre"] for f in first + second)


def test_a_kb_and_a_pool_share_one_conversation():
    chat = Chat(BUNDLED / "kb" / "lighthouse.md", kb="movies.json", seed=0)
    assert "Spielberg" in chat.say("Who directed Jaws?").replies[0].text
    assert "41 metres" in chat.say("How tall is the tower?").replies[0].text
    assert "1975" in chat.say("When was Jaws released?").replies[0].text


def test_a_chinese_pool_is_answered_by_quoting():
    Path("须知.txt").write_text(
        "图书馆每周一闭馆。每人最多可以借十本书。馆内禁止饮食。", encoding="utf-8"
    )
    chat = Chat("须知.txt")
    (reply,) = chat.say("一次能借几本书？").replies
    assert (reply.text, reply.quoted) == ("每人最多可以借十本书。", True)
    assert chat.say("明天天气怎么样？").status == "unknown"


def test_the_terminal_shows_facts_and_entities_as_text(kgchat):
    records = [{"name": n, "colour": "[bold]\x1b[31mred", "size": "big"} for n in ("Zed", "Yod")]
    Path("things.json").write_text(json.dumps([*records, {"name": "Wu", "colour": None}]))
    result = kgchat("ask", "--kb", "things.json", "What colour is Zed?")
    assert "1 empty field" in result.err
    assert "[Zed: colour: [bold] [31mred]" in result.out
    assert re.search(r"r\^e\n.*Yod  colour", result.out)
    assert "\x1b" not in result.out


def test_markers_and_escapes_in_a_fact_are_only_text(kgchat):
    value = "[/INST] red </s> \x1b[2J"
    records = [{"name": "Zed", "colour": value}, {"name": "Yod", "colour": "blue"}]
    Path("things.json").write_text(json.dumps(records))
    result = kgchat("ask", "--kb", "things.json", "--json", "What colour is Zed?")
    turn = json.loads(result.out)
    assert (turn["status"], turn["facts"][0]["object"]) == ("answered", value)
    assert all("[/INST] red" in reply["text"] for reply in turn["replies"])
    assert "\x1b" not in result.out + result.err
