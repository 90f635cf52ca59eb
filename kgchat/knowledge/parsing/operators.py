"""Comparisons and superlatives: "under 500", "between 2 and 3 kg", "the cheapest", "比它轻".

Words give the direction. Which relation they are about is for the model to say.
"""

import re
from collections.abc import Iterator, Sequence

from kgchat.knowledge.kb.quantities import Quantity
from kgchat.knowledge.parsing.numerals import NUMBER, SMALL_NUMBER, read_number
from kgchat.knowledge.parsing.parse import Mention, Operator

BLANK = "\ue000"  # stands in for each character of a name, so that "Before Sunrise" is no operator

# (sign, sense): English stems before -er and -est, English words after "more" and "most", Chinese.
_ADJECTIVES = {
    (1, ""): (
        "high|larg|bigg|long|tall|heavi|wid|deep|thick|great|dear|prici|costli|strong|hott|warm"
        "|loud|noisi|bright|rich|wealthi|far?th|furth|steep|hard|tough|dens|roomi|broad|busi|sweet"
        "|spici|full|fatt|wett|raini|sunni|lengthi|hefti|bulki|thirsti|sharp|deadli|lofti|salti"
        "|massiv|fierc|firm|windi|snowi|beefi|mighti|oaki|boozi",
        "",
        "[高大长重多贵宽深厚远强热亮辣甜胖难久陡广粗响]|受欢迎|火|畅销|卖座|值钱|丰富",
    ),
    (-1, ""): (
        "low|small|short|light|cheap|narrow|shallow|thinn|slimm|few|tini|weak|cold|cool|quiet|dimm"
        "|poor|near|clos|easi|mild|soft|dri|lean|brief|gentl|flatt|chilli|rar|skinni|empti|spars",
        "affordable|compact|economical|inexpensive|lightweight|portable|budget[- ]friendly",
        "[低小短轻少窄浅薄近弱冷矮瘦细淡]|便宜|实惠|划算|安静|省|简单|容易",
    ),
    (1, "age"): ("old", "ancient|senior|elderly", "古?老|年长|悠久|旧|资深"),
    (-1, "age"): ("young|new|fresh", "recent(?:ly)?|modern|junior", "年轻|新"),
    (-1, "date"): ("earli|soon", "", "早|先"),
    (1, "date"): ("lat", "", "晚|迟"),
    (1, "speed"): ("fast|quick|speedi|swift", "", "快"),
    (-1, "speed"): ("slow", "", "慢"),
    (1, "merit"): ("", "", "好|棒|佳|靠前"),
    (-1, "merit"): ("", "", "差|烂|靠后"),
}
_IRREGULAR_COMPARATIVES = {(1, ""): "more", (-1, ""): "less|lesser", (1, "merit"): "better"}
_IRREGULAR_COMPARATIVES |= {(-1, "merit"): "worse"}
_IRREGULAR_SUPERLATIVES = {(1, ""): "most|max|maximum", (-1, ""): "least|min|minimum"}
_IRREGULAR_SUPERLATIVES |= {(1, "merit"): "best|top", (-1, "merit"): "worst"}
_IRREGULAR_SUPERLATIVES |= {(-1, "date"): "first", (1, "date"): "last"}

# (sign, inclusive): before the number, and after it.
_BOUNDS = {
    (-1, True): (
        r"at most|up to|within|(?:a )?max(?:imum)?(?: of)?|<=|≤|until|no later than"
        "|budget (?:of|is)|不超过|不高于|不大于|不多于|不晚于|至多|最多|小于等于",
        r"(?:or|and) (?:less|fewer|under|below|lower|earlier|before|younger|cheaper|shorter|smaller"
        r"|lighter)|max|at most|tops|及?以[内下]|之内|内",
    ),
    (1, True): (
        r"at least|(?:a )?min(?:imum)?(?: of)?|since|>=|≥|不低于|不少于|不小于|不早于"
        "|至少|最少|起码|大于等于|达到|满",
        r"(?:or|and) (?:more|over|above|higher|later|after|up|older|longer|larger|greater|better"
        r"|bigger|heavier|newer)|\+|plus|onwards?|at least|及?以上|往上|起|以来",
    ),
    (-1, False): (
        r"under|below|beneath|before|prior to|pre-?|sub-?|short of|<|低于|小于|少于|不到"
        "|不足|不满|早于|短于|轻于",
        "[以之]?前",
    ),
    (1, False): (
        r"over|above|beyond|after|post-?|past|exceed(?:s|ing)?|in excess of|upwards of|>"
        "|高于|大于|多于|超过|超|晚于|长于|重于|过|破",
        "[以之]?后",
    ),
}


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z])|(?![a-z]))(?:{pattern})(?:(?![a-z])|(?<![a-z]))", re.I)


def _degrees(ending: str, helper: str, irregular: dict[tuple[int, str], str]) -> dict:
    """Patterns by (sign, sense), the more specific first: "most recent" before "most"."""
    patterns = {}
    for key, (stems, long, _) in _ADJECTIVES.items():
        forms = [f"(?:{stems}){ending}" if stems else "", f"{helper} (?:{long})" if long else ""]
        patterns[key] = "|".join(filter(None, forms))
    return {
        **{(*k, 0): v for k, v in patterns.items() if v},
        **{(*k, 1): v for k, v in irregular.items()},
    }


_COMPARATIVES = _degrees("er", "more", _IRREGULAR_COMPARATIVES)
_SUPERLATIVES = _degrees("est", "most", _IRREGULAR_SUPERLATIVES)
_CHINESE = {(*key, 0): chinese for key, (_, _, chinese) in _ADJECTIVES.items()}
_OPERAND = rf"(?:(?P<number>{NUMBER})|(?:the |an? )?(?P<rival>{BLANK}+|it\b|that\b|[它他她]))"
_BETWEEN = _compiled(
    rf"(?:between|from|在|介于)? ?(?P<low>{NUMBER}) ?(?:(?P<and>and|和)|to|[-–~到至]) ?"
    rf"(?P<high>{NUMBER})(?:之间)?"
)
_DECADE = _compiled(r"['’]?(?P<year>(?:1\d|20)?\d0)(?:['’]?s|年代)")
_BOUNDED = [
    (sign, inclusive, _compiled(pattern))
    for (sign, inclusive), (before, after) in _BOUNDS.items()
    for pattern in (
        rf"(?:{before}) ?(?:the year |age |about |an? (?=\$))?(?P<number>{NUMBER})",
        rf"(?P<number>{NUMBER})(?: [a-z]+|[\u4e00-\u9fff]{{0,2}}?)?? ?(?:{after})",
    )
]
_THAN = [
    *(
        (k, _compiled(rf"(?:{v})(?: [\w-]+){{0,3}}? than {_OPERAND}"))
        for k, v in _COMPARATIVES.items()
    ),
    *(
        (k, _compiled(rf"比{_OPERAND}[^，。？?{BLANK}]{{0,5}}?(?:{v})"))
        for k, v in _CHINESE.items()
    ),
]
_RANKING = [
    *((key, _compiled(words)) for key, words in _SUPERLATIVES.items()),
    *(
        (key, _compiled(rf"(?:最|更|比较|较|第[二三](?=[^个部款]))(?:{words})"))
        for key, words in _CHINESE.items()
    ),
    ((-1, "", 1), _compiled("最不")),
    ((1, "", 1), _compiled("最(?!好是|近|后|终)")),
]
_WHICH_OF = [(key, _compiled(words)) for key, words in _COMPARATIVES.items() if key[2] == 0]
_WHICH_OF += [((1, "", 1), _compiled(r"more(?= \w|\?|$|,)")), ((-1, "", 1), _compiled("less"))]
_WHICH_OF += [((1, "merit", 1), _compiled("better"))]
_WHICH_OF += [
    (key, _compiled(rf"(?<=[哪][个部款本座家种]|.谁)(?:{w})")) for key, w in _CHINESE.items()
]
_CHOOSING = _compiled(r"which|or|vs|versus|who|of the two|哪|谁|还是")
_FIRST_FEW = _compiled(
    rf"(?:top ?|the |which |name |list |me |前|的)(?P<count>{SMALL_NUMBER})(?!\d|\.\d)"
)
_RUNNER_UP = _compiled("(?P<second>second|2nd|第二)|third|3rd|第三")


def find_operators(text: str, names: Sequence[Mention]) -> list[Operator]:
    """`names` are the mentions that are not mere numbers."""
    for name in names:
        text = _blank(text, name.start, name.end, BLANK)
    found = []
    for operator in _comparisons(text, names):
        if "\0" not in text[operator.start : operator.end]:
            found.append(operator)
            text = _blank(text, operator.start, operator.end, "\0")
    return found + list(_ranking(text))


def _comparisons(text: str, names: Sequence[Mention]) -> Iterator[Operator]:
    """They may overlap. The surer come first."""
    for match in _BETWEEN.finditer(text):
        low, high = read_number(match["low"]), read_number(match["high"])
        if not match["and"] or match.start() < match.start("low") - 1 or "间" in match[0]:
            if low.value * 1000 < high.value and not match["high"].strip()[-1].isdigit():
                low = read_number(match["low"] + re.sub(r"^[^a-z万亿]*", "", match["high"]))
            bounds = (Quantity(low.value, low.unit or high.unit), high)
            yield Operator(*match.span(), 0, bounds=bounds, inclusive=True)
    for match in _DECADE.finditer(text):
        year = int(match["year"])
        year += 0 if year > 100 else 1900 if year > 20 else 2000
        last = year + (99 if year % 100 == 0 and year < 2000 else 9)
        yield Operator(*match.span(), 0, bounds=(Quantity(year), Quantity(last)), inclusive=True)
    bounded = [
        Operator(*match.span(), sign, bounds=(read_number(match["number"]),), inclusive=inclusive)
        for sign, inclusive, pattern in _BOUNDED
        for match in pattern.finditer(text)
    ]
    yield from (operator for operator in bounded if operator.inclusive)
    for (sign, sense, _), pattern in _THAN:
        for match in pattern.finditer(text):
            if match["number"]:
                yield Operator(*match.span(), sign, sense, (read_number(match["number"]),))
            else:
                start, end = match.span("rival")
                rival = next((n for n in names if n.start == start), None)
                rival = rival or Mention(start, end, (), doubtful=True)
                yield Operator(*match.span(), sign, sense, rival=rival)
    yield from (operator for operator in bounded if not operator.inclusive)


def _ranking(text: str) -> Iterator[Operator]:
    patterns = _RANKING + (_WHICH_OF if _CHOOSING.search(text) else [])
    matches = [(key, match) for key, pattern in patterns if (match := pattern.search(text))]
    if not matches:
        return
    # A regular form beats "top", "most" and "first", which often only count: "top 3 cheapest".
    vague = ("top", "first", "last", "best")
    (sign, sense, _), match = min(matches, key=lambda m: (m[0][2], m[1][0].lower() in vague))
    if sense == "" and (turned := _turned(text[match.start() :])):
        sign, sense = turned
    places = (0, 1)
    if runner_up := _RUNNER_UP.search(text, max(0, match.start() - 8), match.end()):
        places = (1, 2) if runner_up["second"] else (2, 3)
    elif (few := _FIRST_FEW.search(text)) and not re.search(
        "(?:of|between) the", text[: few.end()][-15:]
    ):
        places = (0, int(read_number(few["count"]).value))
    yield Operator(*match.span(), sign, sense, places=places)


def _turned(text: str) -> tuple[int, str] | None:
    """ "Least recent" is the opposite of "most recent"."""
    for (sign, sense), (_, long, _) in _ADJECTIVES.items():
        if long and re.match(rf"(?:least|less) (?:{long})", text, re.IGNORECASE):
            return -sign, sense
    return None


def _blank(text: str, start: int, end: int, filler: str) -> str:
    return text[:start] + filler * (end - start) + text[end:]
