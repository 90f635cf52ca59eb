"""A relation's name, inflected for a sentence. Only its own words are used, so none can mislead."""

import re
from typing import NamedTuple

import numpy as np

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.schema import Relation
from kgchat.knowledge.words import vocabulary

_PREPOSITIONS = vocabulary("by in on at to of for with from as into")
_EVENTS = vocabulary(
    """born died founded established built released published launched hired joined created
    discovered invented opened introduced completed written painted composed directed produced
    filmed shot recorded designed named formed started"""
)
_ACTIVE = vocabulary("died joined started")
_PARTICIPLES = _EVENTS | vocabulary("made known sold found held set run taught spoken grown led")
_VERBS = vocabulary(
    """contains treats borders requires supports includes eats owns manages teaches causes produces
    speaks orbits prevents serves sells makes likes knows follows precedes employs"""
)
_COLLECTIVE = vocabulary("cast crew staff team personnel music equipment")
_ENGLISH_HEADERS = """director 导演; actor actors cast 主演; writer 编剧; duration runtime 片长;
    releasetime releasedate 上映时间; year 年份; comments comment 评论; genre type category 类型;
    information description summary plot intro 简介; price 价格; author 作者;
    rating 评分; brand 品牌; height 高度; area 面积; age 年龄; title 标题; address 地址;
    country 国家; language 语言; weight 重量; color colour 颜色; city 城市; population 人口"""
_IN_CHINESE = {
    header: entry.split()[-1]
    for entry in _ENGLISH_HEADERS.split(";")
    for header in entry.split()[:-1]
}


class Words(NamedTuple):
    """The few fixed words that computed answers need."""

    joint: str
    either: str
    colon: str
    negated: str
    comparisons: dict[tuple[int, bool], str]  # by (sign, inclusive)
    dated_comparisons: dict[tuple[int, bool], str]
    between: str
    extremes: dict[int, str]
    dated_extremes: dict[int, str]
    places: tuple[str, str, str]
    everything: str
    those: str
    total: str
    near: str
    together: str
    popular: str
    worded: str
    unread: str


def _by_bound(*texts: str) -> dict[tuple[int, bool], str]:
    return dict(zip([(-1, False), (-1, True), (1, False), (1, True)], texts, strict=True))


WORDS = {
    "en": Words(
        *("; ", " or ", ": ", "not {}"),
        _by_bound("{} under {}", "{} at most {}", "{} over {}", "{} at least {}"),
        _by_bound("{} before {}", "{} up to {}", "{} after {}", "{} from {} on"),
        "{} from {} to {}",
        {-1: "lowest", 1: "highest"},
        {-1: "earliest", 1: "latest"},
        ("{}", "second {}", "third {}"),
        *("all entries", "those named", "count", "similar {}", "often mentioned with {}"),
        *("often recommended", "words: {}", "; {} unreadable left out"),
    ),
    "zh": Words(
        *("；", "或", "：", "不是{}"),
        _by_bound("{}低于{}", "{}至多{}", "{}高于{}", "{}至少{}"),
        _by_bound("{}早于{}", "{}最晚{}", "{}晚于{}", "{}最早{}"),
        "{}在{}到{}之间",
        {-1: "最低", 1: "最高"},
        {-1: "最早", 1: "最晚"},
        ("{}", "{}的第二名", "{}的第三名"),
        *("全部条目", "提到的这些", "数量", "{}相近", "常与{}一起提到"),
        *("常被推荐", "用词：{}", "；{}条无法读取，未计入"),
    ),
}


def label(kb: KnowledgeBase, relation: Relation) -> str:
    if kb.language == "zh":
        return _IN_CHINESE.get(relation.label.lower().replace(" ", ""), relation.label)
    first, _, rest = relation.label.partition(" ")
    return rest if rest and first in _PREPOSITIONS and relation.sort != "yes_no" else relation.label


def pairing(kb: KnowledgeBase, relation: Relation, value: str) -> str:
    """ "genre: horror", "made in Canada"."""
    name = label(kb, relation)
    return name + (" " if name.split()[-1] in _PREPOSITIONS else WORDS[kb.language].colon) + value


def predicate(kb: KnowledgeBase, relation: Relation, plural: bool = False) -> str | None:
    """What stands between subject and object, if the name is a verb: "was directed by"."""
    name = label(kb, relation)
    if relation.sort == "yes_no" or kb.language == "zh":
        return name if re.search("[于自]$|^包[含括]$", name) else None
    first, last = name.split()[0], name.split()[-1]
    if name == "starring":
        return "star" if plural else "stars"
    if first in _VERBS or (last in _PREPOSITIONS and re.search("[^s]s$", first)):
        return re.sub(r"(?<=[cs]h)es\b|s\b", "", name, count=1) if plural else name
    if name in _EVENTS and (relation.sort == "date" or name in ("born", "died")):
        has_day = relation.sort == "date" and len(kb.value(relation.example)) > 9
        name, last = f"{name} {'on' if has_day else 'in'}", "in"
    if last not in _PREPOSITIONS or first == "starring":
        return None
    if first in _ACTIVE:
        return name
    copulas = ("was", "were") if first in _EVENTS or relation.sort == "date" else ("is", "are")
    return f"{copulas[plural]} {name}"


def is_noun(kb: KnowledgeBase, relation: Relation) -> bool:
    last = label(kb, relation).split()[-1]
    verbal = last in _PARTICIPLES or last in _PREPOSITIONS or re.search("[a-z]{2}[^e]ed$", last)
    return relation.sort != "yes_no" and not verbal


def is_plural(noun: str) -> bool:
    return bool(re.search(r"[a-z][^sui]s$", noun.split(" of ")[0]))


def plural(noun: str) -> str:
    if is_plural(noun) or noun in _COLLECTIVE or " of " in noun or not re.search("[a-z]$", noun):
        return noun
    return re.sub("(?<=[^aeiou])y$", "ie", noun) + (
        "es" if re.search("(s|x|[cs]h)$", noun) else "s"
    )


def role(kb: KnowledgeBase, relation: Relation) -> str:
    """What an object is to its subject: "the director of", "in the cast of"."""
    noun = label(kb, relation)
    if kb.language == "zh":
        return noun
    if is_plural(noun) or noun in _COLLECTIVE:
        return f"{'among' if is_plural(noun) else 'in'} the {noun} of"
    return f"{'the' if not relation.many else 'an' if noun[0] in 'aeio' else 'a'} {noun} of"


def unread(kb: KnowledgeBase, amounts: np.ndarray) -> str:
    """A note, where a computation had to pass over values that are no numbers."""
    count = np.isnan(amounts).sum()
    return WORDS[kb.language].unread.format(count) if count else ""


def number_text(value: float) -> str:
    return f"{value:.10g}" if abs(value) < 1e10 else f"{value:.0f}"
