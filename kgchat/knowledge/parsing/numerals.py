"""Numbers in a message, in digits or in English or Chinese words."""

import re

from kgchat.knowledge.kb.quantities import DIGITS, SCALE, SCALES, UNIT, Quantity, quantity

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_ONES += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGIT_WORDS = {word: value for value, word in enumerate(_ONES.split())}
_DIGIT_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_DIGIT_WORDS |= {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_MULTIPLIERS = SCALES | {"十": 10, "百": 100}

_WORD = "|".join(sorted(filter(str.isascii, _DIGIT_WORDS), key=len, reverse=True))
_ENGLISH = (
    rf"\b(?:{_WORD}|an?(?= (?:{SCALE}|{UNIT})))"
    rf"(?:[ -](?:(?:(?<=dred |sand )and )?(?:{_WORD})|hundred|thousand|million))*\b"
)
_CHINESE = "[一二三四五六七八九十两百千][零一二三四五六七八九十两百千万亿]*(?<!千(?=[克米]))"
_IN_WORDS = re.compile(rf"{_ENGLISH}|{_CHINESE}", re.IGNORECASE)
_HALF = "(?: and a half|个?半)?"

NUMBER = (
    rf"(?:(?<![\w.])-)?[$€£¥]? ?(?:(?<![\d.])(?:{DIGITS})|{_ENGLISH}|{_CHINESE}){_HALF}"
    rf"(?: ?{SCALE})?(?: ?{UNIT}|年)?{_HALF}"
)
SMALL_NUMBER = r"[2-9]|1[0-2]|two|three|four|five|six|seven|eight|nine|ten|[两三四五六七八九十]"


def read_number(text: str) -> Quantity:
    """Any text that NUMBER matches."""
    whole = re.sub(" and a half|个?半", "", text.strip()).removesuffix("年")
    if not any(map(str.isdecimal, whole)):
        whole = _IN_WORDS.sub(lambda match: str(_spelt(match[0])), whole, count=1)
    value, unit = quantity(whole) or Quantity(float("nan"))
    scale = re.search(rf"(?:half|半) ?({SCALE})", text)
    half = 0.5 * SCALES[scale[1]] if scale else 0.5 * ("half" in text or "半" in text)
    return Quantity(value + half, unit)


def _spelt(text: str) -> int:
    total = section = digit = 0.0
    for word in re.findall("[a-z]+|[^ -]", text.lower().replace(" and ", " ")):
        multiplier = _MULTIPLIERS.get(word)
        if multiplier is None:
            digit += _DIGIT_WORDS.get(word, 1)
        elif multiplier >= 1000 and word != "千":
            total, section, digit = total + (section + digit or 1) * multiplier, 0, 0
        else:
            section, digit = section + (digit or 1) * multiplier, 0
    if len(text) > 2 and text[-2] in "百千万":  # 一千五 is 1,500
        digit *= _MULTIPLIERS[text[-2]] / 10
    return int(total + section + digit)
