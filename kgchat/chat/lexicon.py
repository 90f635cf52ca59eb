"""The closed classes of English words that the reply check relies on."""

from kgchat.knowledge.words import stem, vocabulary


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


# Words that a reply may add to its evidence, because they carry no fact of their own.
GLUE = _stems(
    """cost take takes took get got need use last come came go goes say said note actually fact
    well know mean known called case make sure way thing happen find"""
)

NEGATIONS = vocabulary("not no never cannot none nothing nobody neither nor without")

# Each holds for the whole statement, up to the next comma.
CONDITIONS = vocabulary("if unless except provided providing when whenever until once assuming")

# Words whose loss changes what the rest of their clause claims.
HEDGES = _stems(
    """only over under above below least most within before after up more less fewer almost nearly
    per each every instead rather unlike avoid ban prohibit forbid forbidden exclude refuse deny
    fail lack stop prevent remove drop cancel discontinue closed unavailable unable illegal rarely
    seldom hardly few sometimes often usually former formerly previously allegedly claim myth false
    wrongly mistakenly optional extra off between against"""
)

UNCERTAIN = vocabulary("may might could")
OBLIGING = vocabulary("must")
DIRECTIONS = vocabulary("from to by")

JOINERS = vocabulary("and or which because so")  # these open a clause
CONTRASTS = vocabulary("but while whereas although though however")  # these end a negation too

NUMBER_WORDS = vocabulary(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion half"""
)

VERDICTS = vocabulary("yes yeah yep no nope sure certainly absolutely definitely correct")
PRONOUNS = vocabulary("it it's its they they're them their he she his her that's those these")
FIRST_PERSON = vocabulary("i i'm i've i'd i'll me my mine")

# Beside function words, all that small talk may consist of.
COURTESY = _stems(
    """hello hi hey good morning afternoon evening night day bye goodbye welcome thank thanks glad
    happy help helpful ask question anything else more another time know like need want look up
    document notes ready go ahead away again back see take care later soon problem worry worries no
    not all right okay ok sure fine well great nice lovely pleasure hear let come return whenever
    while answer find assistant bot kind much very enjoy luck best understood course mind next
    feel free anytime other something say tell try think useful if i'll i'd chatbot check now
    sorry rush hope clear goodnight greetings trouble cheers meet done likewise wonder curious"""
)
