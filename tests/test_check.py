import re

import pytest

from kgchat.chat.check import fault
from kgchat.knowledge.pool import Sentence
from kgchat.models.colv.prompt import Knowledge

PRICES = "The sauna costs [£12 an hour] and the pool costs £5."
BAN = "Guests [cannot use the gym] or the roof."
REGION = "We deliver to Leeds and York, but [not to Hull]."
TERMS = "A new key costs [£20], unless the old one was stolen."
ROW = "Branch: Ely; Opens: [8:00]; Closes: 17:00"
LIMIT = "Bags may weigh [up to 23 kg]."


def check(marked, reply, message=""):
    start, end = marked.index("["), marked.index("]") - 1
    return fault(reply, message, Knowledge(Sentence(re.sub(r"[][]", "", marked)), start, end))


@pytest.mark.parametrize(
    ("evidence", "reply"),
    [
        (PRICES, "The sauna is £12 an hour."),
        (BAN, "Guests can't use the gym."),
        (REGION, "We do not deliver to Hull."),
        (TERMS, "Unless the old one was stolen, a new key is £20."),
        (ROW, "The Ely branch opens at 8:00."),
        ("It was built in [1859] from stone that was cut on the coast.", "It was built in 1859."),
        (LIMIT, "Your bags can weigh up to 23 kg."),
    ],
)
def test_a_faithful_reply_passes(evidence, reply):
    assert check(evidence, reply) is None


@pytest.mark.parametrize(
    ("evidence", "reply"),
    [
        (PRICES, "The sauna costs £13 an hour."),
        (PRICES, "The sauna costs $12 an hour."),
        (PRICES, "The sauna costs £5."),
        (PRICES, "The pool costs £12 an hour."),
        (PRICES, "The sauna does not cost £12 an hour."),
        (PRICES, "Yes, the sauna costs £12 an hour."),
        (PRICES, "I use the sauna, it costs £12 an hour."),
        (PRICES, "The sauna costs £12 an hour an hour."),
        (PRICES, "The sauna in Oslo costs £12 an hour."),
        (BAN, "Guests can use the gym."),
        (BAN, "Guests can use the gym, not the roof."),
        (REGION, "We deliver to Hull."),
        (REGION, "We do not deliver to Leeds and York, but to Hull."),
        (TERMS, "A new key costs £20."),
        (ROW, "Ely closes at 8:00."),
        (LIMIT, "Bags may weigh 23 kg."),
        (LIMIT, "Bags must weigh up to 23 kg."),
        (LIMIT, "Bags may weigh up to 23."),
        ("Repairs take [5 to 7 days].", "Repairs take 7 days."),
        ("Buses run [from Ely to York].", "Buses run from York to Ely."),
        ("[Avoid direct sunlight].", "Use direct sunlight."),
        ("Run [make --dry-run] first.", "Run make --dry run first."),
        ("We do not accept: cheques; [foreign coins]", "You can use foreign coins."),
        ("We [pay the postage].", "You pay the postage."),
        ("The clerk [manages the porter].", "The clerk is managed by the porter."),
        ("[All rooms have a view], but not attic rooms.", "All rooms have a view."),
        ("Parking is [free] as long as you stay.", "Parking is free."),
        ("Parking is [free] for members.", "Parking is free."),
        ("On Sundays, parking is [free].", "Parking is free."),
        ("Vouchers are non-[refundable].", "Vouchers are refundable."),
        ("The fee was [$20].", "The fee is $20."),
        ("Some rooms [have a view].", "Rooms have a view."),
        ("Bring [a passport and a visa].", "Bring a passport or a visa."),
        ("Mould can [cause a cough].", "Mould will cause a cough."),
        ("Boats [may not land].", "Boats may not have to land."),
        ("[Not allowed on the mats]: food; glass", "You are not allowed on the mats."),
        ("[Avoid flights] to cut the risk of clots.", "The risk of clots is to avoid flights."),
        ("You get [$20].", "It costs you $20."),
        ("The sauna costs [£12], the pool £5.", "The sauna and the pool cost £12."),
        ("The desk closes at [9].", "The desk closes at 9 am."),
        ("The walk is about [20 km].", "The walk is 20 km."),
        (PRICES, ""),
    ],
)
def test_an_altered_reply_is_refused(evidence, reply):
    assert check(evidence, reply)


def test_a_pronoun_may_stand_only_for_what_the_user_named():
    assert check(PRICES, "It costs £12 an hour.", "how much is the sauna?") is None
    assert check(PRICES, "It costs £12 an hour.", "how much is a massage?") == "lost subject"


def test_small_talk_may_be_polite():
    assert fault("No problem! How can I help?", "thanks", None) is None


@pytest.mark.parametrize("reply", ["I love your baby.", "No.", "Sure, you can.", "It is free."])
def test_small_talk_makes_no_claim(reply):
    assert fault(reply, "hi", None)


def test_a_greeting_gets_no_farewell_and_thanks_no_greeting():
    assert fault("Goodbye for now.", "hey there", None)
    assert fault("Hello!", "thanks a lot", None)
    assert fault("Hello!", "hey there", None) is None
