"""The closed classes of English words that the reply check relies on."""

import re

from kgchat.knowledge.words import stem, vocabulary


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


# Words that a reply may add to its evidence, because they carry no fact of their own.
LIGHT_VERBS = _stems("cost take took get got need use last come came go goes")
GLUE = LIGHT_VERBS | _stems(
    "say said note actually fact well know known mean called make sure find"
)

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
NARROWING = vocabulary("for on some")  # the term after one narrows its clause: "free for members"
FRONTING = vocabulary("for on in at with from")  # "On Sundays, ..."
UNIVERSALS = vocabulary("all any every everything anything everyone anyone always")

PERMITTING = vocabulary("can may might could cannot can't")
OBLIGATION = re.compile(r"\b(?:(?:ha(?:ve|s)|needs?) to|should|must)\b")
PAST = vocabulary("was were had did wasn't weren't didn't")
PRESENT = vocabulary("is are has have does it's they're isn't aren't doesn't")
NEVER_ADDED = vocabulary("must any some or how what why i i'm i've i'd i'll me my")
DIRECTIONS = vocabulary("from to by")
PARTIES = (vocabulary("we we'll we're we've us our"), vocabulary("you you'll you're you've your"))
PRONOUNS = vocabulary("it it's its they they're them their he she his her that's those these")

TIES = vocabulary("for on in at with from to by as of")
RELATIVES = vocabulary("that who where")
JOINERS = vocabulary("and or which because so")  # these open a clause
CONTRASTS = vocabulary("but while whereas although though however")  # these end a negation too

NUMBER_WORDS = vocabulary(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion half"""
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
COURTESY = _stems(
    """hello hi hey good morning afternoon evening night day bye goodbye welcome thank thanks glad
    happy help helpful ask question anything else more another time know like need want look up
    document notes ready go ahead away again back see take care later soon all right okay ok well
    great nice lovely pleasure hear let come whenever answer find assistant bot chatbot kind much
    very enjoy luck best understood next anytime other something say tell think useful if i'll i'd
    check now sorry hope clear goodnight greetings cheers meet likewise wonder curious"""
)
