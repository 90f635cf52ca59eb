"""Small knowledge bases, invented from a domain file."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from kgchat.knowledge.words import FUNCTION_WORDS

FOLDER = Path(__file__).parent
ORDERED = ("number", "year")
NAMED = ("name", "person", "category")
SUFFIXES = ["2", "6", "12", "Max", "Mini", "Plus", "Classic"]
SYLLABLES = "ka lo mi ran tes vor bel qui zan dor fi na sul gre pha ix om ur ay ston wick ber ly"


def load(path: Path) -> dict:
    return yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)


@dataclass(frozen=True)
class Stock:
    """What all the domains of one language hold, to borrow from."""

    language: str
    names: list[str]
    people: list[str]
    common_words: list[str]  # as often as the wordings use them
    relations: list[dict]
    personal: list[dict]  # the relations of people

    @classmethod
    def of(cls, language: str, domains: list[dict], frames: dict[str, list[str]]) -> "Stock":
        relations = [relation for domain in domains for relation in domain["relations"]]
        wordings = [text for r in relations for text in r["ask"]]
        wordings += 3 * [text for texts in frames.values() for text in texts]
        word = r"[a-z]{2,}" if language == "en" else r"[\u4e00-\u9fff]{2}"
        spoken = re.findall(word, re.sub(r"\{\w+\}", " ", " ".join(wordings)).lower())
        return cls(
            language,
            [name for domain in domains for name in domain["names"]],
            [value for r in relations if r["type"] == "person" for value in r["values"]],
            [w for w in spoken if w not in FUNCTION_WORDS]
            + ["it", "her", "us", "them"] * (language == "en") * 40,
            relations,
            [r for domain in domains if domain["person"] for r in domain["relations"]],
        )

    def invented(self, rng: random.Random) -> str:
        if self.language == "zh":
            return (
                "".join(
                    rng.choice(rng.choice(self.names)) for _ in range(rng.randint(2, 5))
                ).strip()
                or "甲"
            )
        words = ("".join(rng.sample(SYLLABLES.split(), rng.randint(2, 3))) for _ in range(2))
        return " ".join(list(words)[: rng.randint(1, 2)]).title()

    def everyday_name(self, rng: random.Random) -> str:
        """Like the films Up and It."""
        return rng.choice(self.common_words).title()


@dataclass
class Column:
    spec: dict
    header: str
    present: bool  # users ask about the absent ones too
    values: list[str]

    @property
    def type(self) -> str:
        return self.spec["type"]


@dataclass
class World:
    domain: dict
    columns: list[Column]
    records: list[dict]

    @property
    def content(self) -> dict:
        return {self.domain["kinds"][0]: self.records}

    def values_of(self, record: dict, column: Column) -> list[str]:
        held = record.get(column.header, [])
        return held if isinstance(held, list) else [held]


def invent(domain: dict, stock: Stock, rng: random.Random) -> World:
    names = rng.sample(domain["names"], rng.randint(5, 9))
    names += rng.sample(stock.people if domain["person"] else stock.names, 2)
    names.append(stock.invented(rng))
    if rng.random() < 0.5:
        names += [stock.everyday_name(rng) for _ in range(3)]
    if rng.random() < 0.2:
        series = stock.invented(rng).split()[0]
        names += [f"{series} {suffix}" for suffix in rng.sample(SUFFIXES, rng.randint(2, 4))]
    names = list({name.lower(): name for name in names}.values())
    share = rng.uniform(0.45, 0.9)
    people = rng.sample(stock.people, 2)
    columns = [_column(spec, names, people, share, stock, rng) for spec in domain["relations"]]
    headers = [column.header.lower() for column in columns]
    for place, column in enumerate(columns):
        column.present &= headers.index(headers[place]) == place
    rng.shuffle(columns)
    records = [{"name": name} for name in names]
    for record in records:
        for column in columns:
            options = [value for value in column.values if value != record["name"]]
            if column.present and rng.random() > 0.04:
                count = rng.randint(1, 3) if column.spec.get("many") else 1
                chosen = rng.sample(options, min(count, len(options)))
                record[column.header] = chosen if column.spec.get("many") else chosen[0]
    return World(domain, columns, records)


def _column(
    spec: dict, names: list[str], people: list[str], share: float, stock: Stock, rng: random.Random
) -> Column:
    values = [str(value) for value in spec.get("values", [])]
    if spec["type"] == "link":
        values = rng.sample(names, 4)
    elif spec["type"] == "yes_no":
        values = rng.choice(
            [["yes", "no"], ["true", "false"]] + [["是", "否"]] * 3 * (stock.language == "zh")
        )
    elif spec["type"] == "person":
        values = [*values[:4], *people]  # the same people in several roles
    elif spec["type"] == "name" and rng.random() < 0.3:
        values.append(stock.invented(rng))
    elif spec["type"] == "category" and rng.random() < 0.2:
        values.append(stock.everyday_name(rng).lower())
    header = rng.choice(spec["columns"])
    present = rng.random() < share and header.lower() not in ("name", "title", "id", "名称")
    return Column(spec, header, present, values)
