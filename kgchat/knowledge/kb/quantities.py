"""Numbers with their units, and dates, as files and people write them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: float


def _units(dimension: str, sizes: dict[str, float]) -> dict[str, Unit]:
    return {
        name: Unit(dimension, size) for names, size in sizes.items() for name in names.split("|")
    }


UNITS = {
    **_units(
        "time",
        {
            "ms": 0.001,
            "sec|secs|second|seconds|秒": 1,
            "min|mins|minute|minutes|分钟": 60,
            "h|hr|hrs|hour|hours|小时|个小时|个钟头": 3600,
            "day|days|天": 86_400,
            "week|weeks|周": 604_800,
            "month|months|个月": 2_629_800,
            "year|years|yrs|岁": 31_557_600,
        },
    ),
    **_units(
        "mass",
        {
            "mg|毫克": 0.001,
            "g|gram|grams|克": 1,
            "oz|ounce|ounces": 28.35,
            "lb|lbs|pound|pounds|磅": 453.6,
            "斤": 500,
            "kg|kgs|kilo|kilos|kilogram|kilograms|千克|公斤": 1000,
            "ton|tons|tonne|tonnes|吨": 1e6,
        },
    ),
    **_units(
        "length",
        {
            "mm|millimetres|millimeters|毫米": 0.001,
            "cm|centimetres|centimeters|厘米|公分": 0.01,
            "inch|inches|英寸": 0.0254,
            "ft|foot|feet|英尺": 0.3048,
            "m|metre|metres|meter|meters|米": 1,
            "km|kilometre|kilometres|kilometer|kilometers|千米|公里": 1000,
            "mi|mile|miles|英里": 1609.3,
        },
    ),
    **_units("volume", {"ml|毫升": 0.001, "l|litre|litres|liter|liters|升": 1}),
    **_units("speed", {"km/h|kph|kmh": 1, "mph": 1.6093, "knots": 1.852, "m/s": 3.6}),
    **_units("data", {"kb": 1, "mb": 1000, "gb": 1e6, "tb": 1e9}),
    **_units("share", {"%|percent|pct": 1}),
    **_units("dollars", {"$|usd|dollar|dollars|bucks|美元|美金": 1}),
    **_units("euros", {"€|eur|euro|euros|欧元": 1}),
    **_units("sterling", {"£|gbp|quid|英镑": 1}),
    **_units("yuan", {"¥|cny|rmb|yuan|元|块|块钱|人民币": 1}),
    **_units("yen", {"jpy|yen|日元": 1}),
}
SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "millions": 1e6, "bn": 1e9, "billion": 1e9}
SCALES |= {"thousands": 1e3, "billions": 1e9, "mn": 1e6, "hundred": 100}
SCALES |= {"千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8, "万亿": 1e12}


def _any_of(names: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:[.,:]\d+)?|\.\d+"
UNIT = rf"(?:{_any_of(list(UNITS))})(?:(?<![a-z])|(?![a-z/]))"
SCALE = rf"(?:{_any_of(list(SCALES))})(?:(?<![a-z])|(?![a-z]))(?!克|米)"
_QUANTITY = re.compile(
    rf"(?:约|~|about )?(?P<sign>[-−])?(?P<money>[$€£¥])?\s*(?P<digits>{DIGITS})\s*"
    rf"(?P<scale>{SCALE})?\s*(?P<unit>[^\d]{{0,16}}?)\.?",
    re.IGNORECASE,
)
_FULL_WIDTH = {ord(mark) + 0xFEE0: mark for mark in ".,-%$"} | {0xFFE5: "¥"}
_SWAPPED_MARKS = str.maketrans(".,", ",.")
_MARKED = re.compile(r"\d[\d.,]*\d")
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?:[\s'’]\d{3})+(?!\d)")  # 12 000, 12'000
_POINTED = re.compile(r"\d\.\d{3}[.,]\d")  # 1.250,5 or 1.250.000
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}(?!\d))\d|(?:\b0|\d{4})\.\d|,\d{3}[.,]\d")
_EXPONENT = re.compile(r"[-+]?\d+(?:[.,]\d+)?[eE][-+]?\d\d?")
_HOURS_AND_MINUTES = re.compile(r"(\d+)\s*(?:h\w*|小时)\s*(\d+)\s*(?:m\w*|分钟?)", re.IGNORECASE)
_DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%Y年%m月%d日", "%Y年%m月", "%Y年", "%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%B %Y", "%b %Y", "%d.%m.%Y"),
]
_SLASHED = ("%d/%m/%Y", "%m/%d/%Y")


class Quantity(NamedTuple):
    value: float
    unit: str = ""  # in lower case; not always one of UNITS

    def to(self, unit: str) -> float | None:
        """Its value in another unit; None if it is of another dimension, or cannot be known."""
        ours, theirs = UNITS.get(self.unit), UNITS.get(unit)
        if not ours or not theirs:
            # A bare column might hold minutes or hours, grams or kilos: "hours" cannot be met.
            return None if not unit and self.unit in _NEVER_IMPLIED else self.value
        if self.unit.startswith("pound") and theirs.dimension == "sterling":
            return self.value
        same = ours.dimension == theirs.dimension
        if self.unit == "m" and theirs.dimension == "time":
            return Quantity(self.value, "min").to(unit)
        return exact(self.value * ours.size / theirs.size) if same else None


_NEVER_IMPLIED = {name for name, unit in UNITS.items() if unit == UNITS["hours"]}


def exact(value: float) -> float:
    """Without the float error that would put 12 inches just under 12 inches."""
    return float(f"{value:.12g}")


def decimal_commas(texts: Iterable[str]) -> int:
    """How many more of these numbers show "," to be their decimal mark than ".". "1,250" and
    "1.250" show neither."""
    return sum(
        bool(_DECIMAL_POINT.search(text.translate(_SWAPPED_MARKS)))
        - bool(_DECIMAL_POINT.search(text))
        for text in texts
        if ("," in text or "." in text) and quantity(text)
    )


def quantity(text: str, decimal_comma: bool = False) -> Quantity | None:
    """The text as one number, if that is all it is: "1,200", "$4.5 million", "194 minutes"."""
    text = _SPACED.sub(lambda found: re.sub(r"\D", "", found[0]), text.translate(_FULL_WIDTH))
    if decimal_comma or _POINTED.search(text):
        text = _MARKED.sub(lambda found: found[0].translate(_SWAPPED_MARKS), text)
    if _EXPONENT.fullmatch(text):
        return Quantity(exact(float(text.replace(",", "."))))
    if both := _HOURS_AND_MINUTES.fullmatch(text):
        return Quantity(60 * int(both[1]) + int(both[2]), "min")
    if not (match := _QUANTITY.fullmatch(text)):
        return None
    digits, unit = match["digits"], match["unit"].strip().lower()
    if ":" in digits:
        whole, sixtieths = digits.split(":")
        value = int(whole) + int(sixtieths) / 60
    else:
        value = float(re.sub(r",(?=\d{3}(?!\d))", "", digits).replace(",", "."))
    if (match["money"] and unit in ("m", "b")) or match["unit"] in ("M", "B"):
        value, unit = value * (1e6 if unit == "m" else 1e9), ""
    value = exact(value * SCALES.get((match["scale"] or "").lower(), 1))
    return Quantity(-value if match["sign"] else value, match["money"] or unit)


def years(texts: Sequence[str]) -> list[float | None]:
    """A column of dates as years with fractions. 3/4/2020 counts only if the column shows which
    is the day."""
    slashed = [text for text in texts if text.count("/") == 2 and text[-4:].isdigit()]
    orders = [form for form in _SLASHED if all(_year(text, [form]) for text in slashed)]
    formats = _DATE_FORMATS + (orders if len(orders) == 1 else [])
    return [_year(text, formats) for text in texts]


def _year(text: str, formats: Sequence[str]) -> float | None:
    if len(text := text.removesuffix(".0")) == 4 and text.isdecimal():
        return float(text)
    if len(text) < 32 and re.search(r"\d{4}", text):
        day = re.sub(r"[T ]\d\d:\d\d.*", "", text)
        for form in formats:
            with suppress(ValueError):
                date = datetime.strptime(day, form)
                return date.year + (date.month - 1) / 12 + (date.day - 1) / 372
    return None
