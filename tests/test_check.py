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


DRINK = "Drink: Flat white; Size: 180 ml; Price: [£3.20]; Deposit: £1"
PITCH = "Pitch: Meadow; [Electricity: Yes]; Dogs: No; Water: Yes"
NO_DOGS = "Pitch: Meadow; Electricity: Yes; [Dogs: No]; Water: Yes"
STAY = "Car park: Canal Road; Maximum stay: [3 hours]; Fee: from £2 per hour"
STAFF = "Employee: Ann; Manager: [Bob]; Floor: 2"
TRAIN = "Departs: 8:00; Arrives: [9:00]; Platform: 4"
EXCLUDED = "The plan excludes: grooming; [vaccinations]; food"
REFUSED = "We do not accept: [mattresses]; helmets; car seats"
BOX = "The box contains [a portafilter], a tamper and a milk jug."
BIKES = "They service [road bikes, mountain bikes and tandems]."
THEATRE = "The Lantern is [a community theatre] run almost entirely by volunteers."
TOFU = (
    "Tofu (bean curd), also known as doufu, is [a soft food made by curdling soy milk and pressing "
    "the curds into white blocks], which are sold in several textures."
)
PORT = "New Orleans, a Louisiana port that was founded [in 1718], lies on the Mississippi."
DOGS = "Dogs are [not allowed, except guide dogs]."
TOWER = "The tower is [41 metres] tall."
HENS = "Plot holders may keep [up to six hens]."


@pytest.mark.parametrize(
    ("evidence", "message", "reply"),
    [
        (DRINK, "", "A flat white costs £3.20."),
        (DRINK, "how much is a flat white?", "It is £3.20."),
        (DRINK, "", "The price of a flat white is £3.20, and the deposit is £1."),
        (PITCH, "", "The Meadow pitch has electricity."),
        (PITCH, "", "Meadow has electricity and water but no dogs."),
        (NO_DOGS, "", "There are no dogs on the Meadow pitch."),
        (STAY, "", "You can stay a maximum of 3 hours at Canal Road."),
        (STAFF, "", "The manager of Ann is Bob."),
        ("Tour: Crypt; Days: [Monday-Friday]", "", "The Crypt tour is from Monday to Friday."),
        (EXCLUDED, "Are vaccinations covered?", "Vaccinations are excluded from the plan."),
        (REFUSED, "What can't I bring?", "We don't accept mattresses, helmets or car seats."),
        (REFUSED, "Do you take mattresses?", "Mattresses are not accepted."),
        ("[Amateurs] spotted the comet.", "", "The comet was spotted by amateurs."),
        ("Customers receive [£75] for a cut.", "", "You get £75 for a cut."),
        ("Obsidian is [a natural volcanic glass].", "", "Obsidian is a volcanic glass."),
        (TOFU, "", "Tofu is a soft food made by curdling soy milk."),
        (TOFU, "", "Tofu, also known as doufu, is a soft food made by curdling soy milk."),
        (TOFU, "I like tofu.", "It is made by curdling soy milk and pressing the curds."),
        ("Honey is [a sweet, thick food] made by bees.", "", "Honey is a sweet food."),
        ("Crows are [clever birds] that can solve puzzles.", "", "Crows are clever birds."),
        (PORT, "", "New Orleans was founded in 1718."),
        (BOX, "Is there a portafilter?", "The box contains a portafilter."),
        (BOX, "Nice box.", "The box contains a portafilter."),
        (BOX, "What comes in the box?", "It contains a portafilter, a tamper and a milk jug."),
        (DOGS, "", "Dogs aren't allowed, except for guide dogs."),
        (TOWER, "How tall is the tower?", "It's 41 metres tall."),
        (HENS, "What may plot holders keep?", "They can keep up to six hens."),
        ("Quotes are [valid for a week].", "Is a quote valid?", "It is valid for a week."),
        ("Refunds take [a week].", "How long do refunds take?", "It takes a week."),
        ("Tours leave [at noon].", "", "A tour leaves at noon."),
        ("The wait is [one hour] for a unit.", "", "The wait for a unit is one hour."),
    ],
)
def test_a_natural_rewording_passes(evidence, message, reply):
    assert check(evidence, reply, message) is None


@pytest.mark.parametrize(
    ("evidence", "message", "reply"),
    [
        (DRINK, "", "A flat white costs £1."),
        (DRINK, "", "A flat white has a deposit of £3.20."),
        (DRINK, "", "A flat white has a price of £1 and a deposit of £3.20."),
        (DRINK, "", "A flat white £3.20."),
        (DRINK, "", "A white costs £3.20."),
        (DRINK, "", "A flat white costs from £3.20."),
        (DRINK, "", "A flat white does not cost £3.20."),
        (DRINK, "", "A flat white is £3.20 for 180."),
        (DRINK, "how much is a latte?", "It is £3.20."),
        (DRINK, "what is the deposit on a flat white?", "It is £3.20."),
        ("Tool: Mixer; Deposit: [£60]", "how much is the mixer?", "The mixer costs £60."),
        ("Tool: Mixer; Discount: [£6]", "any discount?", "The mixer costs £6."),
        ("Plan: Solo; Storage: [40 GB]", "", "Solo uses 40 GB of storage."),
        (PITCH, "", "The Meadow pitch has no electricity."),
        (PITCH, "", "The Meadow pitch needs electricity."),
        (PITCH, "", "Meadow has electricity and dogs."),
        (PITCH, "", "Meadow has no dogs and electricity."),
        (PITCH, "Can I bring dogs?", "Meadow has electricity."),
        (NO_DOGS, "", "Meadow has dogs but no water."),
        (NO_DOGS, "", "Dogs are on Meadow, not on the pitch."),
        (STAY, "what is the maximum stay?", "You can stay 3 hours at Canal Road."),
        (STAY, "", "Canal Road has a maximum stay of 3 hours and costs £2 per hour."),
        (STAY, "", "Canal Road has a maximum stay of 3 hours and costs from £2."),
        (STAFF, "", "Ann is the manager of Bob."),
        (STAFF, "", "Ann manages Bob."),
        (STAFF, "", "Bob's manager is Ann."),
        (STAFF, "who is the manager of Ann?", "The employee is Bob."),
        (TRAIN, "when does the 8:00 arrive?", "It departs at 9:00."),
        (TRAIN, "", "It departs at 9:00 and arrives at 8:00."),
        ("From: Ely; To: York; Fare: [£5]", "", "It costs £5 from York to Ely."),
    ],
)
def test_a_value_stays_whole_and_with_its_column(evidence, message, reply):
    assert check(evidence, reply, message)


@pytest.mark.parametrize(
    ("evidence", "message", "reply"),
    [
        (EXCLUDED, "", "The plan is excluded from vaccinations."),
        (EXCLUDED, "", "Vaccinations are in the plan."),
        (EXCLUDED, "", "Vaccinations are not excluded from the plan."),
        (REFUSED, "", "Mattresses are accepted."),
        ("Bring: [a passport; a visa]", "", "Bring a passport or a visa."),
        ("Members can borrow: [books]; maps", "", "Books can be borrowed from members."),
        ("The clerk is managed by [the porter].", "", "The clerk manages the porter."),
        ("The clerk is managed by [the porter].", "", "The porter is managed by the clerk."),
        ("Members save [£5].", "", "It is £5 for members."),
        ("Trams replaced [horse buses].", "", "Trams were horse buses."),
        ("Electric trams replaced [horse buses].", "", "Electric trams were horse buses."),
        ("Each Sunday, parking is [free].", "", "Parking is free."),
        (PORT, "when was New Orleans founded?", "The Mississippi was founded in 1718."),
        ("The tower, a mast in Paris, is [tall].", "the tower?", "Paris is tall."),
        ("It lies [in the south of Croatia], near Split.", "", "It lies in the south of Split."),
        (PORT, "when was New Orleans founded?", "Louisiana was founded in 1718."),
        ("Alerts are mailed by: staff; [robots]", "", "Robots are mailed by alerts."),
        ("Tigers [live in wet forests of Asia].", "Off to Kenya!", "Tigers live in wet forests."),
        ("Entry is [£5], the child rate is £2.", "", "Entry is £5, the rate is £2."),
        ("Unlike Brie, it has [a rind (Croute)].", "", "It has a rind known as Brie."),
        (
            "Tea, a drink that includes Assam, comes from [a shrub (Camellia)].",
            "",
            "Tea comes from a shrub known as Assam.",
        ),
        ("Customers receive [£75].", "", "You need £75."),
        ("Gift cards are [£5].", "how much are cards?", "They are £5."),
        ("Entry is [free] (members only).", "", "Entry is free."),
        ("The spa, a room that is not heated, is [open].", "", "The spa is heated and open."),
        ("The card, a pass for staff who work [at night], is red.", "", "The card works at night."),
    ],
)
def test_rewording_may_not_change_the_claim(evidence, message, reply):
    assert check(evidence, reply, message)


@pytest.mark.parametrize(
    ("evidence", "message", "reply", "reason"),
    [
        (
            THEATRE,
            "",
            "The Lantern is an almost entirely community theatre run by volunteers.",
            "moved adverb",
        ),
        (BOX, "What comes in the box?", "The box contains a portafilter.", "cut list"),
        (BIKES, "", "They service road bikes, mountain bikes.", "cut list"),
        (REFUSED, "Do you take helmets?", "We do not accept mattresses.", "cut list"),
        ("Late arrival costs [£5].", "late?", "A arrival costs £5.", "wrong article"),
        (TERMS, "", "An new key costs £20, unless the old one was stolen.", "wrong article"),
        ("Book [online or by phone].", "", "Book online or phone.", "lost preposition"),
        ("Dents are [fixed free].", "", "A dents are fixed free.", "wrong form"),
        ("A club lists [70 cat] breeds.", "", "A club lists 70 cats.", "wrong form"),
        ("Tap water in old houses is [hard].", "", "Tap water is hard.", "lost subject"),
        ("As of 2016, it runs [90 shops].", "", "It runs 90 shops.", "lost limit"),
        ("It holds fuel [for 9 hours].", "", "It holds fuel in 9 hours.", "altered unit"),
        ("Brass consists of [copper] and zinc.", "", "Brass consists of copper.", "cut whole"),
        ("When it rains, [play stops].", "", "It rains, play stops.", "lost condition"),
        ("Play [stops at once] when it rains.", "", "Play stops at once.", "lost condition"),
        ("The pad is held on by [red glue].", "", "The pad is red glue.", "lost verb"),
        (REGION, "and york?", "We do not deliver to Hull.", "lost correction"),
        ("Fish can be [fried].", "", "Fish can fried.", "wrong form"),
        (
            "Figs are often dried [in the sun].",
            "",
            "Figs are often used in the sun.",
            "replaced participle",
        ),
        (DOGS, "", "Dogs are not allowed, except on guide dogs.", "added preposition"),
        (TOWER, "", "The tower has a tall of 41 metres.", "broken measure"),
        (TOWER, "How tall is the tower?", "There is 41 metres tall.", "broken measure"),
        (HENS, "What may a plot holder keep?", "It can keep up to six hens.", "wrong pronoun"),
        ("Rent is [due in May].", "When is rent due?", "They are due in May.", "wrong pronoun"),
        ("The gate code is [4471].", "The gate code?", "It code is 4471.", "wrong pronoun"),
        ("A full plot costs [£50].", "", "A full plot cost £50.", "disagreement"),
        ("A plot costs [£50].", "", "A plot cost £50.", "disagreement"),
        ("Tours leave [at noon].", "", "Tours leaves at noon.", "disagreement"),
        ("Tours leave [at noon].", "", "Tours leave from at noon.", "stray word"),
        ("It is [widely regarded] as a pest.", "", "It is widely regarded.", "dangling verb"),
        (LIMIT, "", "Bags may weigh up to 23 kg", "unfinished"),
        (LIMIT, "", "Bags may weigh up to 23 kg and.", "unfinished"),
        (LIMIT, "", "Bags may weigh (up to 23 kg.", "unfinished"),
        (LIMIT, "", 'Bags may weigh "up to 23 kg.', "unfinished"),
        (
            "We deliver to [Leeds], but not to Hull.",
            "Do you deliver to Hull?",
            "We deliver to Leeds.",
            "lost correction",
        ),
        (
            "The pool is [heated]; it opens daily; only members swim.",
            "Can guests swim?",
            "The pool is heated.",
            "lost correction",
        ),
        (
            "The tower was built [by Eiffel] in 1889.",
            "The tower dates from 1920, right?",
            "The tower was built by Eiffel.",
            "lost correction",
        ),
    ],
)
def test_a_garbled_or_partial_reply_is_refused(evidence, message, reply, reason):
    assert check(evidence, reply, message) == reason
