"""What each relation holds, worked out from its name and its values."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from kgchat.knowledge.kb import headers
from kgchat.knowledge.kb.graph import Graph
from kgchat.knowledge.kb.quantities import (
    SCALE,
    SCALES,
    UNITS,
    Quantity,
    decimal_commas,
    exact,
    quantity,
    years,
)
from kgchat.knowledge.words import terms

Sort = Literal["name", "alias", "number", "date", "yes_no", "text"]

SAMPLE = 24  # values that decide a relation's sort
MOST = 0.75
LONG_TEXT_TERMS = 9  # on average; a Chinese character is half a term
_ABLE = ["支持", "可以", "允许", "包含", "提供", "需要"]
YES = frozenset(["yes", "true", "y", "是", "有", *_ABLE])
NO = frozenset(["no", "false", "n", "否", "无", "没有", *(f"不{word}" for word in _ABLE)])
_ALIAS = re.compile(
    r"alias(es)?|aka|also known as|nicknames?|synonyms?|abbreviation"
    r"|(other|alt|alternate|alternative|original|short) (name|title)s?"
    r"|别名|别称|又名|简称|昵称|原名|[其][它他]译?名|[中外英]文名称?"
)
_DATED = re.compile(
    r"\b(year|yr|date|born|birth|died|since|vintage|debut|built|release)|ed\b|年|日期|时间"
)
_SHORT_SCALES = {"m": 1e6, "b": 1e9, "000s": 1e3, "000": 1e3}
_SCALE_IN_UNIT = re.compile(
    rf"(?<![a-z]){SCALE}|'?000s?"
    r"|(?:(?<=[$€£])|(?<=[$€£] )|(?<=usd |eur ))[mb]$|^[mb](?= ?(?:[$€£]|usd|eur))"
)
_BRACKETED = re.compile(r"\s*[(\[（](.+)[)\]）]\s*$")


@dataclass(frozen=True, eq=False)
class Relation:
    graph: Graph
    number: int
    label: str  # its name in plain words: "release_year" is "release year"
    stated_unit: str  # as its name gives it: "Price (USD)", "weight_kg"
    sort: Sort
    example: int  # one of its facts

    @property
    def ordered(self) -> bool:
        return self.sort in ("number", "date")

    @cached_property
    def is_role(self) -> bool:
        """Like `director` and `author`: people, of something that is no person."""
        return headers.topic(self.label) in headers.ROLES

    @cached_property
    def facts(self) -> np.ndarray:
        return self.graph.facts_with(self.number)

    @cached_property
    def many(self) -> bool:
        """Whether subjects often have several values."""
        return len(self.facts) > 1.2 * len(np.unique(self.graph.subjects[self.facts]))

    @cached_property
    def links_its_subjects(self) -> bool:
        """Like `manager`, whose objects have managers too: a question can run either way."""
        graph = self.graph
        return bool(np.isin(graph.objects[self.facts], graph.subjects[self.facts]).mean() > 0.3)

    @cached_property
    def unit(self) -> str:
        """What `amounts` are in."""
        if self.sort != "number":
            return ""
        written = Counter(q.unit for q in map(quantity, _sample(self.graph, self.number)) if q)
        named = (word for word in self.label.split() if len(word) > 3 and word in UNITS)
        in_label = next((word for word in named if word.endswith("s")), "")  # "weekly hours"
        if written["m"] and (written["h"] or written["min"]):
            return "min"
        return written.most_common(1)[0][0] or self._stated.unit or in_label

    @cached_property
    def amounts(self) -> np.ndarray:
        """A number for each of `facts`; NaN where the value is none. A date is its year."""
        values, places = np.unique(self.graph.objects[self.facts], return_inverse=True)
        texts = [self.graph.names[value] for value in values]
        if self.sort == "date":
            return np.array(years(texts), dtype=float)[places]
        # A column with only the likes of "1.250" is written as the other columns are.
        comma = (decimal_commas(texts) or _decimal_commas_in(self.graph)) > 0
        return np.array([self._amount(text, comma) for text in texts], dtype=float)[places]

    @cached_property
    def span(self) -> tuple[float, float]:
        return float(np.nanmin(self.amounts)), float(np.nanmax(self.amounts))

    def shown(self, value: str) -> str:
        unit = self.stated_unit if value[-1].isdigit() and value[0] not in "$€£¥" else ""
        return unit + value if unit in ("", *"$€£¥") else f"{value} {unit}"

    @cached_property
    def _stated(self) -> Quantity:
        """One of the column's bare numbers: "(USD millions)" makes it a million dollars."""
        text = self.stated_unit.lower()
        if text in UNITS or not (scale := _SCALE_IN_UNIT.search(text)):
            return Quantity(1, text)
        unit = re.sub(r"\b(?:in|of)\b", "", text[: scale.start()] + text[scale.end() :]).strip()
        return Quantity(_SHORT_SCALES.get(scale[0].lstrip("'")) or SCALES[scale[0]], unit)

    def _amount(self, text: str, decimal_comma: bool) -> float | None:
        if not (found := quantity(text, decimal_comma)):
            return None
        return found.to(self.unit) if found.unit else exact(found.value * self._stated.value)


def relation_of(graph: Graph, number: int) -> Relation:
    label, unit = plain_words(graph.relations[number])
    sort = _sort(label, _sample(graph, number))
    if unit and sort != "number":
        label, unit = f"{label} ({unit})", ""
    return Relation(graph, number, label, unit, sort, int(graph.facts_with(number)[0]))


def _sample(graph: Graph, relation: int) -> list[str]:
    facts = graph.facts_with(relation)
    return [graph.names[node] for node in graph.objects[facts[:: len(facts) // SAMPLE + 1]]]


@lru_cache(maxsize=1)
def _decimal_commas_in(graph: Graph) -> int:
    return sum(decimal_commas(_sample(graph, number)) for number in range(len(graph.relations)))


def plain_words(name: str) -> tuple[str, str]:
    unit = ""
    if (bracketed := _BRACKETED.search(name)) and bracketed.start():
        name, unit = name[: bracketed.start()], bracketed[1]
    if "://" in name:
        name = re.split("[/#]", name.rstrip("/"))[-1]
    parts = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", name).split() or [name]
    if not unit and len(parts) > 1 and parts[-1].lower() in UNITS and _is_unit(parts):
        unit = parts.pop()
        unit = unit.upper() if unit in ("usd", "eur", "gbp", "cny", "gb", "mb") else unit
        parts = parts[:-1] if parts[-1] == "in" and len(parts) > 1 else parts
    if len(parts) > 1 and parts[0].lower() in ("has", "is"):
        parts = parts[1:]
    if len(parts) > 1 and parts[-1].lower() in ("id", "ids") and parts[-1].islower():
        parts = parts[:-1]
    acronym = re.compile(r"[A-Z]{2,4}s?|.*[a-z][A-Z].*")
    return " ".join(part if acronym.fullmatch(part) else part.lower() for part in parts), unit


def _is_unit(parts: list[str]) -> bool:
    """The last word is no unit in "release year" or "price per kg"."""
    return parts[-2].lower() != "per" and parts[-1].lower() not in ("year", "month", "week", "day")


def _sort(label: str, values: list[str]) -> Sort:
    enough = MOST * len(values)
    if _ALIAS.fullmatch(label):
        return "alias"
    if all(value.lower() in YES | NO for value in values):
        return "yes_no"
    if sum(value[:1].isdigit() or value[-1:].isdigit() for value in values) >= enough:
        dates = [year for year in years(values) if year]
        bare = all(value.removesuffix(".0").isdigit() for value in values)
        if len(dates) >= enough and (not bare or (_DATED.search(label) and max(dates) < 2200)):
            return "date"
    amounts = [amount for amount in map(quantity, values) if amount]
    # "221 Baker Street" is a number and some words, but the words differ from row to row.
    kinds = Counter(UNITS[q.unit].dimension if q.unit in UNITS else q.unit for q in amounts)
    if kinds["time"]:  # "45m" is then no length
        kinds["time"] += kinds.pop("length", 0)
    if kinds and kinds.most_common(1)[0][1] >= enough:
        return "number"
    size = sum(1 if term.isascii() else 0.5 for value in values for term in terms(value))
    return "text" if size > LONG_TEXT_TERMS * len(values) else "name"
