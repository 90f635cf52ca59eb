"""The five files of Wizard of Wikipedia in their official shape and proportions, with made-up text.

    python benchmarks/wow_shape.py OUT [--dialogues 18430] [--seed 0]

OUT is a folder or a .tgz. At the official 18,430 training dialogues, train.json is about 1 GB.
"""

import argparse
import json
import random
import tarfile
from itertools import accumulate, product
from pathlib import Path
from tempfile import TemporaryDirectory

TRAINING_DIALOGUES = 18_430
DIALOGUES = {
    "train.json": TRAINING_DIALOGUES,
    "valid_random_split.json": 981,
    "valid_topic_split.json": 967,
    "test_random_split.json": 965,
    "test_topic_split.json": 968,
}
DIALOGUES_A_TOPIC = 15
ARTICLES_A_TOPIC = 100  # so a passage comes back in about nine turns, most of them on one topic
RETRIEVED = 7
CANDIDATE_REPLIES = 100  # on each turn outside train.json
NO_KNOWLEDGE = {"no_passages_used": "no_passages_used"}

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
WORDS = [
    *["the", "of", "and", "in", "a", "is", "to", "as", "was", "by", "with", "for", "that", "it"],
    *map("".join, product(SYLLABLES, SYLLABLES[::3], ["", "n", "st", "ling", "mé", "rton"])),
]
ZIPF = list(accumulate(1 / rank for rank in range(5, 5 + len(WORDS))))


class Writer:
    def __init__(self, dialogues: int, seed: int) -> None:
        self.rng = random.Random(seed)
        self.seen_topics = max(1, dialogues // DIALOGUES_A_TOPIC)
        # Sentences are slices of one long text, which is much faster than drawing each word.
        self.text = self.rng.choices(WORDS, cum_weights=ZIPF, k=min(500_000, 2_000 * dialogues))
        self.articles: dict[int, tuple[str, list[str]]] = {}
        self.small_talk = [self.sentence(6, 22) for _ in range(10 * CANDIDATE_REPLIES)]

    def sentence(self, shortest: int, longest: int) -> str:
        start = self.rng.randrange(len(self.text) - longest)
        words = self.text[start : start + self.rng.randint(shortest, longest)]
        return " ".join(words).capitalize() + "."

    def article(self, number: int) -> tuple[str, list[str]]:
        if number not in self.articles:
            size = self.rng.randint(2, 8) if number % ARTICLES_A_TOPIC else self.rng.randint(6, 12)
            title = f"{self.sentence(2, 3)[:-1]} {number}"
            self.articles[number] = title, [self.sentence(9, 33) for _ in range(size)]
        return self.articles[number]

    def dialogue(self, file: str) -> dict:
        rng = self.rng
        topic = rng.randrange(self.seen_topics)
        if "topic" in file:
            topic = self.seen_topics + topic // 20
        first = topic * ARTICLES_A_TOPIC
        title, passage = self.article(first)
        wizard = rng.randrange(2)  # the wizard's place in each pair of turns
        turns: list[dict] = []
        for number in range(rng.choice([8, 10] if wizard else [8, 9, 10])):
            role = "Wizard" if number % 2 == wizard else "Apprentice"
            turn = {"speaker": f"{number % 2}_{role}", "text": self.sentence(6, 22)}
            if role == "Wizard":
                turn |= self.choice(title, passage, turns[-2:])
            if file != "train.json":
                turn["candidate_responses"] = rng.sample(self.small_talk, CANDIDATE_REPLIES)
            near = rng.sample(range(first, first + ARTICLES_A_TOPIC), RETRIEVED - 1)
            anywhere = rng.randrange(self.seen_topics * ARTICLES_A_TOPIC)
            found = [self.article(article) for article in [*near, anywhere]]
            turn["retrieved_passages"] = [dict([article]) for article in found]
            turn["retrieved_topics"] = [name for name, _ in found]
            turns.append(turn)
        return {
            "chosen_topic": title,
            "persona": self.sentence(5, 10).lower(),
            "wizard_eval": rng.randint(1, 5),
            "dialog": turns,
            "chosen_topic_passage": passage,
        }

    def choice(self, title: str, passage: list[str], before: list[dict]) -> dict:
        """The wizard's sentence, and a reply that repeats a part of it."""
        draw, origin = self.rng.random(), "chosen"
        if draw < 0.06:
            return {"checked_sentence": NO_KNOWLEDGE, "checked_passage": NO_KNOWLEDGE}
        if draw < 0.4 and before:
            turn = self.rng.choice(before)
            origin = "self" if "Wizard" in turn["speaker"] else "partner"
            ((title, passage),) = self.rng.choice(turn["retrieved_passages"]).items()
        index = min(self.rng.randrange(len(passage)), self.rng.randrange(len(passage)))
        key = title.replace(" ", "_")
        return {
            "text": f"{self.sentence(4, 10)} {' '.join(passage[index].split()[:11])}",
            "checked_sentence": {f"{origin}_{key}_{index}": passage[index]},
            "checked_passage": {f"{origin}_0_{key}": title},
        }


def write(out: Path, dialogues: int = TRAINING_DIALOGUES, seed: int = 0) -> Path:
    """A folder, or an archive if `out` ends in .tgz. The other splits shrink with training's."""
    if out.suffix == ".tgz":
        with TemporaryDirectory(dir=out.parent) as scratch:
            folder = write(Path(scratch), dialogues, seed)
            with tarfile.open(out, "w:gz", compresslevel=1) as archive:
                for file in DIALOGUES:
                    archive.add(folder / file, file)
        return out
    out.mkdir(parents=True, exist_ok=True)
    writer = Writer(dialogues, seed)
    for file, official in DIALOGUES.items():
        with (out / file).open("w", encoding="utf-8") as stream:
            for number in range(max(1, official * dialogues // TRAINING_DIALOGUES)):
                stream.write((", " if number else "[") + json.dumps(writer.dialogue(file)))
            stream.write("]")
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--dialogues", type=int, default=TRAINING_DIALOGUES)
    parser.add_argument("--seed", type=int, default=0)
    print(write(**vars(parser.parse_args())))
