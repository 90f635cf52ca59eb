"""Seeded inputs of any size for the speed benchmark."""

import random
import re
from collections.abc import Iterator
from itertools import accumulate, cycle, islice
from pathlib import Path

from tables import ROOT

from kgchat.data.datasets import DataSet
from kgchat.knowledge.pool import pool_of

HELPDESK = DataSet.in_folder(ROOT / "datasets" / "helpdesk")
SENTENCES_IN_FILE = 10_000
GENRES = ["comedy", "drama", "horror", "western", "musical", "thriller", "romance", "war"]


def invented(rng: random.Random) -> str:
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(4))


def conversations() -> list[list[str]]:
    """The users' side of the test split."""
    return [dialogue.context().said_by("user")[::-1] for dialogue in HELPDESK.read("test")]


def sentences(count: int) -> Iterator[tuple[str, str]]:
    """(title, sentence): the test split's documents, then the others', again and again.

    Each copy has some words replaced from a Zipfian vocabulary, so no two are alike.
    """
    rng = random.Random(0)
    pools = (d.pool for split in ("test", "train") for d in HELPDESK.read(split))
    originals = pool_of(dict.fromkeys(passage for pool in pools for passage in pool))
    vocabulary = [invented(rng) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(10, 50_010)))

    def varied(word: re.Match) -> str:
        return rng.choices(vocabulary, cum_weights=weights)[0] if rng.random() < 0.4 else word[0]

    for number, sentence in enumerate(islice(cycle(originals), count)):
        is_copy = number >= len(originals)
        yield (
            sentence.title,
            re.sub(r"\b[a-z]{4,}", varied, sentence.text) if is_copy else sentence.text,
        )


def write_pool(folder: Path, count: int) -> Path:
    folder.mkdir()
    remaining = sentences(count)
    for number in range(0, count, SENTENCES_IN_FILE):
        lines, heading = [], None
        for title, text in islice(remaining, SENTENCES_IN_FILE):
            lines += [f"\n# {title}\n\n"] * (title != heading) + [f"{text}\n"]
            heading = title
        (folder / f"{number}.md").write_text("".join(lines), "utf-8")
    return folder


def write_triples(path: Path, count: int) -> list[list[str]]:
    """Invented films, with eight facts each. Returns conversations about them."""
    rng = random.Random(0)
    films, people = (
        [f"{invented(rng)} {invented(rng)}".title() for _ in range(size)]
        for size in (count // 8, count // 8)
    )
    with path.open("w", encoding="utf-8") as file:
        for film in films:
            roles = ["director", "writer", "cast", "cast", "cast"]
            facts = [*zip(roles, rng.sample(people, 5), strict=True), ("genre", rng.choice(GENRES))]
            facts += [("release_year", rng.randint(1930, 2020)), ("minutes", rng.randint(70, 200))]
            file.writelines(f"{film}|{relation}|{value}\n" for relation, value in facts)
    return [
        [
            f"Who directed {film}?",
            "When was it released?",
            "Is there any film like it?",
            f"How many {rng.choice(GENRES)} films came out before {rng.randint(1950, 2010)}?",
        ]
        for film in rng.sample(films, 15)
    ]
