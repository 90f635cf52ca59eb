"""The check of a sampled template against its statement.

Names, numbers and relations enter a reply only through placeholders. So a template is true if it
uses each of them once, and adds only words that claim nothing.
"""

import re
from collections import Counter

from kgchat.knowledge.words import HAN, vocabulary, words
from kgchat.models.nkd.statement import PLACEHOLDER, Statement

_NEUTRAL = vocabulary(
    """a an the and is are was were be has have had of for to in with as at it it's its s that
    that's those these there they i i'd my me you your would could might may also too then one ones
    list lists listed record records recorded entry entries found find match matches matching fit
    fits meet meets here here's among according show shows say says all total altogether count
    comes come makes see can get option options value values by from on"""
) | frozenset(
    "的是有为和与以及这些那个共总一计条项我找到了查符合件满足记录里中显示据按资料在按照可选包括如下"
)
_BY_FORM = {
    "yes": "yes right correct true 对没错是的确",
    "no": "no not right so isn't quite 不是对并非",
    "unlisted": "no not far know 不没有看",
    "none": "no none nothing such 没种",
    "options": "under",
    "partial": "only some part more 只部分多还列出",
    "suggest": "or 或者 try like enjoy suggest recommend how about look take worth other "
    "otherwise good pick picks next else if go start "
    "许可推荐试看不妨另外还也你喜欢会能错怎么样考虑首先下备",
    "which": "or which do mean did more than several tell 你指哪说问请几不止想要还",
    "greet": "hello hi hey what know ask about like help welcome away "
    "你好您想了解什么问吧嗨请尽管点",
    "thanks": "you're welcome glad help pleasure any time happy 不客气用谢很高兴能帮上忙应该你",
    "bye": "bye goodbye take care next time later soon 再见拜下次聊慢走回头",
    "agree": "okay ok good sure great anything else ask what what's know like next "
    "好嗯还想了解什么问吧别吗行",
    "help": "or ask about answer questions knowledge base facts filter compare suggest similar "
    "look up them things 以也问知识库实事筛统比较推荐相似能回答你询数类内容题",
    "wellbeing": "fine well thanks thank ready help what know like i'm good doing "
    "很好挺谢想了解什么问你",
}
_ORDER = {
    "predicate": "<subject>.*<relation>.*<0>",
    "holders": "<0>.*<relation>.*<subject>|<relation><subject>的.*<0>",
    "role": "<subject>.*<relation>.*<0>|<relation>[是为]<subject>.*<0>"
    "|<0>.*的<relation>.*<subject>",
    "value": "^(?!.*of <0>|.*<0>的)",
    "values": "^(?!.*of <0>|.*<0>的)",
}
_MUST_SAY = {
    "yes": r"^(yes|对|是的|没错)",
    "no": r"^(no\b|不)",
    "unlisted": r"^(no\b|not\b|不|.*没有)",
    "none": r"\bno(ne|thing)?\b|没有",
    "which": "( or |还是)<.*[?？]$",
}


def fault(template: str, statement: Statement) -> str | None:
    """Why the template may not be shown, or None."""
    used = Counter(PLACEHOLDER.findall(template))
    given = {*statement.slots, *map(str, range(len(statement.items)))}
    if statement.optional.isdisjoint(used):
        given -= statement.optional
    if used.keys() != given or max(used.values(), default=1) > 1:
        return "wrong placeholders"
    if not re.search(_ORDER.get(statement.form, ""), template):
        return "roles swapped"
    own = PLACEHOLDER.sub(" ", template)
    allowed = _NEUTRAL.union(_units(_BY_FORM.get(statement.form, "")))
    if not template.strip() or not allowed.issuperset(_units(own)):
        return "a claim of its own"
    if not re.search(_MUST_SAY.get(statement.form, ""), template, re.IGNORECASE):
        return "no verdict"
    if template.count("(") + template.count("（") != template.count(")") + template.count("）"):
        return "open bracket"
    return None


def _units(text: str) -> list[str]:
    return words(HAN.sub(r" \g<0> ", text))
