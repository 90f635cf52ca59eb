"""What the name of a column says about its values."""

import re
from collections.abc import Iterable
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


IDS = _set("id uuid guid 编号")
NAMES = _set("name fullname displayname nom nombre nome naam 名称 名字 姓名")
TITLES = _set("title label titel titre título 片名 标题 书名 歌名 品名 电影名")
# Fields that make a record a piece of a document.
QUESTIONS = _set("question q 问题 问")
BODIES = _set("text sentences content body passage paragraph paragraphs answer a 答案 答 内容 正文")
FIRST_NAMES = _set("firstname givenname forename namefirst")
LAST_NAMES = _set("lastname familyname surname namelast")
# Columns that point at a record of the same kind.
PEERS = _set(
    """manager boss supervisor mentor reportsto parent child father mother spouse partner sibling
    friend sequel prequel remake predecessor successor next previous follow followed preceded
    succeeded border neighbour neighbor related similar seealso replace replaced depend dependency
    prerequisite require partof 上级 经理 父亲 母亲 配偶 续集 前作 邻国"""
)
# Columns that hold people, and tables that do.
ROLES = _set(
    """director directed actor actress cast star starring writer written author producer composer
    artist editor creator founder owner member lead 导演 主演 演员 编剧 作者"""
)
PEOPLE = _set("person celebrity user staff employee member crew contact 人物")
CATEGORIES = _set("genre tag keyword category type kind language colour color 类型 标签 语言")
PLACES = _set(
    """address street city town location place birthplace hometown headquarter hq office venue
    origin born died birth based made residence premise capital region site 地址 出生地 地点"""
)
PROSE = _set(
    """note description desc summary plot synopsis overview comment review bio biography abstract
    text detail remark tagline quote slogan motto answer question instruction url link website
    简介 描述 介绍 剧情 评论 备注"""
)
_TRIPLE_PARTS = (
    _set("subject subj s head h source src from entity entity1 node1 主语 主体 实体 头实体 实体1"),
    _set("relation relationship rel r predicate pred p property attribute edge 关系 谓语 属性"),
    _set("object obj o tail t target dst to value entity2 node2 宾语 客体 值 属性值 尾实体 实体2"),
)
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IRREGULAR = {"people": "person", "children": "child", "movies": "movie", "series": "series"}


@lru_cache(maxsize=4096)
def spelled(header: str) -> tuple[str, ...]:
    """The words of "Product Name", "product_name" or "productName"."""
    return tuple(_WORD.findall(_HUMP.sub(" ", header).casefold())) or ("",)


@lru_cache(maxsize=4096)
def words(header: str) -> tuple[str, ...]:
    """As `spelled`, in the singular."""
    return tuple(map(_singular, spelled(header)))


@lru_cache(maxsize=4096)
def squeezed(header: str) -> str:
    return "".join(spelled(header))


def is_plural(header: str) -> bool:
    return words(header)[-1] != spelled(header)[-1]


def is_reference(header: str) -> bool:
    """Like "director_id" or "actorIds"."""
    return len(words(header)) > 1 and words(header)[-1] in IDS


@lru_cache(maxsize=4096)
def topic(header: str) -> str:
    """The word that says what a column holds: "manager" in "line_manager_id", not "manager_pay"."""
    found = words(header)
    while len(found) > 1 and found[-1] in ("id", "uuid", "name", "code", "of", "by", "on", "with"):
        found = found[:-1]
    whole = squeezed(header).removesuffix("id")  # "reports to", "see also"
    return whole if whole in PEERS else found[-1]


def is_name(header: str) -> bool:
    return squeezed(header) in NAMES or squeezed(header) in TITLES


def is_name_like(header: str) -> bool:
    """Also "Product Name", but not "Director Name", which names something else."""
    *before, last = spelled(header)
    if before and last in ("name", "title"):
        return topic(header) not in ROLES and topic(header) not in PEERS
    return is_name(header) or last.endswith("名称")


def body_columns(headers: Iterable[str]) -> set[str]:
    """Those that hold a passage's text. "A" does only beside "Q"."""
    given = {header: squeezed(header) for header in headers}
    wanted = BODIES - {"a"} if QUESTIONS.isdisjoint(given.values()) else BODIES
    return {header for header, word in given.items() if word in wanted}


def triple_columns(headers: Iterable[str]) -> list[str]:
    """The subject, relation and object columns, or none if these are a record's columns."""
    given = list(headers)
    found = [[header for header in given if squeezed(header) in part] for part in _TRIPLE_PARTS]
    return [part[0] for part in found] if all(found) and not any(map(is_name, given)) else []


def _singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if len(word) < 3 or word.endswith(("ss", "us", "is")) else word.removesuffix("s")
