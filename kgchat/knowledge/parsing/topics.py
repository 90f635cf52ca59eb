"""The words of a question that say what it asks about."""

import re

from kgchat.knowledge.parsing import cues
from kgchat.knowledge.parsing.parse import RECORD_MARK, VALUE_MARK, Parse
from kgchat.knowledge.words import FUNCTION_WORDS, stem, terms, words

_LIGHT = """
    tell know say give show list name look check remind remember recall wonder ask mean think want
    like need happen find found get got go went gone come came take took put make made use call
    known consider describe belong fall base work run see seen let try hear heard help
    create build built produce release publish launch start begin began open establish own lead led
    manage head charge responsible behind locate situate live originate sell sold cost pay buy
    kind type sort category class group part thing one person people someone company firm
    organisation organization brand maker place area location origin date time amount number level
    many much long big large small tall high heavy old fast far often expensive cheap good well
    main exact exactly actually originally usually typically roughly really again still ever
    first last up out off over back around approximately now today currently total overall else
    other hey hi ok okay oh thanks sorry quick question idea curious maybe if not no s
    whats who's where's
"""
_LIGHT_STEMS = frozenset(map(stem, _LIGHT.split()))
_LIGHT_IN_CHINESE = re.compile(
    "什么|多少|时候|时间|地方|知道|告诉|请问|记得|了解|一下|属于|位于|负责|管理|东西|名字|叫做|大概|具体"
    "|今年|现在|到底|究竟|需要|可以|怎么样?|这个|那个|他们|它们|多[久长大高重远]|哪[里儿些]?"
    "|[的是有在了过着吗呢啊呀吧嘛么谁几啥这那它他她你我个部本款位家种件年月日天叫要会能还也都就又和跟给把被从来去做说看想问人]"
)
_QUESTION_WORD = cues.cue(
    "wh(?:at|ich|o|om|ose|en|ere)|how", "什么|多少|[谁哪几啥]|多[久长大高重远]"
)
_CLAUSE_END = re.compile(r"(?<=[.,;:!?，。；：！？])")
_SAME_ROLE = dict.fromkeys(terms("star act actor actress play appear"), "cast")
_SAME_ROLE |= dict.fromkeys(terms("wrote written writer author"), "write")


def roots(text: str) -> set[str]:
    """Cut short, so that "direct" meets "director"."""
    return {_SAME_ROLE.get(term, term[:5]) for term in terms(text)}


def says(parse: Parse, label: str) -> bool:
    """Whether the message has a relation's own words."""
    return set() < roots(label) <= roots(parse.rest)


def topics(parse: Parse) -> list[str]:
    """Without those that any question may have: of "Hi! What wine goes with X?", only "wine".

    Chinese gives runs of characters.
    """
    clauses = _CLAUSE_END.split(parse.masked[0])
    clauses = list(filter(_QUESTION_WORD.search, clauses)) or clauses
    text = re.sub(
        rf"(?<![A-Za-z])[{RECORD_MARK}{VALUE_MARK}](?:['’]s)?(?![a-z])", " ", " ".join(clauses)
    )
    for noun in parse.kinds:
        text = text.replace(noun, " ")
    found = words(_LIGHT_IN_CHINESE.sub(" ", text))
    return [w for w in found if w not in FUNCTION_WORDS and stem(w) not in _LIGHT_STEMS]
