"""JSON, YAML and CSV as documents."""

import json

import pytest
from documents import places, read, texts
from hypothesis import given, settings
from hypothesis import strategies as st

FAQ = [("Open when?", "At nine."), ("Open when?", "Not on Sundays."), ("Café dogs?", "No")]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        (
            "a.csv",
            "id,Question,Answer\n1,Open when?,At nine. Not on Sundays.\n2,Café dogs?,No",
            [2, 2, 3],
        ),
        (
            "a.yaml",
            "- q: Open when?\n  a: >\n    At nine.\n    Not on Sundays.\n- q: Café dogs?\n  a: No",
            [3, 3, 6],
        ),
        (
            "a.jsonl",
            '{"title": "Open when?", "sentences": ["At nine.", "Not on Sundays."]}\n\n'
            '{"title": "Caf\\u00E9 dogs?", "text": "No"}',
            [1, 1, 3],
        ),
        (
            "a.json",
            '{"messages": [{"role": "user", "content": "Hello there, you."}], "pool": [\n'
            '{"title": "Open when?", "text": "<p>At <b>nine</b>.</p><p>Not on Sundays.</p>"},\n'
            '{"title": "Café dogs?",\n"text": "No"}]}',
            [2, 2, 4],
        ),
    ],
)
def test_a_record_with_a_text_is_a_passage(name, text, lines):
    assert places(text, name) == [(*pair, f":{n}") for pair, n in zip(FAQ, lines, strict=True)]


def test_a_list_of_strings_knows_the_line_of_each_repeat():
    text = json.dumps(["It rains.", "It snows.", "It rains."], indent=1)
    assert [place for *_, place in places(text, "a.json")] == [":2", ":3", ":4"]


def test_nested_keys_are_titles_and_values_stay_as_typed():
    text = """\
shop:
  return_policy: &policy Items can be returned within 30 days.
  stock:
    - {code: 007, name: Cello, size: {width: 1.10}, tags: [wood, used], insured: No}
outlet: *policy
"""
    assert places(text, "a.yaml") == [
        ("shop: return policy", "Items can be returned within 30 days.", ":2"),
        (
            "shop: stock",
            "name: Cello; code: 007; size width: 1.10; tags: wood, used; insured: No",
            ":4",
        ),
        ("outlet", "Items can be returned within 30 days.", ":2"),
    ]


TABLE = "Drink,Size,Price\nCafé,small,3\nTea,,2\nTotal,,5\n"
ROWS = ["Drink: Café; Size: small; Price: 3", "Drink: Tea; Price: 2", "Drink: Total; Price: 5"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace("\n", "\n,,\n\n"),
        "Our menu,,\n\n" + TABLE,
    ],
)
def test_the_way_a_table_was_saved_does_not_matter(text, encoding):
    assert [sentence.text for sentence in read(text, "a.csv", encoding)] == ROWS


def test_headers_are_known_in_any_case_and_in_chinese():
    assert places("QUESTION;ANSWER\nWhen?;At nine.", "a.csv") == [("When?", "At nine.", ":2")]
    (sentence,) = read("问题,答案\n可以退货吗？,退货期限是三十天。", "a.csv", "gbk")
    assert (sentence.title, sentence.text) == ("可以退货吗？", "退货期限是三十天。")


def test_a_row_of_units_joins_the_header():
    assert texts("Name,Weight\n,kg\nCello,3\nViola,1", "a.csv")[0] == "Name: Cello; Weight kg: 3"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[{"name": "Cello", "care": "<p>Keep it <b>dry</b>.</p>"}]'),
        ("a.csv", "name,care\nCello,<p>Keep it <b>dry</b>.</p>"),
    ],
)
def test_html_in_any_field_loses_its_tags(name, text):
    assert places(text, name)[0][:2] == ("Cello: care", "Keep it dry.")


def test_one_column_is_a_list_of_texts():
    text = 'text\nIt rains.\n"It snows, too."\nIt hails, rarely.\nIt thaws.'
    assert texts(text, "a.csv") == ["It rains.", "It snows, too.", "It hails, rarely.", "It thaws."]


KEYS = st.sampled_from(["title", "text", "q", "a", "name", "size", "data", ""])


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.lists(KEYS | st.none(), max_size=4), st.booleans()), min_size=1, max_size=6
    )
)
def test_any_json_keeps_each_of_its_values(paths):
    """A path is the keys down to one value, with None for a list."""
    content = {}
    for number, (path, is_prose) in enumerate(paths):
        value = f"The fact is v{number}." if is_prose else f"v{number}"
        for key in path[:0:-1]:
            value = [value] if key is None else {key: value}
        content[path[0] if path and path[0] not in (None, *content) else f"k{number}"] = value
    found = " ".join(f"{s.heading} {s.text}" for s in read(json.dumps(content), "a.json"))
    assert all(f"v{number}" in found for number in range(len(paths)))
