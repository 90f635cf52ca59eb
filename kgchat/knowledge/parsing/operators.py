"""Comparisons and superlatives: "under 500", "between 2 and 3 kg", "the cheapest", "比它轻".

Words give the direction. Which relation they are about is for the model to say.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from kgchat.knowledge.kb.quantities import Quantity
from kgchat.knowledge.parsing.degrees import BOUNDS, COMPARATIVES, DEGREES, SUPERLATIVES
from kgchat.knowledge.parsing.numerals import NUMBER, SMALL_NUMBER, read_number
from kgchat.knowledge.parsing.parse import Mention, Operator
from kgchat.knowledge.words import HAN

BLANK = "\ue000"  # stands in for each character of a name, so that "Before Sunrise" is no operator
USED = "\ue001"


class Form(NamedTuple):
    sign: int
    sense: str
    pattern: re.Pattern[str]


def _whole(pattern: str) -> re.Pattern[str]:
    """It neither starts nor ends inside an English word."""
    return re.compile(rf"(?:(?<![a-z])|(?![a-z]))(?:{pattern})(?:(?![a-z])|(?<![a-z]))", re.I)


def _english(frame: str, ending: str) -> Iterator[Form]:
    more, less = ("more", "less") if ending == "er" else ("most", "least")
    irregular = COMPARATIVES if ending == "er" else SUPERLATIVES
    for sign, sense, stems, long, _ in DEGREES:
        if stems:
            yield Form(sign, sense, _whole(frame.replace("@", f"(?:{stems}){ending}")))
        for turn, helper in ((1, more), (-1, less)) if long else ():
            yield Form(turn * sign, sense, _whole(frame.replace("@", f"{helper} (?:{long})")))
    for (sign, sense), words in irregular.items():
        yield Form(sign, sense, _whole(frame.replace("@", f"(?:{words})")))


def _chinese(frame: str) -> list[Form]:
    return [Form(d.sign, d.sense, _whole(frame.replace("@", f"(?:{d.chinese})"))) for d in DEGREES]


@cache
def _forms(frame: str, ending: str = "") -> list[Form]:
    """Compiled on first need: all of them together would take longer than a turn."""
    return list(_english(frame, ending) if ending else _chinese(frame))


_OPERAND = rf"(?:(?P<number>{NUMBER})|(?:the |an? )?(?P<rival>{BLANK}+|it\b|that\b|[它他她]|这.))"
_BETWEEN = _whole(
    rf"(?P<lead>between |from |在|介于)?(?P<low>{NUMBER}) ?(?:(?P<and>and|和)|to|[-–~到至]) ?"
    rf"(?P<high>{NUMBER})(?P<tail>之间)?"
)
_DECADE = _whole(
    r"(?:(?:(?P<before>before|prior to)|(?P<after>after)|(?P<since>since)) (?:the )?)?"
    r"['’]?(?P<year>(?:1\d|20)?\d0)(?:['’]?s|年代)(?:[以之]?(?:(?P<qian>前)|(?P<hou>后))(?!期))?"
)
_BOUNDED = [
    (sign, inclusive, _whole(pattern))
    for (sign, inclusive), (before, after) in BOUNDS.items()
    for pattern in (
        rf"(?:{before}) ?(?:the year |age |about )?(?P<number>{NUMBER})",
        rf"(?P<number>{NUMBER})(?: [a-z]+|[\u4e00-\u9fff]{{0,2}}?)?? ?(?:{after})",
    )
]
_THAN = rf"@(?: [\w-]+){{0,3}}? than {_OPERAND}"
_BI = rf"比[《“]?{_OPERAND}[^，。？?{BLANK}]{{0,7}}?@(?=[的吗呢些一点啊吧]|\W|$)"
_CHOOSING = _whole(r"which|or|vs|versus|who|of the two|哪|谁|还是")
_FIRST_FEW = _whole(
    r"(?:top ?|(?<!of )(?<!between )the |which |name |list |me |前|的)"
    rf"(?P<count>{SMALL_NUMBER})(?!\d|\.\d)"
)
_RUNNER_UP = _whole("(?P<second>second|2nd|第二)|third|3rd|第三")


def find_operators(text: str, names: Sequence[Mention]) -> list[Operator]:
    """`names` are the mentions that are not mere numbers."""
    for name in names:
        text = _blank(text, name.start, name.end, BLANK)
    found = []
    for operator in _comparisons(text, names):
        if USED not in text[operator.start : operator.end]:
            found.append(operator)
            text = _blank(text, operator.start, operator.end, USED)
    return found + list(_ranking(text))


def _comparisons(text: str, names: Sequence[Mention]) -> Iterator[Operator]:
    """They may overlap. The surer come first."""
    yield from _ranges(text)
    bounded = [
        Operator(*match.span(), sign, bounds=(read_number(match["number"]),), inclusive=inclusive)
        for sign, inclusive, pattern in _BOUNDED
        for match in pattern.finditer(text)
    ]
    yield from (operator for operator in bounded if operator.inclusive)
    english = _forms(_THAN, "er") if "than" in text.lower() else []
    for sign, sense, pattern in english + (_forms(_BI) if "比" in text else []):
        for match in pattern.finditer(text):
            if match["number"]:
                yield Operator(*match.span(), sign, sense, (read_number(match["number"]),))
            else:
                start, end = match.span("rival")
                pronoun = Mention(start, end, (), doubtful=True)
                rival = next((name for name in names if name.start == start), pronoun)
                yield Operator(*match.span(), sign, sense, rival=rival)
    yield from (operator for operator in bounded if not operator.inclusive)


def _ranges(text: str) -> Iterator[Operator]:
    for match in _BETWEEN.finditer(text):
        low, high = read_number(match["low"]), read_number(match["high"])
        if not match["and"] or match["lead"] or match["tail"]:
            scaled = read_number(match["low"] + re.sub("^[^a-zA-Z万亿]*", "", match["high"]))
            low = scaled if scaled.value <= high.value else low  # "1 to 3 million"
            bounds = (Quantity(low.value, low.unit or high.unit), high)
            yield Operator(*match.span(), 0, bounds=bounds, inclusive=True)
    for match in _DECADE.finditer(text):
        first = int(match["year"])
        first += 0 if first > 100 else 1900 if first > 20 else 2000
        last = first + (99 if first % 100 == 0 and first < 2000 else 9)
        if match["before"] or match["qian"]:
            yield Operator(*match.span(), -1, bounds=(Quantity(first),))
        elif match["after"] or match["hou"]:
            yield Operator(*match.span(), 1, bounds=(Quantity(last),))
        elif match["since"]:
            yield Operator(*match.span(), 1, bounds=(Quantity(first),), inclusive=True)
        else:
            bounds = (Quantity(first), Quantity(last))
            yield Operator(*match.span(), 0, bounds=bounds, inclusive=True)


def _ranking(text: str) -> Iterator[Operator]:
    in_chinese = HAN.search(text)
    forms = (_forms("(?:最|更|比较|较|第[二三])@") if in_chinese else []) + _forms("@", "est")
    if _CHOOSING.search(text):
        forms += _forms("@", "er") + (_forms("(?<=哪[个部款本座家种]|.谁)@") if in_chinese else [])
    for sign, sense, pattern in forms:
        if match := pattern.search(text):
            places = (0, 1)
            if runner_up := _RUNNER_UP.search(text, max(0, match.start() - 8), match.end()):
                places = (1, 2) if runner_up["second"] else (2, 3)
            elif few := _FIRST_FEW.search(text):
                places = (0, int(read_number(few["count"]).value))
            yield Operator(*match.span(), sign, sense, places=places)
            return


def _blank(text: str, start: int, end: int, filler: str) -> str:
    return text[:start] + filler * (end - start) + text[end:]
