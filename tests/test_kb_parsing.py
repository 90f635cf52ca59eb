"""Numbers, operators and names in messages. No model is needed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.knowledge.kb.files import graph_of
from kgchat.knowledge.kb.names import word_keys
from kgchat.knowledge.kb.quantities import Quantity, quantity, years
from kgchat.knowledge.kb.query import ranked
from kgchat.knowledge.parsing.direction import is_inverse
from kgchat.knowledge.parsing.linking import TAGS, Spelt, link
from kgchat.knowledge.parsing.operators import find_operators

NAMES = ["Amélie", "WALL·E", "The Godfather Part II", "Alien", "Aliens", "Model Y", "Series 6"]
KB = KnowledgeBase(
    graph_of([{"name": n, "genre": "comedy", "aka": f"x{n[0]}x"} for n in [*NAMES, "泰坦尼克号"]])
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,200", (1200, "")),
        ("2,5 kg", (2.5, "kg")),
        ("$4.5 million", (4_500_000, "$")),
        ("-3", (-3, "")),
        ("2h 15m", (135, "min")),
        ("3.2亿元", (320_000_000, "元")),
        ("5千克", (5, "千克")),
        ("1.2M", (1_200_000, "")),
        ("4.1 million", (4_100_000, "")),
        ("1.2000E+04", (12_000, "")),
        ("12 000 km", (12_000, "km")),
        ("1.250,5", (1250.5, "")),
        ("\uff11\uff0e\uff15", (1.5, "")),
        ("12 by 40", None),
    ],
)
def test_quantities(text, expected):
    assert quantity(text) == expected


def test_units_convert_only_where_that_is_certain():
    assert Quantity(2, "hours").to("minutes") == 120
    assert Quantity(2, "kg").to("minutes") is None
    assert Quantity(2, "hours").to("") is None


@pytest.mark.parametrize(
    ("header", "values", "amounts"),
    [
        ("Population (thousands)", ["500", "20"], [500_000, 20_000]),
        ("Budget ($M)", ["200", "7.5"], [200_000_000, 7_500_000]),
        ("票房（万元）", ["3", "4"], [30_000, 40_000]),
        ("Height (m)", ["2", "3"], [2, 3]),
        ("length", ["45m", "1h 5m", "2h", "50m"], [45, 65, 120, 50]),
        ("weight", ["3,125", "1,5", "12.000"], [3.125, 1.5, 12_000]),
        ("weight", ["3.125", "1.5", "12,000"], [3.125, 1.5, 12_000]),
        ("weight", ["1 kg", "2 kg", "500 g"], [1, 2, 0.5]),
    ],
)
def test_a_columns_numbers_are_brought_to_one_scale(header, values, amounts):
    records = [{"name": f"n{n}", header: value} for n, value in enumerate(values)]
    assert KnowledgeBase(graph_of(records)).relations[0].amounts.tolist() == amounts


def test_a_slashed_date_counts_only_if_its_column_shows_the_order():
    assert years(["03/04/2020", "05/06/2020"]) == [None, None]
    april, june = years(["03/04/2020", "25/06/2020"])
    assert 2020.25 <= april < 2020.34 < june


@pytest.mark.parametrize(
    ("text", "sign", "values", "inclusive"),
    [
        ("under $500", -1, [500], False),
        ("500 or less", -1, [500], True),
        ("at least two hours", 1, [2], True),
        ("longer than two and a half hours", 1, [2.5], False),
        ("more expensive than 1.5k", 1, [1500], False),
        ("between 2 and 3 kg", 0, [2, 3], True),
        ("between 1000 and 2 million", 0, [1000, 2_000_000], True),
        ("over one hundred and twenty", 1, [120], False),
        ("over two and a half million", 1, [2_500_000], False),
        ("before the 1980s", -1, [1980], False),
        ("after the 80s", 1, [1989], False),
        ("from the 90s", 0, [1990, 1999], True),
        ("不超过一千五百元的", -1, [1500], True),
        ("2000年以后的", 1, [2000], False),
        ("1到3万之间", 0, [10_000, 30_000], True),
    ],
)
def test_comparisons(text, sign, values, inclusive):
    (found,) = find_operators(text, [])
    assert (found.sign, [b.value for b in found.bounds], found.inclusive) == (
        sign,
        values,
        inclusive,
    )


@pytest.mark.parametrize(
    ("text", "sign", "places"),
    [
        ("the cheapest", -1, (0, 1)),
        ("the least expensive", -1, (0, 1)),
        ("the most affordable", -1, (0, 1)),
        ("top 3 lightest", -1, (0, 3)),
        ("the second largest", 1, (1, 2)),
        ("which is heavier?", 1, (0, 1)),
        ("最便宜的", -1, (0, 1)),
    ],
)
def test_rankings(text, sign, places):
    (found,) = find_operators(text, [])
    assert (found.ranks, found.sign, found.places) == (True, sign, places)


def test_a_ranking_keeps_ties_and_skips_missing_values():
    amounts = np.array([5, np.nan, 1, 1, 9])
    assert ranked(np.arange(5), amounts, -1, slice(0, 1)).tolist() == [2, 3]
    assert ranked(np.arange(5), amounts, 1, slice(1, 2)).tolist() == [0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("AMELIE", "Amélie"),
        ("wall-e", "WALL·E"),
        ("godfather part 2", "The Godfather Part II"),
        ("Alien's", "Alien"),
        ("comedies", "comedy"),
        ("funny", "comedy"),
        ("xMx", "Model Y"),
        ("看过泰坦尼克号吗", "泰坦尼克号"),
    ],
)
def test_a_name_is_found_however_it_is_spelt(text, name):
    longest = max(Spelt.of(KB, text).candidates, key=lambda found: found.last - found.first)
    assert [KB.graph.names[node] for node in longest.nodes] == [name]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("amelei", ["Amélie"]),
        ("Godfather 2", ["The Godfather Part II"]),
        ("泰坦尼克", ["泰坦尼克号"]),
        ("Series 7", []),
        ("Model X", []),
    ],
)
def test_a_slip_is_forgiven_but_another_number_or_letter_is_not(text, names):
    assert [KB.graph.names[node] for node in KB.names.nearest(word_keys(text))] == names


@pytest.mark.parametrize(
    ("label", "question", "inverse"),
    [
        ("manager", "Who is @'s manager?", False),
        ("manager", "who is the boss of @", False),
        ("manager", "Who manages @?", False),
        ("manager", "Who does @ report to?", False),
        ("manager", "Who does @ manage?", True),
        ("manager", "Who is managed by @?", True),
        ("manager", "Whose manager is @?", True),
        ("reports to", "Who reports to @?", True),
        ("depends on", "What does @ depend on?", False),
        ("owned by", "What does @ own?", True),
        ("owned by", "Who owns @?", False),
        ("sequel", "What came after @?", None),
        ("上级", "@的上级是谁", False),
        ("上级", "@是谁的上级", True),
    ],
)
def test_grammar_gives_the_direction_of_a_link(label, question, inverse):
    assert is_inverse(label, *question.split("@")) is inverse


def test_a_rare_value_that_ends_in_the_records_noun_hides_no_common_one():
    genres = ["Horror", "Horror", "Horror film", "Short film"]
    kb = KnowledgeBase(
        graph_of([{"name": f"n{n}", "genre": g} for n, g in enumerate(genres)], "films")
    )
    found = Spelt.of(kb, "a horror film or a short film").candidates
    assert [kb.graph.names[name.nodes[0]] for name in found] == ["Horror", "Horror", "Short film"]


def test_a_column_that_does_not_show_its_decimal_mark_follows_the_others():
    for weight, price in (("1,5", 1250), ("1.5", 1.25)):
        kb = KnowledgeBase(graph_of([{"name": "Lamp", "price": "1.250", "weight": weight}]))
        assert kb.relations[0].amounts.tolist() == [price]


PIECES = [
    *NAMES,
    "not",
    "under",
    "than",
    "5",
    "2,5",
    "three",
    "(",
    ")",
    "最",
    "比",
    "的",
    "'s",
    "-",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12), st.integers(0, 99))
def test_parts_lie_in_order_inside_the_message_whatever_the_tags(pieces, seed):
    spelt = Spelt.of(KB, " ".join(pieces))
    tags = np.random.default_rng(seed).dirichlet([0.2] * len(TAGS), len(spelt.words))
    parse = link(spelt, tags)
    edges = [edge for part in parse.parts for edge in (part.start, part.end)]
    assert edges == sorted(edges)
    assert all(parse.quote(part).strip() for part in parse.parts)
    masked, spans = parse.masked
    assert all(masked[start:end] for start, end in spans)
