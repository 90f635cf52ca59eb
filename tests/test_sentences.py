import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgchat.knowledge.sentences import MAX_SENTENCE_CHARS, split_sentences


def texts(raw):
    return [text for _, text in split_sentences(raw)]


@pytest.mark.parametrize(
    "sentence",
    [
        "The gate shuts at 5 p.m. Monday to Friday.",
        "Dr. Who lives on St. Kilda.",
        "It weighs approx. 5 kg and costs $6.50.",
        "Call config.Load before you start.",
    ],
)
def test_a_stop_inside_a_sentence_does_not_end_it(sentence):
    assert texts(f"It rains. {sentence} It snows.") == ["It rains.", sentence, "It snows."]


def test_lines_that_stand_alone_stay_apart():
    lines = [
        "Opening hours",
        "Monday: 9 to 5",
        "Tuesday: closed",
        "the door code for the yard is 41",
        "eggs",
    ]
    assert texts("\n".join(lines)) == lines


@pytest.mark.parametrize("width", [60, 72, 80])
def test_wrapped_lines_are_rejoined(width):
    sentences = [
        "The ferry to Skerry Harbour does not sail on Sundays or when the Harbour Board says so.",
        "Tickets that were bought for a cancelled crossing stay valid for 30 days after it.",
    ]
    assert texts(textwrap.fill(" ".join(sentences), width)) == sentences


def test_a_sentence_knows_its_line():
    assert list(split_sentences("One. Two.\n\n...\nThree.")) == [
        (0, "One."),
        (0, "Two."),
        (3, "Three."),
    ]


@given(st.lists(st.text() | st.sampled_from([". ", "\n", "word " * 150, "字" * 700, "A. B"])))
def test_no_letter_is_lost_and_no_sentence_is_too_long(parts):
    raw = "".join(parts)
    found = texts(raw)
    assert list(filter(str.isalnum, "".join(found))) == list(filter(str.isalnum, raw))
    assert all(0 < len(text) <= MAX_SENTENCE_CHARS for text in found)
