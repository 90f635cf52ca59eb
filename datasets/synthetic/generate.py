"""Write synthetic dialogues over invented knowledge bases, as a data set for `kgchat train`.

    python datasets/synthetic/generate.py en OUT [--dialogues 9000]

The `valid` split holds out whole domains, with all their relations.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from answers import Answerer
from domains import FOLDER, Stock, invent, load
from phrases import Phrases
from questions import Asker

from kgchat.data.dialogue import Dialogue, Message, Query
from kgchat.errors import KgchatError
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import graph_of

HELD_OUT_EVERY = 10


def dialogues(language: str, split: str, count: int) -> Iterator[Dialogue]:
    def share(items: list) -> list:
        held_out = items[HELD_OUT_EVERY // 2 :: HELD_OUT_EVERY]
        return held_out if split == "valid" else [item for item in items if item not in held_out]

    domains = share(list(map(load, sorted((FOLDER / language / "domains").glob("*.yaml")))))
    frames = load(FOLDER / language / "messages.yaml")
    templates = load(FOLDER / language / "replies.yaml")
    stock = Stock.of(language, domains, frames)
    for number in range(count):
        rng = random.Random(f"{split}-{number}")
        world = invent(domains[number % len(domains)], stock, rng)
        try:
            kb = KnowledgeBase(graph_of(world.content))
        except KgchatError:  # every column was dropped
            continue
        asker = Asker(Phrases(world, stock, rng), frames)
        answerer = Answerer(kb, language, templates, rng)
        messages = [m for _ in range(rng.randint(2, 6)) for m in exchange(asker, answerer)]
        yield Dialogue(id=f"{split}-{number}", kb=world.content, messages=messages)


def exchange(asker: Asker, answerer: Answerer) -> tuple[Message, Message]:
    act, asked = asker.ask()
    question = Message(role="user", content=asked.text, names=asked.names)
    query = Query(act=act, relations=asked.relations, operators=asked.operators)
    reply = answerer.reply(question, Message(role="assistant", content=None, query=query))

    # What a pronoun in the next message could mean. Where that is unclear, none is used.
    records = {record["name"]: record for record in asker.world.records}
    graph, column = answerer.scene.kb.graph, asker.column
    said = [graph.names[item.node] for s in answerer.plan.statements for item in s.items]
    listed = [records[name] for name in said if name in records]
    if answerer.plan.status != "chat":
        single = listed and (len(listed) == 1 or act == "recommend")
        asker.record = (
            (None if listed else asker.subject) if asker.subject or not single else listed[0]
        )
        named = column and column.type in ("person", "name") and len(said) == 1
        both_people = named and column.type == "person" and asker.world.domain["person"]
        asker.value = (column, said[0]) if named and not both_people else None
        asker.listed, asker.last_act = len(listed), act
    return question, reply


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("language", choices=["en", "zh"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--dialogues", type=int, default=9000)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for split, count in {"train": arguments.dialogues, "valid": arguments.dialogues // 20}.items():
        with (arguments.out / f"{split}.jsonl").open("w", encoding="utf-8") as lines:
            for dialogue in dialogues(arguments.language, split, count):
                print(dialogue.model_dump_json(exclude_defaults=True), file=lines)


if __name__ == "__main__":
    main()
