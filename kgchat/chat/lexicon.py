"""The closed classes of English words that the reply check relies on."""

import re

from kgchat.knowledge.words import FUNCTION_WORDS, stem, vocabulary


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


# Words that a reply may add to its evidence, because they carry no fact of their own.
_LIGHT_VERBS = """cost costs take takes took taken get gets got need needs needed use uses used last
    lasts lasted come comes came go goes"""
_FILLERS = "say says said note actually fact well know known mean means called make makes sure find"
LIGHT_VERBS = _stems(_LIGHT_VERBS)
GLUE = LIGHT_VERBS | _stems(_FILLERS)
ASIDES = _stems("say said note actually fact well find")  # these fit any reply

IRREGULAR = {"took": "take", "taken": "take", "got": "get", "came": "come", "goes": "go"}

# A verb may be left out only for a word that says the same: "you save £5" is not "it is £5".
STAND_INS = {
    verb: vocabulary(stand_ins)
    for verbs, stand_ins in (
        ("receive", "get gets"),
        ("contain include hold offer provide carry", "has have get gets comes there"),
        ("consist", "has have"),
        ("require", "need needs needed take takes"),
        ("made produced obtained derived harvested woven originate", "come comes came"),
        ("located situated stand lie occur happen held priced classed", "is are was were"),
        ("weigh measure", "is are"),
    )
    for verb in _stems(verbs)
}
WHOLES = _stems("consist comprise composed both")  # what follows is all that there is
PLACEHOLDERS = _stems("item thing following")  # "Banned items: ..."
ADDRESSEES = _stems("everyone people customer user passenger")  # "you" may stand for these

NEGATIONS = vocabulary("not no non never cannot none nothing nobody neither nor without")

# Each restricts its whole statement, and runs to the next comma.
CONDITIONS = vocabulary("if unless except excluding when whenever until once assuming depending")
RESTRICTORS = _stems(f"{' '.join(CONDITIONS)} only apart aside")
RESTRICTORS_IN_PHRASES = re.compile(
    r"\b(?:[as][so] long as|provid(?:ed|ing) (?:that|you|the)|subject to)\b"
)

# Words whose loss changes what the rest of their clause claims.
HEDGES = _stems(
    """over under above below least most within before after up more less fewer almost nearly
    around roughly approximately per each every instead rather unlike avoid ban prohibit forbid
    forbidden exclude refuse deny fail lack stop prevent remove drop cancel discontinue closed
    unavailable unable illegal rarely seldom hardly few sometimes often usually former formerly
    previously allegedly claim myth false wrongly mistakenly optional extra free off between against
    during"""
)
NOT_HEDGES = vocabulary("close closest nears hard rough option options")  # share a stem with one
NARROWING = vocabulary("for on some")  # the term after one narrows its clause: "free for members"
FRONTING = vocabulary("for on in at with from of")  # "On Sundays, ..."
CORRECTIVES = _stems("not only except excluding unless rather instead")
UNIVERSALS = vocabulary("all any every everything anything everyone anyone always")

PERMITTING = vocabulary("can may might could cannot can't")
OBLIGATION = re.compile(r"\b(?:(?:ha(?:ve|s)|needs?) to|should|must)\b")
PAST = vocabulary("was were had did wasn't weren't didn't")
PRESENT = vocabulary("is are has have does it's they're isn't aren't doesn't")
NEVER_ADDED = vocabulary("must any some or than its how what why i i'm i've i'd i'll me my")
DIRECTIONS = vocabulary("from to by")
PARTIES = (vocabulary("we we'll we're we've us our"), vocabulary("you you'll you're you've your"))
PRONOUNS = vocabulary("it it's its they they're them their he she his her that's those these")

TIES = vocabulary("for on in at with from to by as of")
PREPOSITIONS = TIES | {"into"}
ARTICLES = vocabulary("a an the")
COPULAS = vocabulary("is are was were be been")
AUXILIARIES = COPULAS | vocabulary("has have had do does did can may must will should it's they're")
RELATIVES = vocabulary("that who where")
JOINERS = vocabulary("and or which because so")  # these open a clause
CONTRASTS = vocabulary("but while whereas although though however")  # these end a negation too

# Words of a column's name that its value implies: "Price: £3", but not "Deposit: £3".
PRICE_COLUMNS = _stems("price cost fee fare rate charge")
TIME_COLUMNS = _stems("time duration length period")
PLAIN_COLUMNS = (
    PRICE_COLUMNS
    | TIME_COLUMNS
    | _stems("size area height weight distance colour color type available")
    | _stems("address location venue dates days hours")
)
BOUNDS = _stems("not maximum minimum max min only")  # never implied
TIME_UNITS = _stems("second minute min hour day night week month year")
MEASURES = vocabulary("tall high deep long wide thick old")  # "41 metres tall"

DATES = vocabulary(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december"""
)

NUMBER_WORDS = vocabulary(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion half"""
)

OPEN_QUESTION = re.compile(r"\b(?:what|which|who|where|how|tell me|list)(?:'?s)?\b", re.IGNORECASE)
POLAR_QUESTION = re.compile(
    r"(?:\A|[,.!?] )(?:is|are|was|were|do|does|did|can|could|will|would|should|may|has|have)"
    r"(?:n?['’]?t)?\b|, (?:right|yes|no)\?",
    re.IGNORECASE,
)

VERDICT = re.compile(
    r"\W*(?:yes|yeah|yep|no|nope|sure|certainly|absolutely|of course)\s*(?:[,.!]|\Z)", re.IGNORECASE
)

OPENING = re.compile(r"\b(?:hello|hi|hiya|hey|howdy|greetings|morning|afternoon|evening)\b", re.I)
CLOSING = re.compile(
    r"bye\b|\b(?:thank|cheers|see you|you're welcome|any ?time|no problem|(?:glad|happy) to|more)",
    re.IGNORECASE,
)

# Beside function words, all that small talk may consist of.
COURTESY_PHRASES = re.compile(
    r"\b(?:no (?:problem|worries|rush|trouble)|not a problem|not at all|feel free)\b", re.IGNORECASE
)
_COURTESIES = """hello hi hey good morning afternoon evening night day bye goodbye welcome
    thank thanks glad happy help helpful ask question anything else more another time know like
    need want look up
    document notes ready go ahead away again back see take care later soon all right okay ok well
    great nice lovely pleasure hear let come whenever answer find assistant bot chatbot kind much
    very enjoy luck best understood next anytime other something say tell think useful if i'll i'd
    check now sorry hope clear goodnight greetings cheers meet likewise wonder curious"""
COURTESY = _stems(_COURTESIES)

# What the decoder may write beside its prompt's words. The check would refuse any other word.
_CONTRACTIONS = vocabulary("can't don't doesn't isn't aren't won't wasn't didn't")
REPLY_WORDS = (
    FUNCTION_WORDS - NEVER_ADDED
    | vocabulary(f"{_LIGHT_VERBS} {_FILLERS} not no cannot or")
    | _CONTRACTIONS
)
SMALL_TALK_WORDS = FUNCTION_WORDS | vocabulary(f"{_COURTESIES} questions no problem feel free")
