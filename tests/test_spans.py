"""Character offsets, from a quote to tokens and back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgchat.data.dialogue import Context, Utterance
from kgchat.data.evidence import locate, narrow
from kgchat.knowledge.pool import Passage, pool_of
from kgchat.models.colv.window import WindowBuilder
from kgchat.runtime.backbones import load_tokenizer
from kgchat.training.config import load_config

WINDOW_TOKENS = load_config("colv").model.window_tokens
WORDS = st.lists(
    st.text("abcé字😀19", min_size=1, max_size=3).map("w{}w".format), min_size=1, max_size=4
)


def quoted(quotes, text):
    pool = pool_of([Passage(text=text)])
    return [pool[n].text[start:end] for n, start, end in locate(quotes, pool)]


def test_a_quote_is_found_across_sentences_and_white_space():
    assert quoted(["at nine.  We close"], "We open at\tnine. We close.") == ["at nine", "We close"]


def test_a_quote_prefers_whole_words():
    pool = pool_of([Passage(text="We start early. We like art.")])
    assert [span.sentence for span in locate(["art"], pool)] == [1]


def test_a_quote_outside_the_pool_gives_nothing():
    assert quoted(["at ten", "", "..."], "We open at nine.") == []


def test_a_sentence_label_narrows_to_what_the_reply_uses():
    text = "He played as a forward and now manages the national team of Belgium."
    pool = pool_of([Passage(text=text)])
    _, start, end = narrow(locate([text], pool)[0], pool, "I hear he is managing their team!")
    assert text[start:end] == "manages the national team"


@pytest.fixture(scope="module")
def windows(tiny_config):
    config = load_config("colv", file=tiny_config).model
    return WindowBuilder(load_tokenizer(config.reader), config)


@given(WORDS, WORDS, WORDS)
def test_a_quote_survives_the_trip_through_tokens(windows, before, inside, after):
    quote = f"Q{' '.join(inside)}"
    pool = pool_of([Passage(title="T", sentences=("Other.", " ".join([*before, quote, *after])))])
    ((sentence, start, end),) = locate([quote], pool)
    window = windows(Context((Utterance("user", "Hi"),)), pool, np.array([0.0, 1.0]))
    first, last = window.token_span(0, start, end)
    peak = np.eye(len(window.tokens))
    assert window.best_span(0, peak[first], peak[last]) == (start, end)
    assert pool[sentence].text[start:end] == quote


@given(st.text(min_size=1, max_size=5), st.integers(1, 200))
def test_a_window_always_fits_and_holds_the_best_sentence(windows, text, repeats):
    pool = pool_of([Passage(title=text * repeats, sentences=(f"a{text * repeats}",) * 3)])
    context = Context((Utterance("user", text * repeats),) * 5, topic=text * repeats)
    window = windows(context, pool, np.array([0.0, 2.0, 1.0]))
    assert len(window.tokens) <= WINDOW_TOKENS
    assert window.candidates[0] == 1
