"""Closed classes of English and Chinese words that steer a query."""

import re


def cue(english: str, chinese: str = "(?!)") -> re.Pattern[str]:
    """English alternatives match whole words."""
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


PRONOUN_NAMES = frozenset(["it", "her", "him", "us", "them", "me", "you", "he", "she", "that"])
PERSON = cue("he|she|him|her|his", "(?<!其)[他她]")
PERSONAL_NAME = re.compile(r"[A-ZÀ-Ý]\S*(?: \S+){1,3}|[\u4e00-\u9fff·]{2,12}")
THING = cue("it|its|th(?:is|at)(?: one)?", "(?<!其)它|[这那该此][部个款本首家种片]")
PLURAL = cue("they|them|their|both|each|those|these", "[他她它]们|[这那]些|[这那][两几]")
THEY = cue("they|their|(?:by|from|with) them", "[他她]们|[这那]家")
OTHERS = cue("else|others?|another|more|besides|rest|further", "还有|还|其[他它]|别的|另|除了")
AMONG = cue(
    r"them|those|these|the (?:two|three|above|bunch|lot)|(?:that|this|same) list"
    r"|just (?:list|said|mention|nam)\w*|you (?:list|mention)\w*|narrow \w+|(?:is|makes) that",
    "其中|[这那]些|[它他她]们|[这那][两几俩]|[这那]?(?:里面|当中|里边)|上[述面]|刚才|刚刚|两者|这一堆",
)
EVERYTHING = cue(
    "overall|all|everything|whole|entire|altogether|ever|you have", "所有|全部|整[张个]|总的"
)
SIMILAR = cue(
    r"like|similar|alternatives?|resembl\w+|close(?:st)? to|instead|comparable|same|after",
    "像|类似|相似|差不多|相近|接近|同类|这种|那种|一样|代替|替代",
)
OR = cue("or|nor", "或|还是")
HOW_MANY = cue("how many|number of", "多少[个部款本位人]|几[个部款本位]")
LIKING = cue(r"(?:want|like|love|enjoy|prefer|with)(?: \w+){0,2} $", "(?:喜欢|想要|爱看?)$")
DISLIKING = cue("hate\\w*|dislike\\w*|used to|last thing|less|stop|away", "讨厌|以前")
# Chinese refuses nothing without one of these characters.
REFUSING_IN_CHINESE = re.compile(
    "[不没别无非除勿甭厌腻烦怕避免排拒够恶嫌恨外算换弃敏]|反感|跳过|去掉"
)
# Stock phrases. In lower case, their words are not the titles that they spell.
FORMULA = cue(
    r"what(?:['’]?s| is) (?:up|new|good|happening|going on)(?=\W*$|[,?!.])"
    r"|how(?:['’]?s| is) it going|how are (?:you|things)"
    r"|good (?:morning|afternoon|evening|night)|see (?:you|ya)(?: \w+)?"
    r"|take care|thank you|never ?mind|no (?:problem|worries)|got it|that['’]?s (?:it|all)"
    r"|(?:look(?:ed|ing)?|give|shut|hurry|pick|bring|pull|sum)(?: it| that| me)? up|help (?:me|us)"
)
ASKING = cue(
    "s|list|show|find|name|give|tell|all|both|many|count|number|ones?|got",
    "[的是有哪些个部款什么吗呢多少几]|列出|所有",
)
# What stands before an actor whose role is not said: "films with", "which have both Y and".
FEATURING = cue(
    r"(?:with|featuring|(?<!what )(?<!which )(?:has|have)) (?:both )?(?:[XY](?:,|,? and|,? or) )*$"
)
PICKING = cue("(?:which|any) of", "其中")
CHOICE = cue("or(?! (?:not?|more|less|under|over))", "还是")
WHICH_OF = cue(r"which (?:\w+ ){1,3}(?:\w+er|more|less)", "[哪谁].{0,6}(?:更|比较)")
LIST_JOINT = re.compile(r"(?:\W|or|nor|and|an?|the|或者?|和|跟|与|以及)*", re.IGNORECASE)
CLAUSE_END = cue(r"(?<!thing )but|though|however", "[.,;:!?，。；：！？]|但")
NEGATION = cue(
    r"not|no|non|never|neither|without|except|excluding|(?:other|rather) than|apart from|outside"
    r"|(?:any|every)thing but|\w+n['’]t|(?:do|is|are|was|were|does|did)nt",
    "不|没|(?<![特类级性分区差])别(?!的)|非(?![常洲])|除了|无(?![聊论])",
)
# Phrases whose "not" denies nothing about the knowledge.
IDLE_NEGATION = cue(
    r"(?:not|never|no|\w+n['’]?t) (?:\w+ )?(?:know|remember|recall|sure|mind|seen|watched|read"
    r"|heard|tried|idea|decide|wait|list|open|rush|go wrong|get enough|unlike|available)"
    r"|why not|or not?|(?:is|was|does|did|are)n['’]?t (?:it|he|she|they)|no\.? of|no(?= *[,.!])",
    r"(.)[不没]\1|不(?:错|知道|记得|清楚|确定|过|少|同|然|好意思)|没(?:错|.过|印象|事)|差不多|记不|想不起"
    r"|[不没](?=[?？!！。]|$)",
)
LOOSE_COMPARISON = cue(
    r"(?<!other )(?<!rather )than|half an?|(?:four|fif|six|seven|eigh|nin|ten)th[ -]\w+st"
    r"|(?:two|three|four|five|six|ten|\w+ty|hundred) (?:hours?|minutes|days|years|dollars|kilos?)",
    "比(?![较如例赛])|第[四五六七八九十]|半个?小时",
)
# All that an elliptical message holds beside its names: "and Alien?", "那小提琴呢".
ELLIPSIS = cue(
    r"and|(?:what|how) about|same (?:for|with|question)|i meant?|now|then|instead|for|ones?",
    "那么?|呢|换成|我是说|我说的是|的",
)
FILLER = cue(
    "the|an?|ok|okay|so|no|yes|sorry|please|pls|about|in|from|of|with|by|just|only|actually"
    "|s|thanks|cool|too|also|well|oh",
    "[好嗯哦吧啊呀部个款本版是]|不对|如果|要是|的话|怎么样",
)
