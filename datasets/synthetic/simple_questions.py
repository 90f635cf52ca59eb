"""SimpleQuestions (Bordes et al. 2015) as a data set: real wordings of many relations.

    python datasets/synthetic/simple_questions.py QUESTIONS.tsv.gz OUT

The input has lines of `question<TAB>relation` and no KB. So each question's run of rare words is
taken for its entity, and the entity gets an invented record with that relation and others like it.
"""

import argparse
import gzip
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from domains import FOLDER, Stock, load

from kgchat.data.dialogue import Dialogue, Message, Query

RARE = 25  # a word in fewer questions is part of a name
PER_RELATION = 14
LEFT_OUT = 0.2  # of the asked relations, so that the right answer is "I don't know"


def frames_by_relation(path: Path) -> dict[str, list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        pairs = [line.rstrip("\n").split("\t") for line in lines]
    seen = Counter(word for text, _ in pairs for word in set(re.findall(r"\w+", text.lower())))
    frames = defaultdict(dict)
    for text, relation in pairs:
        own = {word[:4] for word in re.findall("[a-z]+", relation)}
        words = re.finditer(r"\w+", text.lower())
        rare = [word for word in words if seen[word[0]] < RARE and word[0][:4] not in own]
        if rare and text[rare[0].start() : rare[-1].end()].count(" ") < 5:
            frame = f"{text[: rare[0].start()]}\0{text[rare[-1].end() :]}".strip()
            if frame.count(" ") > 2:
                frames[relation][frame] = None
    return {relation: list(found)[:PER_RELATION] for relation, found in frames.items()}


def dialogue(frame: str, relation: str, others: list[str], stock: Stock, rng: random.Random):
    name, asked = rng.choice(stock.names), relation.rpartition("/")[2]
    shared = set(asked.split("_")) - {"of", "in", "this", "with"}
    columns = [other.rpartition("/")[2] for other in rng.sample(others, min(6, len(others)))]
    columns = [column for column in columns if shared.isdisjoint(column.split("_"))]
    held = rng.random() > LEFT_OUT or not columns
    record = {column: stock.invented(rng) for column in columns + [asked] * held} | {
        "id": name,
        "name": name,
    }
    start = frame.index("\0")
    question = Message(
        role="user", content=frame.replace("\0", name), names=[(start, start + len(name), "name")]
    )
    query = Query(act="lookup", relations=[(name, asked, False)] * held)
    reply = Message(role="assistant", content=None, query=query)
    return Dialogue(kb=[record], messages=[question, reply])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    stock = Stock.of("en", list(map(load, sorted(FOLDER.glob("en/domains/*.yaml")))), {})
    frames, rng = frames_by_relation(arguments.questions), random.Random(0)
    splits = defaultdict(list)
    for number, (relation, asked) in enumerate(sorted(frames.items())):
        if relation.rpartition("/")[2] in ("id", "name", "title"):
            continue
        siblings = [other for other in frames if other.split("/")[:2] == relation.split("/")[:2]]
        others = [o for o in siblings + rng.sample(sorted(frames), 3) if o != relation]
        split = "train" if number % 12 else "valid"  # whole relations are held out
        splits[split] += (dialogue(frame, relation, others, stock, rng) for frame in asked)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for split, dialogues in splits.items():
        lines = (f"{d.model_dump_json(exclude_defaults=True)}\n" for d in dialogues)
        (arguments.out / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
