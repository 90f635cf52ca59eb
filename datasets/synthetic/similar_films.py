"""Requests for a film like another, over MetaQA's KB, as a data set for `kgchat train`.

    python datasets/synthetic/similar_films.py METAQA_KB.txt OUT

In ReDial people mostly answer with whatever is popular. Here the right films are those that share
the most with the one named, which is what "like it" asks for.
"""

import argparse
import random
import re
import shutil
from pathlib import Path

import numpy as np
from domains import FOLDER, load

from kgchat.data.dialogue import Dialogue, Message
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import read_kb

SIZES = {"train": 1000, "valid": 60}
MIN_FACTS = 14  # films with fewer have too few tags to be alike


def dialogue(kb: KnowledgeBase, film: int, frames: list[str], rng: random.Random) -> Dialogue:
    graph, frame = kb.graph, rng.choice(frames)
    likeness = kb.neighbours.values.like([film]).toarray()[0] * (graph.out_degree >= MIN_FACTS)
    best = [graph.ids[node] for node in np.argsort(-likeness)[:3] if node != film][:2]
    name, said = graph.names[film], []
    if "{e}" not in frame or rng.random() < 0.3:
        fact = rng.choice(graph.facts_of(film).tolist())
        asked = f"the {kb.relation(fact).label} of {name}"
        said = [f"What is {asked}?", f"{asked[0].upper()}{asked[1:]} is {kb.value(fact)}."]
        name = "it"
    noun = rng.choice(["film", "movie"])
    said.append(frame.format(e=name, kind=noun, kinds=f"{noun}s"))
    roles = ("user", "assistant", "user")
    messages = [Message(role=role, content=text) for role, text in zip(roles, said, strict=False)]
    return Dialogue(messages=[*messages, Message(role="assistant", content=None, entities=best)])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("kb", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    kb, rng = KnowledgeBase(read_kb([arguments.kb])), random.Random(0)
    frames = load(FOLDER / "en" / "messages.yaml")["similar"]
    frames = [frame for frame in frames if not re.search(r"\{(?!e\}|kind)", frame)]
    # The most tagged films are the best known, where what people mention together tempts most.
    films = np.argsort(-kb.graph.out_degree, kind="stable")[: sum(SIZES.values())].tolist()
    rng.shuffle(films)
    arguments.out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(arguments.kb, arguments.out / "kb.txt")
    for split, size in SIZES.items():
        dialogues = (dialogue(kb, films.pop(), frames, rng) for _ in range(size))
        lines = (f"{d.model_dump_json(exclude_defaults=True)}\n" for d in dialogues)
        (arguments.out / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
